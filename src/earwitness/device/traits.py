"""What a recorder leaves beside its colour in the speech band, measured at the file's own rate.

A recording is cut into cells of 0.512 s, and a few seconds of cells give one row of traits. Levels are natural
logarithms of power density, each relative to another of the same row, so that gain, rate and length drop out.
"""

from functools import cache

import numpy as np
from scipy import fft

from earwitness.base.types import Array
from earwitness.device.bands import FAITHFUL

FRAME_S, CELL_FRAMES = 0.032, 16
CELL_S = FRAME_S * CELL_FRAMES
LEAST_CELLS, PART_CELLS = 3, 8
BASS_EDGES_HZ = np.array([1.5, 8, 16, 32, 63, 125])
EDGES_HZ = 100 * np.array([1.25, 2.5, 4, 6.3, 10, 14, 20, 28, 36, 44, 52, 62, 72, 85, 99, 108, 125, 144, 160, 180, 198])
RIM = np.array([0.42, FAITHFUL, 0.475, 0.5])  # edges of the last bands, as shares of the rate
WIDE = len(EDGES_HZ) - 1
MIDDLE = slice(2, 7)  # 400 to 2800 Hz, which every line carries
GRAINY = slice(6, 12)  # 2 to 7.2 kHz, where codecs and noise suppression leave holes
DEEPEST = 11.0  # 48 dB under the noise in the middle, which is as good as nothing
FAINT_OFFSET = 2.0  # an offset under a fiftieth of the noise's amplitude may be a converter's rounding
CLIFF = 5.0  # 22 dB over two bands: more than a voice or a microphone falls


def _layout(**sizes: int) -> dict[str, Array]:
    return dict(zip(sizes, np.split(np.arange(sum(sizes.values())), np.cumsum([*sizes.values()])[:-1]), strict=True))


CELL = _layout(offset=1, bass=len(BASS_EDGES_HZ) - 1, quiet=WIDE, loud=WIDE, rim=2, grain=6, peak=1)
TRAIT = _layout(offset=2, bass=len(BASS_EDGES_HZ) - 1, floor=WIDE, voice=WIDE, rim=2, grain=6, swing=1, range=1)
CELL_SIZE, TRAITS = (sum(map(len, layout.values())) for layout in (CELL, TRAIT))
NO_TRAITS = np.zeros((0, TRAITS))
TOP_HZ = np.zeros(TRAITS)
"""The highest frequency that each trait needs. Those of the rim depend on the rate."""
TOP_HZ[TRAIT["floor"]] = TOP_HZ[TRAIT["voice"]] = EDGES_HZ[1:]
TOP_HZ[TRAIT["grain"]] = EDGES_HZ[1:][GRAINY]


