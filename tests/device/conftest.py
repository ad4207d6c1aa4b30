import runpy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from earwitness.audio.recording import RATE
from earwitness.simulate.codecs import CODECS, encode
from earwitness.simulate.filters import at_peak
from earwitness.simulate.phones import Phone
from earwitness.simulate.places import GRID_HZ, Place, roll_off, voice_at


@pytest.fixture(scope="session")
def demo(examples):
    return SimpleNamespace(**runpy.run_path(str(examples / "device_demo.py")))


@pytest.fixture(scope="session")
def phones():
    """Phones with one flat microphone, which differ only outside the band of speech."""
    flat = 0 * GRID_HZ
    plain = Phone(RATE, flat, flat - 45, flat, roll_off(GRID_HZ / 7_800, 40))
    return {
        "filtered": replace(plain, high_pass_db=roll_off(45 / GRID_HZ, 4)),
        "biased": replace(plain, offset=40),
        "plain": plain,
    }


@pytest.fixture(scope="session")
def heard(demo):
    """What reaches a phone of a synthetic voice in a simulated room. Each room has one seat."""

    def sound(voice, room, seconds=13, rate=RATE):
        rng = np.random.default_rng(room)
        place = Place.draw(rng, np.zeros(RATE, np.float32))
        seat = place.seat(rate, rng)
        rng = np.random.default_rng([room, *voice.encode()])
        return place.sound(voice_at(demo.speech(voice, (1, 2))[: seconds * RATE], rate, rng), seat, rate, rng)

    return sound


@pytest.fixture
def coded(tmp_path):
    """Store 16 kHz samples as a lossy file."""

    def write(name, samples, bit_rate):
        with (tmp_path / name).open("wb") as file:
            encode(file, at_peak(samples, 0.7), CODECS[name.rpartition(".")[2]], bit_rate)
        return tmp_path / name

    return write
