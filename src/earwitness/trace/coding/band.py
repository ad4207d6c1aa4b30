"""The long-term spectrum at the file's own rate, and a limit of the band that the format does not explain."""

import numpy as np

from earwitness.audio.recording import decibels
from earwitness.audio.stream import Facts
from earwitness.base.types import Array
from earwitness.features.spectrum import frames, power_spectra
from earwitness.trace.findings import Finding, finding
from earwitness.trace.signs import Sign

SIZE, MOST_FRAMES = 1_024, 200  # samples to a frame, and frames of a block
WINDOW = np.kaiser(SIZE, 14).astype(np.float32)
ROUNDING_DB = float(decibels(2.0**-30 / 12))  # the noise of 16 bits
CLIFF_DB, CLIFF_WIDTH = 25, 0.12  # a fall this deep, within this share of its frequency, is a filter's
HIGHEST_SHARE, HIGHEST_HZ = 0.85, 19_500  # of half the rate; above either, a converter's own filter ends the band
LOWER_RATES = (8_000, 11_025, 16_000, 22_050, 24_000, 32_000)
OPUS_BANDS_HZ = (4_000, 6_000, 8_000, 12_000)


def spectrum(signal: Array) -> Array:
    """Return the mean power of a sample of frames, scaled so that white noise has its variance in every bin."""
    framed = frames(signal, SIZE, max(len(signal) // MOST_FRAMES, SIZE // 2))
    power: Array = power_spectra(framed, WINDOW, SIZE).sum(0, np.float64) / max(len(framed), 1) / np.sum(WINDOW**2)
    return power


def sound_ends_hz(power: Array, rate: int) -> float:
    """Return the frequency above which there is no more than rounding noise."""
    levels = decibels(power)
    heard = np.flatnonzero(levels > max(ROUNDING_DB + 5, levels.max() - 95))
    return float(heard.max(initial=0) * rate / SIZE)


def band_findings(power: Array, facts: Facts) -> list[Finding]:
    """Report the highest place where the spectrum falls off a cliff, and never comes back."""
    rate = facts.sample_rate
    levels = np.median(frames(np.pad(decibels(power), 3, "edge"), 7, 1), axis=1)  # without tones
    beyond = np.maximum.accumulate(levels[::-1])[::-1]
    bins = np.arange(int(2_000 * SIZE / rate), int(min(HIGHEST_SHARE / 2, HIGHEST_HZ / rate) * SIZE))
    falls = beyond[bins] - beyond[(bins * (1 + CLIFF_WIDTH)).astype(int) + 1]
    if not len(bins) or falls.max() < CLIFF_DB:
        return []
    top = bins[falls.argmax()]
    edge_hz = np.flatnonzero(beyond > beyond[top] - falls.max() / 2)[-1] * rate / SIZE
    if edge_hz > min(HIGHEST_SHARE * rate / 2, HIGHEST_HZ) or _is_explained(edge_hz, facts):
        return []
    source = next((each for each in LOWER_RATES if each < rate and 0.82 < 2 * edge_hz / each < 1.06), None)
    cause = f"upsampling from {source} Hz" if source else "a low-pass filter or an earlier codec"
    detail = f"the sound ends at {edge_hz:.0f} Hz, with a fall of {falls.max():.0f} dB, though the file has room for"
    return [finding(Sign.BAND_LIMIT, f"{detail} {rate // 2} Hz; {cause} leaves such a limit")]


def _is_explained(edge_hz: float, facts: Facts) -> bool:
    """Opus has fixed bands. Other lossy encoders keep 1 Hz for every 8 bits a second, or more, up to 14 kHz."""
    if facts.codec == "opus":
        return edge_hz > 14_000 or any(0.85 < edge_hz / each < 1.2 for each in OPUS_BANDS_HZ)
    if facts.codec.startswith(("mp3", "mp2", "aac", "vorbis", "wmav", "ac3", "eac3")):
        return edge_hz > min((facts.bit_rate or 0) / facts.channels / 7, 14_000)
    return facts.codec.startswith(("amr", "g72", "silk", "speex"))