def cells(signal: Array, sample_rate: int) -> Array:
    """Measure each whole cell of a signal, (cells, CELL_SIZE). One that holds digital silence is all NaN.

    A cell has its offset, the levels of the bass, each band's level in its quietest frames and on average, the fall
    toward half the rate, the grain (how far the bins of a band differ within a frame), and its loudest frame's level.
    """
    size = round(FRAME_S * sample_rate)
    whole = signal[: len(signal) // (size * CELL_FRAMES) * size * CELL_FRAMES].reshape(-1, size * CELL_FRAMES)
    if not len(whole):
        return np.zeros((0, CELL_SIZE), np.float32)
    peak = max(float(np.abs(whole).max()), 1e-30)
    window, filters = _analysis(whole.shape[1], sample_rate, tuple(BASS_EDGES_HZ))
    offsets = whole @ (window / window.sum())
    centred = (whole - offsets[:, None]) / np.float32(peak)
    bass = np.log(_power(centred, window)[:, : len(filters)] @ filters + 1e-25)

    frames = centred.reshape(len(whole), CELL_FRAMES, size)
    window, filters = _analysis(size, sample_rate, tuple(EDGES_HZ))
    power = _power(frames, window) + np.float32(1e-25)
    bands = np.log(power[..., : len(filters)] @ filters + 1e-25)
    quiet, loud = np.sort(bands, 1)[:, :3].mean(1), np.log(np.exp(bands).mean(1))
    rim = np.log(power @ _analysis(size, sample_rate, tuple(RIM * sample_rate))[1] + 1e-25).mean(1)
    grainy = filters[: int(EDGES_HZ[GRAINY.stop] * FRAME_S * 1.1), GRAINY]
    grain = np.log((bands[..., GRAINY] - np.log(power[..., : len(grainy)]) @ grainy).mean(1).clip(0.1))

    scale, loudest = np.log(peak**2 / sample_rate), np.log(power.mean(2).max(1))
    levels = np.c_[bass, quiet, loud] + scale
    found: Array = np.c_[offsets, levels, rim[:, 1:] - rim[:, :1], grain, loudest + scale].astype(np.float32)
    found[(frames.max(2) == frames.min(2)).any(1)] = np.nan
    return found


@cache
def _analysis(size: int, sample_rate: int, edges_hz: tuple[float, ...]) -> tuple[Array, Array]:
    """Return a window of unit power, and the matrix that averages bins into bands. A band past the rate has none."""
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    hertz = fft.rfftfreq(fft.next_fast_len(size, real=True), 1 / sample_rate)
    members = np.digitize(hertz[hertz <= edges_hz[-1]], edges_hz)[:, None] == np.arange(1, len(edges_hz))
    return window / np.linalg.norm(window), (members / members.sum(0).clip(1)).astype(np.float32)


def _power(frames: Array, window: Array) -> Array:
    spectra = fft.rfft(frames * window, fft.next_fast_len(len(window), real=True))
    power: Array = np.square(spectra.real) + np.square(spectra.imag)
    return power


def traits(measured: Array) -> Array:
    """Sum up a few seconds of cells as (1, TRAITS); with too few that hold sound, as (0, TRAITS).

    `offset` is the offset's size and its steadiness, from -1 to 1. `bass` and `floor` are the spectrum of the pauses,
    `voice` is that of the louder cells, and `range` the distance between the two. `swing` is how far the peaks of the
    louder cells differ, which a gain control evens out.
    """
    sound = measured[~np.isnan(measured[:, 0])].astype(np.float64)
    if len(sound) < LEAST_CELLS:
        return NO_TRAITS
    ordered = np.sort(sound, 0)
    lowest, middle = ordered[: -(-len(sound) * 3 // 8)].mean(0), ordered[(len(sound) - 1) // 2 : len(sound) // 2 + 1]
    median, loud = middle.mean(0), sound[:, CELL["loud"]]
    voice = loud[np.argsort(loud[:, MIDDLE].mean(1))[len(sound) * 3 // 8 :]].mean(0)
    noise_level, voice_level = lowest[CELL["quiet"]][MIDDLE].mean(), voice[MIDDLE].mean()
    offset, sway = median[0], np.median(np.abs(sound[:, 0] - median[0])) ** 2 + np.exp(noise_level + FAINT_OFFSET)
    row = np.r_[
        np.log(offset**2 + sway / 2) - noise_level,
        offset / np.sqrt(offset**2 + 9 * sway),
        (lowest[np.r_[CELL["bass"], CELL["quiet"]]] - noise_level).clip(-DEEPEST),
        voice.clip(noise_level - DEEPEST) - voice_level,
        median[CELL["rim"]].clip(-DEEPEST),
        median[CELL["grain"]],
        np.log(ordered[len(sound) * 3 // 8 :, CELL["peak"]].std() + 0.1),
        voice_level - noise_level,
    ]
    found: Array = row[None]
    return found


def traits_of_parts(measured: Array) -> Array:
    """Cut any number of cells into parts of about 4 s, and return a row of traits for each that holds sound."""
    parts = np.array_split(measured, max(round(len(measured) / PART_CELLS), 1))
    return np.concatenate([traits(part) for part in parts])


def traits_of(signal: Array, sample_rate: int) -> Array:
    """Return a row of traits for each part of a signal that holds sound."""
    return traits_of_parts(cells(signal, sample_rate))


def band_hz(row: Array, sample_rate: int) -> float:
    """Return the frequency up to which a recording has sound of its own: under its rate's edge, and under any cliff."""
    voice = row[TRAIT["voice"]][EDGES_HZ[1:] <= FAITHFUL * sample_rate]
    falls = voice[MIDDLE.stop - 1 : -1] - np.r_[voice[MIDDLE.stop + 1 :], voice[-1]]
    steep = MIDDLE.stop + np.flatnonzero(falls > CLIFF)
    return float(EDGES_HZ[steep[0] if len(steep) else len(voice)])
