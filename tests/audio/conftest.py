import io

import av
import numpy as np
import pytest
import soundfile

from earwitness.audio.recording import resample
from earwitness.audio.stream import Audio

CODECS = {
    **dict.fromkeys(("wav", "w64", "caf", "avi"), "pcm_s16le"),
    **dict.fromkeys(("aiff", "au"), "pcm_s16be"),
    **dict.fromkeys(("m4a", "mp4", "aac", "ts", "mka", "flv"), "aac"),
    **dict.fromkeys(("opus", "webm"), "libopus"),
    **dict.fromkeys(("flac", "oga"), "flac"),
    "mp3": "libmp3lame",
    "mp2": "mp2",
    "wma": "wmav2",
    "wv": "wavpack",
    "ac3": "ac3",
}


class Pipe(io.RawIOBase):
    """A file that its writer cannot go back in."""

    def __init__(self, name):
        self.name, self.content = name, b""

    def writable(self):
        return True

    def write(self, content):
        self.content += bytes(content)
        return len(content)


@pytest.fixture(scope="session")
def talk(speech):
    """Twelve seconds at 16 kHz, with a hiss so that no stretch is blank."""
    return speech["interview"][:192_000] * 0.8 + np.random.default_rng(1).normal(0, 0.003, 192_000).astype("f")


@pytest.fixture(scope="session")
def encoded(talk, tmp_path_factory):
    """Return the bytes of `talk` as a file with some extension."""
    folder = tmp_path_factory.mktemp("encoded")

    def encode(extension, samples, *, codec=None, rate=16_000, channels=1, pipe=False, tags=None, **options):
        path, rate = folder / f"a.{extension}", 32_000 if extension == "ac3" else rate
        samples = np.repeat(resample(samples, 16_000, rate)[:, None], channels, 1)
        if extension in ("ogg", "sph"):
            soundfile.write(path, samples, rate, format={"ogg": "OGG", "sph": "NIST"}[extension])
            return path.read_bytes()
        target, layout = Pipe(path.name) if pipe else path, ["mono", "stereo"][channels - 1]
        with av.open(target, "w", options=options) as container:
            container.metadata.update(tags or {})
            stream = container.add_stream(codec or CODECS[extension], rate, layout=layout)
            stream.codec_context.bit_rate = 48_000
            for start in range(0, len(samples), 1_024):
                frame = av.AudioFrame.from_ndarray(samples[start : start + 1_024].reshape(1, -1), "flt", layout)
                frame.sample_rate, frame.pts = rate, start
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return target.content if pipe else path.read_bytes()

    made = {}

    def once(extension, samples=talk, **options):
        key = (extension, samples.tobytes(), repr(options))
        if key not in made:
            made[key] = encode(extension, samples, **options)
        return made[key]

    return once


@pytest.fixture(scope="session")
def amr():
    """Return AMR frames of the given modes. No encoder is at hand, but any bits are a valid frame."""

    def frames(modes, wide=False):
        rng = np.random.default_rng(0)
        sizes = {2: 32, 9: 5, 15: 0} if wide else {0: 12, 7: 31, 8: 5, 15: 0}
        return [bytes([mode << 3 | 4]) + rng.bytes(sizes[mode]) for mode in modes]

    return frames


@pytest.fixture
def read(tmp_path):
    """Read bytes as a file. The `Audio` also has the `samples` of its first channel, and the `kinds` of damage."""

    def reading(content, extension, **options):
        path = tmp_path / f"exhibit.{extension}"
        path.write_bytes(content)
        audio = Audio(path, **options)
        audio.samples = audio.read()[:, 0]
        audio.kinds = [str(each.kind) for each in audio.facts.damage]
        assert path.read_bytes() == content
        return audio

    return reading


@pytest.fixture(scope="session")
def same():
    """Check that two signals are the same sound at the same times, which a shift of one sample would spoil."""

    def check(found, expected, within_db=-20):
        assert len(found) == len(expected) > 0
        assert np.sum((found - expected) ** 2) <= 10 ** (within_db / 10) * np.sum(expected**2)

    return check
