"""A case's clipping, hum and echo, and what a population's recording lacks of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

import numpy as np

from earwitness.audio.recording import RATE, decibels
from earwitness.base.types import Array
from earwitness.features.clipping import clipped_share, clipped_to
from earwitness.features.echo import Echo, cepstrum, find_echo, same_path
from earwitness.features.hum import Hum, find_hum
from earwitness.features.reverberation import Reverberation, measure_reverberation
from earwitness.simulate.chain import Degradation
from earwitness.simulate.noise import excerpt
from earwitness.simulate.responses import synthetic_room

HALL_DB = 12  # the C50 under which reverberation is imitated; dry speech measures higher
ENOUGH = 0.7  # a recording that has this part of a distortion is left alone
HALLS = (1_001, 1_002)  # seeds of two simulated responses


class Imitated(StrEnum):
    """The families of `simulate.distortions` that can be measured and imitated."""

    CLIPPING = "clipping or overload"
    HUM = "hum, buzz or tones"
    ECHO = "echo"


@dataclass(frozen=True, eq=False)
class Imitation:
    """What one side of a case has. `clipped` is a share of its samples, and `path` is its long-term cepstrum.

    `reverberation` is imitated only where `hall` seeds a response for it. Sides with one seed share their hall.
    """

    clipped: float = 0
    hum: Hum | None = None
    echo: Echo | None = None
    reverberation: Reverberation | None = None
    hall: int | None = None
    path: Array | None = None
    shared: bool = False

    @classmethod
    def of_speech(cls, speech: Array, hum: Hum | None = None) -> "Imitation":
        """Measure a mono 16 kHz signal from which its `hum` has been taken."""
        path = cepstrum(speech)
        echo = find_echo(path, len(speech) / RATE)
        reverberation = measure_reverberation(echo.removed(speech) if echo else speech)
        hall = HALLS[0] if reverberation.c50_db < HALL_DB else None
        return cls(clipped_share(speech), hum, echo, reverberation, hall, path)

    @classmethod
    def joined(cls, recordings: Sequence["Imitation"]) -> "Imitation":
        """Take each distortion from the first of several recordings that has it."""
        return replace(
            next((each for each in recordings if each.hall), recordings[0]),
            clipped=next((each.clipped for each in recordings if each.clipped), 0),
            hum=next((each.hum for each in recordings if each.hum), None),
            echo=next((each.echo for each in recordings if each.echo), None),
        )

    @property
    def families(self) -> frozenset[Imitated]:
        """The families that are imitated."""
        has = {Imitated.CLIPPING: self.clipped, Imitated.HUM: self.hum, Imitated.ECHO: self.hall or self.echo}
        return frozenset(family for family, found in has.items() if found)

    def without_echo(self) -> "Imitation":
        """Keep only the clipping and the hum."""
        return Imitation(self.clipped, self.hum)

    def beside(self, other: "Imitation") -> tuple["Imitation", "Imitation"]:
        """Give two sides one hall if the case's came through one response, and else a hall each where they have one.

        Each side gets its own hum and distinct echo, so the sides share of those just what the case's do.
        """
        if self.path is not None and other.path is not None and same_path(self.path, other.path):
            hall = self.hall or other.hall
            return replace(self, hall=hall, shared=True), replace(other, hall=hall, shared=True)
        return self, replace(other, hall=other.hall and HALLS[1])

    def lacking(self, signal: Array) -> tuple[dict[str, Degradation], dict[str, Degradation]]:
        """Return, by name, the stages that a signal needs before the case's line, and those that it needs after."""
        if not self.families:
            return {}, {}
        hum, before = find_hum(signal), {}
        own = Imitation.of_speech(signal - hum.samples if hum else signal)
        if self.hall and self.reverberation and own.reverberation:
            present = own.reverberation.late_share if own.hall else 0
            if present < ENOUGH * self.reverberation.late_share:
                rng, direct_db = np.random.default_rng(self.hall), self.reverberation.direct_db(present)
                before["hall"] = Degradation(room=synthetic_room(rng, self.reverberation.decay_s, direct_db))
        if self.echo and not (own.echo and abs(own.echo.delay_s - self.echo.delay_s) < 1e-3):
            before["echo"] = Degradation(room=self.echo.response())
        if self.clipped and (before or own.clipped < ENOUGH * self.clipped):  # an echo smooths flat tops away
            before["clipping"] = Degradation(distortions=(self._clip,))
        if not self.hum:
            return before, {}
        wanted = 10 ** (-self.hum.snr_db / 10)
        present = 10 ** (-hum.snr_db / 10) if hum and self.hum.shares_lines(hum) else 0
        if present > ENOUGH * wanted:
            return before, {}
        snr_db = float(decibels((1 + present) / (wanted - present)))
        return before, {"hum": Degradation(noise=partial(excerpt, self.hum.samples), snr_db=snr_db)}

    def steps(self) -> dict[str, str]:
        """Put each stage that `lacking` may name into words."""
        steps = {}
        if self.hall and (found := self.reverberation):
            which = "the simulated room that both sides share" if self.shared else "a simulated room"
            steps["hall"] = f"played in {which} (reverberation time {found.decay_s:.1f} s, C50 {found.c50_db:.0f} dB)"
        if self.echo:
            steps["echo"] = f"given an echo after {1000 * self.echo.delay_s:.0f} ms, of gain {self.echo.gain:.2f}"
        if self.clipped:
            steps["clipping"] = f"clipped in {self.clipped:.0%} of their samples"
        if self.hum:
            steps["hum"] = (
                f"given the case's own hum at {self.hum.snr_db:.0f} dB SNR ({len(self.hum.hertz)} line(s), the "
                f"strongest near {self.hum.hertz[0]:.0f} Hz)"
            )
        return steps

    def _clip(self, signal: Array, _: np.random.Generator) -> Array:
        return clipped_to(signal, self.clipped)
