from collections import Counter
from pathlib import Path

import av
import numpy as np
import pytest

from earwitness.audio.stream import Audio

LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


@pytest.fixture
def tracks(tmp_path):
    """Write a file with an audio track for each array of 16 kHz samples."""

    def write(name, *signals, codec="aac"):
        with av.open(tmp_path / name, "w") as container:
            planes = [np.atleast_2d(signal.T).astype("f", order="C") for signal in signals]
            streams = [container.add_stream(codec, 16_000, layout=LAYOUTS[len(each)]) for each in planes]
            for stream, each in zip(streams, planes, strict=True):
                frame = av.AudioFrame.from_ndarray(each, "fltp", LAYOUTS[len(each)])
                frame.sample_rate, frame.pts = 16_000, 0
                container.mux(stream.encode(frame) + stream.encode(None))
        return tmp_path / name

    return write


@pytest.fixture
def decodes(monkeypatch):
    """Count the times that each file is decoded. Work stays in this process, on one core."""
    counts, blocks = Counter(), Audio.blocks

    def counted(audio, *size):
        counts.update([audio.source] * isinstance(audio.source, Path))
        return blocks(audio, *size)

    def known(audio):
        assert audio._facts is not None, "asking for the facts would decode the file again"
        return audio._facts

    monkeypatch.setattr(Audio, "blocks", counted)
    monkeypatch.setattr(Audio, "facts", property(known))
    monkeypatch.setattr("earwitness.base.workers.cores", lambda: 1)
    return counts
