"""Make the synthetic clips in this folder. Needs `pip install piper-tts`, and downloads three Piper voices.

No person speaks in these clips. Each voice of the population is one of the three played at another speed.
"""

from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

HERE = Path(__file__).parent
RATE = 16_000
VOICES = {"lj": "en_US/ljspeech/medium", "john": "en_US/john/medium", "cori": "en_GB/cori/high"}
SPEEDS = (0.78, 0.88, 1.12, 1.26)
WHO = ["The driver", "My neighbour", "A young teacher", "Her brother", "The night porter", "Our usual plumber"]
DID = ["left a blue parcel", "washed the vans", "found some old maps", "bought fresh cheese", "was watching the boats"]
WHERE = ["behind the station", "near the yellow bridge", "at the garage", "outside the church", "by the north quay"]
WHEN = ["on Thursday evening", "just after lunch", "three weeks ago", "while it was raining", "before the shops shut"]


def load(voice):
    name = f"en/{voice}/{voice.replace('/', '-')}.onnx"
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json")))


def speak(voice, seconds, rng, speed=1.0):
    pieces = []
    while sum(map(len, pieces)) < seconds * RATE:
        sentence = " ".join(rng.choice(words) for words in (WHO, DID, WHERE, WHEN)) + "."
        for chunk in voice.synthesize(sentence):
            pieces += [soxr.resample(chunk.audio_float_array, chunk.sample_rate * speed, RATE), np.zeros(RATE // 3)]
    return np.concatenate(pieces)


def save(name, speech, snr_db, codec, bit_rate, rng):
    rumble = np.convolve(rng.standard_normal(len(speech)), 0.9 ** np.arange(60), "same")
    mixed = speech + rumble * speech.std() / rumble.std() * 10 ** (-snr_db / 20)
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    with av.open(HERE / name, "w") as container:
        container.metadata["comment"] = "Synthetic speech made with Piper"
        stream = container.add_stream(codec, RATE, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray((0.7 * mixed / abs(mixed).max()).astype("f")[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode(None))


def main():
    rng = np.random.default_rng(0)
    voices = {name: load(voice) for name, voice in VOICES.items()}
    save("interview.m4a", speak(voices["lj"], 28, rng), 35, "aac", 32_000, rng)
    save("call.opus", speak(voices["lj"], 12, rng), 12, "libopus", 16_000, rng)
    save("stranger.opus", speak(voices["john"], 12, rng), 12, "libopus", 16_000, rng)
    turns = [speak(voices[name], 6, rng) for name in ("john", "lj", "john", "lj")]
    save("conversation.opus", np.concatenate(turns), 25, "libopus", 16_000, rng)
    for name, voice in voices.items():
        for number, speed in enumerate(SPEEDS, 1):
            for session in (1, 2):
                speech = speak(voice, 18, rng, speed)
                save(f"population/{name}{number}/{session}.opus", speech, 45, "libopus", 18_000, rng)


if __name__ == "__main__":
    main()
