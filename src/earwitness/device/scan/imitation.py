"""Whether a codec can imitate a change, tried by passing one side of it through the usual codecs.

The high-pass of a codec for speech is like a phone's, so the size of a step does not tell which made it. But only after
the right codec do the two sides agree in all their traits.
"""

from earwitness.audio.recording import RATE
from earwitness.base.types import Array
from earwitness.device.likeness import MOST_PARTS
from earwitness.device.scan import steps
from earwitness.device.traits import CELL_S, PART_CELLS, cells
from earwitness.simulate.recoding import Coding, recoded

CODINGS = Coding("opus", 12_000, RATE), Coding("opus", 24_000, RATE), Coding("aac", 20_000, RATE)
"""MP3 is left out: its holes give it away, and its low-pass would imitate a dull microphone."""
SIDE = round((MOST_PARTS * PART_CELLS + 1) * CELL_S * RATE)  # samples, as many as a step is weighed on
LEAST_FALL = 3.0  # of the log ratio of a step, which must then also be too small to be worth weighing


def imitated_by_codec(before: Array, after: Array) -> bool:
    """Tell whether two signals at 16 kHz differ in their traits, and no longer do once one has been through a codec."""
    signals = before[-SIDE:], after[:SIDE]
    one, other = (cells(signal, RATE) for signal in signals)
    if (step := _size(one, other)) < steps.LEAST_ODDS:
        return False
    for coding in CODINGS:
        first, second = (cells(recoded(signal, RATE, coding), RATE) for signal in signals)
        if min(_size(first, other), _size(one, second)) < min(step - LEAST_FALL, steps.LEAST_ODDS):
            return True
    return False


def _size(before: Array, after: Array) -> float:
    step = steps.weigh(before, after, RATE)
    return max(step.device, step.coding)
