"""What was done with a recording's channels. Code reads the method; the sentence is derived from it, for people."""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    """The ways from a recording's channels to a sound that is analysed."""

    MONO = "mono"
    CHOSEN = "chosen"
    FIRST_LIVE = "first_live"
    REST_SILENT = "rest_silent"
    ONE_SIGNAL = "one_signal"
    CLEAREST = "clearest"
    PARTIES = "parties"
    FASTICA = "fastica"
    BEAMFORMER = "beamformer"

    @property
    def separates(self) -> bool:
        """Whether the sound was computed from two microphones, to take noise away."""
        return self in (Method.FASTICA, Method.BEAMFORMER)

    @property
    def names_channel(self) -> bool:
        """Whether one of several channels was used and the rest were not."""
        return self in (Method.CHOSEN, Method.FIRST_LIVE, Method.REST_SILENT, Method.CLEAREST)


_SENTENCES = {
    Method.MONO: "mono",
    Method.CHOSEN: "channel {} used, as chosen",
    Method.FIRST_LIVE: "channel {} used: it is the first with sound",
    Method.REST_SILENT: "channel {} used: the rest are silent",
    Method.ONE_SIGNAL: "one signal in all channels, treated as mono",
    Method.CLEAREST: "channel {} used: it is the clearest, and separation gained nothing",
    Method.PARTIES: "one party on each channel",
    Method.FASTICA: "two microphones, separated by FastICA",
    Method.BEAMFORMER: "two microphones, separated by the room beamformer",
}


@dataclass(frozen=True)
class Treatment:
    """A method, and the `channel`, counted from 1, where the method names one."""

    method: Method
    channel: int | None = None

    def __str__(self) -> str:
        return _SENTENCES[self.method].format(self.channel)
