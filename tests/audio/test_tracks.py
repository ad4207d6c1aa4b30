"""Tracks, the clock that they share with a picture, and what a container says beside the samples."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from scipy import signal

from earwitness import AudioError
from earwitness.audio.recording import resample
from earwitness.audio.stream import Audio

RATE = 48_000


def film(format, tracks, *, codec="aac", picture_s=0, clock_s=0):
    """Return a video whose audio tracks are (start in seconds, samples), on a clock that starts at `clock_s`."""
    with av.open(file := io.BytesIO(), "w", format) as container:
        video = container.add_stream(
            "libx264", 5, width=32, height=32, options={"preset": "ultrafast", "tune": "zerolatency"}
        )
        streams = [container.add_stream(codec, RATE, layout="mono") for _ in tracks]
        packets = []
        for index in range(picture_s * 5, 45):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), index, np.uint8))
            frame.pts, frame.time_base = clock_s * 5 + index, Fraction(1, 5)
            packets += video.encode(frame)
        for stream, (start_s, samples) in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(resample(samples, 16_000, RATE)[None], "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, (clock_s + start_s) * RATE, Fraction(1, RATE)
            packets += stream.encode(frame) + stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return file.getvalue()


def start_s(samples, sought):
    return np.argmax(signal.correlate(samples, sought, "valid")) / 16_000


@pytest.mark.parametrize(
    ("format", "codec", "clock_s"),
    [("mp4", "aac", 0), ("mov", "pcm_s16le", 0), ("matroska", "libopus", 0), ("mpegts", "aac", 5_000)],
)
def test_each_track_starts_when_a_player_starts_it(read, talk, format, codec, clock_s):
    tracks = [(3, talk[:64_000]), (1, talk[64_000:128_000])]
    content = film(format, tracks, codec=codec, clock_s=clock_s)
    for number, (expected_s, samples) in enumerate(tracks, 1):
        found = read(content, "bin", track=number)
        assert (found.tracks, found.facts.tracks, found.facts.track, found.kinds) == (2, 2, number, [])
        assert start_s(found.samples, samples[:48_000]) == pytest.approx(expected_s, abs=0.002)
    with pytest.raises(AudioError, match="no track 3"):
        read(content, "bin", track=3)


def test_a_picture_that_starts_late_does_not_move_the_sound(read, talk):
    found = read(film("mp4", [(0, talk[:64_000])], picture_s=2), "mp4")
    assert start_s(found.samples, talk[:48_000]) == pytest.approx(0, abs=0.002)


def test_the_sound_of_a_video_is_found_without_its_index(read, talk):
    content = film("mp4", [(0, talk[:128_000])])
    found = read(content[: content.rindex(b"moov") - 4], "mp4")
    assert (found.facts.sample_rate, found.kinds) == (RATE, ["assumed_format", "cut_off"])
    assert start_s(found.samples, talk[100_000:120_000]) == pytest.approx(6.25, abs=0.03)


def test_a_track_or_channel_that_is_not_there_is_refused(encoded, read, talk):
    for options, cause in (
        ({"track": 2}, "no track 2"),
        ({"track": 0}, "no track 0"),
        ({"channel": 7}, "no channel 7"),
    ):
        for extension in ("wav", "mp3", "opus"):
            with pytest.raises(AudioError, match=cause):
                read(encoded(extension), extension, **options)
        with pytest.raises(AudioError, match=cause):
            Audio((talk, 16_000), **options).read()


@pytest.mark.parametrize("extension", ["wav", "flac", "mka", "m4a", "opus"])
def test_a_tag_that_is_not_utf8_is_read(encoded, read, extension):
    content = encoded(extension, tags={"title": "cafX"})
    found = read(content if extension == "opus" else content.replace(b"cafX", b"caf\xe9"), extension)
    assert found.tags()["title"] == ("cafX" if extension == "opus" else "café")


def test_packets_of_joined_files_follow_on(encoded, read):
    packets = list(read(encoded("mp3") * 2, "mp3").packets())
    assert {packet.size for packet in packets} == {216}
    assert np.diff([packet.time_s for packet in packets]) == pytest.approx(0.036)
    assert packets[-1].time_s == pytest.approx(24, abs=0.2)


def test_native_blocks_hold_the_stored_samples(wav, rng):
    samples = rng.uniform(-1, 1, (100_000, 2)).astype("f")
    blocks = list(Audio(wav("a.wav", samples, 44_100), channel=2).native_blocks(0.5))
    assert [(block.start, block.sample_rate) for block in blocks] == [(22_050 * index, 44_100) for index in range(5)]
    np.testing.assert_array_equal(np.concatenate([block.samples for block in blocks]), samples[:, 1:])
