"""The result of scoring a list of pairs, and its table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from earwitness.audio.damage import Damage
from earwitness.base.brief import brief
from earwitness.base.tables import Cell, column_name
from earwitness.exhibit.losses import losses
from earwitness.speaker.engines.engine import EngineIdentity
from earwitness.speaker.roster import Roster

COLUMNS = ("known", "questioned", "score", "log10_lr", "problem", "damage", "known_voice", "questioned_voice")
VOICES = COLUMNS[-2:]
Values: TypeAlias = tuple[float | None, float | None, str | None, tuple[str, ...]]  # score, ratio, problem, notes


@dataclass(frozen=True, slots=True)
class Trial:
    """One pair, named as typed. A refused pair has a `problem` and no numbers.

    Each side has its file's damage, and the number of the voice that was used. `notes` are those of a calibration on
    a population. `columns` holds the pair's other cells in its list, such as its label.
    """

    known: str
    questioned: str
    score: float | None = None
    log10_lr: float | None = None
    problem: str | None = None
    known_damage: tuple[Damage, ...] = ()
    questioned_damage: tuple[Damage, ...] = ()
    known_voice: int | None = None
    questioned_voice: int | None = None
    notes: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)

    _gist = ("known", "questioned", "log10_lr")


@dataclass(frozen=True)
class Scores:
    """The trials in the order given, the engine that scored them, and any population that calibrated them."""

    trials: tuple[Trial, ...]
    engine: EngineIdentity
    population: Roster | None = None

    __repr__ = brief

    def table(self) -> tuple[list[str], list[list[Cell]]]:
        """Return the headings and the rows that the command writes.

        The list's own columns come last. One that is named like a column of ours gets `list_` before its name.
        """
        ours = [*COLUMNS, *["remarks"] * bool(self.population)]
        typed = self.trials[0].columns if self.trials else {}
        choices = {column_name(name): name for name in typed if column_name(name) in VOICES}
        kept = [name for name in typed if name not in choices.values()]
        rows: list[list[Cell]] = []
        for each in self.trials:
            numbers = zip((each.known_voice, each.questioned_voice), VOICES, strict=True)
            voices = [number or each.columns.get(choices.get(name, "")) for number, name in numbers]
            row = [each.known, each.questioned, each.score, each.log10_lr, each.problem, _damage(each), *voices]
            rows.append([*row, *[" ".join(each.notes)] * bool(self.population), *(each.columns[name] for name in kept)])
        return [*ours, *(f"list_{name}" if column_name(name) in ours else name for name in kept)], rows


def _damage(trial: Trial) -> str:
    sides = (("known", trial.known_damage), ("questioned", trial.questioned_damage))
    return "; ".join(f"{side}: {losses(damage)}" for side, damage in sides if damage)
