"""A matrix of ratios, arranged for the terminal and for the page."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from earwitness.base.workers import chunks
from earwitness.evidence.validation import Validation
from earwitness.evidence.verbal import direction, ratio_text, strength
from earwitness.exhibit.losses import losses
from earwitness.report import text
from earwitness.speaker.comparison import Cell, Matrix


@dataclass(frozen=True)
class Condition:
    """A validation, numbered from 1, and the cells that rest on it."""

    number: int
    validation: Validation
    cells: list[Cell]


class Layout:
    """`rows` has the cells of each questioned voice, and `conditions` each distinct validation, with `common_steps`."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.rows = matrix, chunks(matrix.cells, len(matrix.known))
        self._analyses = {each.name: each.analyses[0] for each in matrix.questioned if each.analyses}
        found: dict[object, Condition] = {}
        self._conditions: dict[Cell, Condition] = {}
        for cell in matrix.cells:
            if cell.finding and (own := cell.finding.validation) and own.covered:
                key = own.steps, own.performance, own.bounds
                self._conditions[cell] = found.setdefault(key, Condition(len(found) + 1, own, []))
                found[key].cells.append(cell)
        self.conditions = list(found.values())
        steps = [each.validation.steps for each in self.conditions]
        self.common_steps = [step for step in steps[0] if all(step in own for own in steps)] if steps[1:] else []

    def condition(self, cell: Cell) -> Condition | None:
        """Return the validation that holds for a cell, if one does."""
        return self._conditions.get(cell)

    def voice(self, cell: Cell) -> str:
        """Name a cell's questioned voice."""
        analysis = self._analyses.get(cell.questioned)
        return f"{cell.questioned} (voice {cell.voice})" if analysis and analysis.voices_found > 1 else cell.questioned

    def heard(self, cell: Cell) -> str:
        """Say when, and for how long, a cell's questioned voice speaks."""
        analysis = self._analyses.get(cell.questioned)
        return text.heard(analysis, analysis.voices[cell.voice - 1]) if analysis and cell.voice else ""

    def pair(self, cell: Cell) -> str:
        """Name a cell."""
        return f"{cell.known} against {self.voice(cell)}" if len(self.matrix.known) > 1 else self.voice(cell)

    @property
    def supporting(self) -> list[Cell]:
        """The cells that support the same speaker, strongest first."""
        cells = (cell for cell in self.matrix.cells if direction(cell.log10_lr or 0) > 0)
        return sorted(cells, key=lambda cell: -(cell.log10_lr or 0))

    def stands_out(self, cell: Cell) -> bool:
        """Tell whether a cell still supports the same speaker once all the comparisons are allowed for."""
        return direction(cell.allowed_log10_lr or 0) > 0

    def problems(self) -> list[tuple[str, str]]:
        """Return each reason for having no ratio, after the pairs that it holds for."""
        return self._gathered(lambda cell: [f"{cell.problem}."] if cell.problem else [])

    def remarks(self) -> list[tuple[str, str]]:
        """Return each note of a finding, after the pairs that it holds for."""

        def notes(cell: Cell) -> list[str]:
            validation = cell.finding.validation if cell.finding else None
            withheld = [validation.steps[-1]] if validation and not validation.covered else []
            return [*withheld, *(text.remarks(cell.finding) if cell.finding else ())]

        return self._gathered(notes)

    def pairs(self, cells: list[Cell]) -> str:
        """Name some cells, by whole rows and columns where they fill them."""
        if len(cells) == len(self.matrix.cells) > 1:
            return "every pair"
        left, names = set(cells), []
        if len(self.matrix.known) > 1 and len(self.rows) > 1:
            groups = [(row, self.voice(row[0])) for row in self.rows]
            groups += [(list(column), column[0].known) for column in zip(*self.rows, strict=True)]
            for group, name in groups:
                if set(group) <= set(cells) and left & set(group):
                    names.append(f"every pair with {name}")
                    left -= set(group)
        return "; ".join([*names, *(self.pair(cell) for cell in cells if cell in left)])

    def _gathered(self, said: Callable[[Cell], Iterable[str]]) -> list[tuple[str, str]]:
        cells: dict[str, list[Cell]] = {}
        for cell in self.matrix.cells:
            for sentence in dict.fromkeys(said(cell)):
                cells.setdefault(sentence, []).append(cell)
        return [(self.pairs(own), sentence) for sentence, own in cells.items()]


def in_words(log10_lr: float) -> str:
    """Give a ratio's strength and direction in few words."""
    side = {1: " for the same speaker", 0: " either way", -1: " for someone else"}[direction(log10_lr)]
    return strength(log10_lr) + side


def matrix_table(matrix: Matrix) -> tuple[list[str], list[list[str]]]:
    """Return the headings and rows of the ratios, for the terminal."""
    layout = Layout(matrix)
    rows = [
        [layout.voice(row[0]), *("no ratio" if c.log10_lr is None else ratio_text(c.log10_lr) for c in row)]
        for row in layout.rows
    ]
    return ["Likelihood ratios", *(each.name for each in matrix.known)], rows


def matrix_lines(matrix: Matrix) -> list[str]:
    """Write what goes under that table."""
    layout, lines = Layout(matrix), [""]
    for cell in layout.supporting:
        assert cell.log10_lr is not None and cell.allowed_log10_lr is not None
        left = f"; {ratio_text(cell.allowed_log10_lr)} allowing for {matrix.comparisons} comparisons"
        figure = f"ratio {ratio_text(cell.log10_lr)}, {in_words(cell.log10_lr)}{left * (matrix.comparisons > 1)}"
        lines.append(f"{layout.pair(cell)}: {figure}.")
    lines += [f"No ratio for {pairs}: {problem}" for pairs, problem in layout.problems()]
    lines += [f"For {pairs}: {note}" for pairs, note in layout.remarks()]
    lines += [f"In the conditions of {layout.pairs(c.cells)}: {text.figures(c.validation)}." for c in layout.conditions]
    parties = (*matrix.known, *matrix.questioned)
    damaged = {each.facts.file: each.damage for party in parties for each in party.analyses if each.damage}
    lines += [f"Damage in {name}: {losses(damage)}" for name, damage in damaged.items()]
    findings = (cell.finding for cell in matrix.cells if cell.finding)
    lines += ["", *text.basis_lines(matrix.propositions, findings, matrix.population, matrix.engine)]
    return [*lines, "", *matrix.notes, text.NOT_IDENTITY]
