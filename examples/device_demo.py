"""Simulate three phones from the synthetic clips: `python examples/device_demo.py FOLDER`.

Writes `phones/<phone>/` to enrol, `questioned/` with a noisy recording from each phone and one from a fourth, and
`joined.wav`, whose microphone changes at 18 s. Questioned recordings are of a voice that the enrolment lacks.
`rooms/` is for `device compare`: two more phones, with their filters and self-noise, each in two simulated rooms.
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.simulate.noise import noise_at_snr, synthetic_noise
from earwitness.simulate.phones import Phone
from earwitness.simulate.places import Place, voice_at
from earwitness.simulate.responses import convolve, synthetic_microphone

POPULATION = Path(__file__).parent / "population"
PHONES = ("phone-a", "phone-b", "phone-c")
ENROLLED_VOICES = ("cori1", "cori3", "john1", "john3", "lj1", "lj3")
QUESTIONED_VOICE = "lj2"
CHANGE_S = 18


def speech(voice, sessions=(1,)):
    return np.concatenate([Audio(POPULATION / voice / f"{session}.opus").read()[:, 0] for session in sessions])


def microphone(seed):
    """A synthetic microphone, with the early echoes that a phone's case gives."""
    rng = np.random.default_rng(seed)
    case = np.r_[1, 0.1 * rng.standard_normal(47) * np.exp(-np.arange(47) / 16)]
    return np.convolve(synthetic_microphone(rng), case)


def in_noise(signal, snr_db, seed=0):
    return signal + noise_at_snr(signal, synthetic_noise(len(signal), np.random.default_rng(seed)), snr_db)


def join(signal, before, after, change_s=CHANGE_S):
    one, other = (played / played.std() for played in (convolve(signal, before), convolve(signal, after)))
    return np.r_[one[: change_s * RATE], other[change_s * RATE :]]


def write(path, signal):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.7 * signal / np.abs(signal).max(), RATE)


def main(folder):
    microphones = {name: microphone(seed) for seed, name in enumerate((*PHONES, "another-phone"))}
    for voice in ENROLLED_VOICES:
        spoken = speech(voice)
        for name in PHONES:
            write(folder / "phones" / name / f"{voice}.wav", convolve(spoken, microphones[name]))
    questioned = speech(QUESTIONED_VOICE, (2,))
    for name, response in microphones.items():
        write(folder / "questioned" / f"from-{name}.wav", in_noise(convolve(questioned, response), 20))
    joined = join(speech(QUESTIONED_VOICE, (1, 2)), microphones["phone-a"], microphones["phone-b"])
    write(folder / "joined.wav", in_noise(joined, 30))
    rng = np.random.default_rng(0)
    phones = {name: Phone.draw(rng, RATE) for name in ("x", "y")}
    for room, voice in (("kitchen", "john2"), ("hall", "cori2")):
        place = Place.draw(rng, synthetic_noise(4 * RATE, rng))
        sound = place.sound(voice_at(speech(voice)[: 12 * RATE], RATE, rng), place.seat(RATE, rng), RATE, rng)
        for name, phone in phones.items():
            write(folder / "rooms" / f"{name}-{room}.wav", phone.record(sound, rng))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    print(f"Wrote simulated recordings to {sys.argv[1]}: phones/, questioned/, rooms/ and joined.wav.")
