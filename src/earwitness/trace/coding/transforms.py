"""The analysis filter banks of AAC and MP3, made complex.

The real part of each coefficient is what the encoder quantised. The imaginary part is the same filter in quadrature,
so a shift of d samples turns coefficient k by pi (k + 1/2) d / size. Coefficients have the scale of the samples.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from earwitness.base.types import Array
from earwitness.features.spectrum import frames

SUBBANDS, LINES, TAPS = 32, 18, 512
ALIASING = np.array([-0.6, -0.535, -0.33, -0.185, -0.095, -0.041, -0.0142, -0.0037])  # ISO/IEC 11172-3, table B.9
# The first half of the polyphase low-pass: table B.3 times 65,536, without the table's changes of sign.
PROTOTYPE = (
    0, -1, -1, -1, -1, -1, -1, -2, -2, -2, -2, -3, -3, -4, -4, -5, -5, -6, -7, -7, -8, -9, -10, -11, -13, -14, -16,
    -17, -19, -21, -24, -26, -29, -31, -35, -38, -41, -45, -49, -53, -58, -63, -68, -73, -79, -85, -91, -97, -104,
    -111, -117, -125, -132, -139, -147, -154, -161, -169, -176, -183, -190, -196, -202, -208, -213, -218, -222,
    -225, -227, -228, -228, -227, -224, -221, -215, -208, -200, -189, -177, -163, -146, -127, -106, -83, -57, -29,
    2, 36, 72, 111, 153, 197, 244, 294, 347, 401, 459, 519, 581, 645, 711, 779, 848, 919, 991, 1064, 1137, 1210,
    1283, 1356, 1428, 1498, 1567, 1634, 1698, 1759, 1817, 1870, 1919, 1962, 2001, 2032, 2057, 2075, 2085, 2087,
    2080, 2063, 2037, 2000, 1952, 1893, 1822, 1739, 1644, 1535, 1414, 1280, 1131, 970, 794, 605, 402, 185, -45,
    -288, -545, -814, -1095, -1388, -1692, -2006, -2330, -2663, -3004, -3351, -3705, -4063, -4425, -4788, -5153,
    -5517, -5879, -6237, -6589, -6935, -7271, -7597, -7910, -8209, -8491, -8755, -8998, -9219, -9416, -9585, -9727,
    -9838, -9916, -9959, -9966, -9935, -9863, -9750, -9592, -9389, -9139, -8840, -8492, -8092, -7640, -7134, -6574,
    -5959, -5288, -4561, -3776, -2935, -2037, -1082, -70, 998, 2122, 3300, 4533, 5818, 7154, 8540, 9975, 11455,
    12980, 14548, 16155, 17799, 19478, 21189, 22929, 24694, 26482, 28289, 30112, 31947, 33791, 35640, 37489, 39336,
    41176, 43006, 44821, 46617, 48390, 50137, 51853, 53534, 55178, 56778, 58333, 59838, 61289, 62684, 64019, 65290,
    66494, 67629, 68692, 69679, 70590, 71420, 72169, 72835, 73415, 73908, 74313, 74630, 74856, 74992, 75038,
)  # fmt: skip


@dataclass(frozen=True)
class Bank:
    """A filter bank that gives `size` coefficients for every `size` samples, from `span` samples around `middle`.

    An encoder may use any of `windows`. Its shorter transforms lie on steps of `substep` samples.
    """

    size: int
    span: int
    middle: float
    substep: int
    windows: tuple[str, ...]

    def coefficients(self, signal: Array, hop: int, bins: int, window: str = "") -> Array:
        """Return the lowest `bins` of frames that start `hop` apart, complex64 (frames, bins).

        Without a `window`, one that lies between those of the bank is used.
        """
        if len(signal) < self.span:
            return np.zeros((0, bins), np.complex64)
        if self.size == SUBBANDS * LINES:
            return _hybrid(signal, hop, bins)
        before, after = _twiddles(self.size, window)
        lapped: Array = fft.fft(frames(signal, self.span, hop) * before, overwrite_x=True)[:, :bins] * after[:bins]
        return lapped


MDCT = Bank(1_024, 2_048, 1_023.5, 128, ("sine", "kbd"))
HYBRID = Bank(SUBBANDS * LINES, TAPS + SUBBANDS * (2 * LINES - 1), 814.5, SUBBANDS, ("sine",))


@cache
def _twiddles(size: int, window: str) -> tuple[Array, Array]:
    """Return the factors that make an FFT the modulated complex lapped transform."""
    places = np.arange(2 * size)
    sine, kaiser = np.sin(np.pi * (places + 0.5) / (2 * size)), np.kaiser(size + 1, 4 * np.pi).cumsum()
    rise = np.sqrt(kaiser[:-1] / kaiser[-1])
    shapes = {"sine": sine, "kbd": np.r_[rise, rise[::-1]]}
    shape = shapes[window] if window else (shapes["sine"] + shapes["kbd"]) / 2
    before = shape * np.exp(-0.5j * np.pi * places / size) * np.sqrt(2 / size)
    after = np.exp(-1j * np.pi / size * (size + 1) / 2 * (np.arange(size) + 0.5))
    return before.astype(np.complex64), after.astype(np.complex64)


def _hybrid(signal: Array, hop: int, bins: int) -> Array:
    """MP3's polyphase bank, the MDCT of each subband over two granules, and the butterflies between subbands."""
    lowpass, modulation, lapped = _hybrid_tables()
    count = min(bins // LINES + 2, SUBBANDS)
    folded = np.einsum("tij,ij->tj", frames(signal, TAPS, SUBBANDS).reshape(-1, 8, 64), lowpass)
    subbands = (folded @ modulation[:, : 2 * count]).view(np.complex64)
    granules = sliding_window_view(subbands, 2 * LINES, axis=0)[:: hop // SUBBANDS]
    lines = np.empty((len(granules), count, LINES), np.complex64)
    for odd in (0, 1):
        own = granules[:, odd::2]
        lines[:, odd::2] = (own.reshape(-1, 2 * LINES) @ lapped[odd]).reshape(len(own), -1, LINES)
    straight, crossed = (np.array([np.ones(8), ALIASING]) / np.hypot(1, ALIASING)).astype(np.float32)
    below, above = lines[:, :-1, :-9:-1], lines[:, 1:, :8]
    below[:], above[:] = below * straight + above * crossed, above * straight - below * crossed
    return lines.reshape(len(lines), -1)[:, :bins]


@cache
def _hybrid_tables() -> tuple[Array, Array, Array]:
    taps = np.arange(TAPS)[::-1]  # the filter runs backward over the frame
    lowpass = np.r_[PROTOTYPE, PROTOTYPE[-2:0:-1]][taps] * (-1.0) ** (taps // 64)
    lowpass *= np.sqrt(2 / np.sum(lowpass**2))
    modulation = np.exp(1j * np.pi / 64 * np.outer(taps[-64:] - 16, 2 * np.arange(SUBBANDS) + 1))
    slots = np.arange(2 * LINES)[:, None]
    lapped = np.sin(np.pi / 36 * (slots + 0.5)) * np.cos(np.pi / 72 * (2 * slots + 19) * (2 * np.arange(LINES) + 1)) / 3
    return (
        lowpass.reshape(8, 64).astype(np.float32),
        modulation.astype(np.complex64).view(np.float32),
        np.array([lapped, lapped * (-1) ** slots], np.complex64),  # odd subbands are stored mirrored
    )
