import io

import av
import numpy as np
import pytest
from scipy.signal import lfilter

from earwitness.audio.recording import RATE, resample
from earwitness.audio.stream import Audio
from earwitness.trace.examine import examine_sound
from earwitness.trace.narrowband import Narrowband


@pytest.fixture(scope="session")
def talk(speech):
    """Twelve seconds of a voice over a steady hiss. It is played faster, which wipes the grid of its own file."""
    voice = resample(speech["cori3"], 103, 100)[: 12 * RATE]
    return (0.05 * voice / voice.std() + np.random.default_rng(1).normal(0, 0.0005, len(voice))).astype("f")


@pytest.fixture(scope="session")
def signs():
    """Return the findings of one sign in a file, or in samples."""

    def found(sign, source, rate=RATE, reference=None):
        audio = Audio((source.astype("f"), rate) if isinstance(source, np.ndarray) else source)
        return [each for each in examine_sound(audio, reference).findings if each.sign == sign]

    return found


@pytest.fixture(scope="session")
def stored():
    """Return the bytes of a file that FFmpeg wrote."""

    def encode(samples, rate, encoder, kbps, container=None, tags=None):
        content, layout = io.BytesIO(), "mono" if samples.ndim == 1 else "stereo"
        with av.open(content, "w", container or {"aac": "mp4", "libmp3lame": "mp3"}[encoder]) as file:
            file.metadata.update(tags or {})
            options = {"aac_coder": "fast"} if encoder == "aac" else {}
            stream = file.add_stream(encoder, rate, options, layout=layout, bit_rate=1000 * kbps)
            frame = av.AudioFrame.from_ndarray(samples.astype("f").reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts = rate, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
        return content.getvalue()

    return encode


@pytest.fixture(scope="session")
def played(stored):
    """Return samples that have been through a codec."""

    def round_trip(*arguments):
        with av.open(io.BytesIO(stored(*arguments))) as file:
            return np.concatenate([frame.to_ndarray() for frame in file.decode(audio=0)], axis=1).T.squeeze()

    return round_trip


@pytest.fixture(scope="session")
def grid():
    """Three hours of a simulated grid's deviation from its nominal frequency, second by second."""
    return lfilter([0.0012], np.poly([0.99, 0.5]), np.random.default_rng(0).standard_normal(3 * 3_600))


@pytest.fixture(scope="session")
def hummed(grid):
    """Return that grid's hum in white noise at 2 kHz, from some second on."""

    def make(start_s, seconds, *, nominal_hz=50, harmonics=(2, 4, 6), size=0.002, clock=1.0, rate=2_000):
        times_s = start_s + np.arange(seconds * rate) / rate * clock
        turns = (nominal_hz + np.interp(times_s, np.arange(len(grid)) + 0.5, grid)).cumsum() / rate * clock
        hum = sum(np.sin(2 * np.pi * each * turns + each) for each in harmonics)
        return (size * hum + np.random.default_rng(2).normal(0, 0.005, len(turns))).astype("f")

    return make


@pytest.fixture(scope="session")
def narrow():
    def hold(samples, rate=RATE):
        sound = Narrowband(rate)
        sound.add(samples.astype("f"))
        return sound.finish()

    return hold
