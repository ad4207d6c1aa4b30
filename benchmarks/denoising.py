"""The denoisers beside GTCRN, on real speech in real noise that none of ours was trained on.

Needs `pip install pesq pystoi einops`, and a clone of github.com/Xiaobin-Rong/gtcrn named by `$GTCRN`.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from harness import KIT, heading, row
from material import REFERENCE, noises, noisy
from threadpoolctl import threadpool_limits

from earwitness.audio.recording import RATE
from earwitness.audio.stream import Audio
from earwitness.enhance import autoencoder, mask

SECONDS = 8


def gtcrn(folder):
    """Run its DNS3 weights over a whole recording at once, as its `infer.py` does, which is its fastest form."""
    import torch

    sys.path.append(str(folder))
    from gtcrn import GTCRN

    network, framing = GTCRN().eval(), (512, 256, 512, torch.hann_window(512).sqrt())
    stored = torch.load(folder / "checkpoints/model_trained_on_dns3.tar", "cpu", weights_only=True)
    network.load_state_dict(stored["model"])

    @torch.inference_mode()
    def denoise(signal):
        spectra = torch.view_as_real(torch.stft(torch.tensor(signal), *framing, return_complex=True))
        speech = torch.view_as_complex(network(spectra[None])[0].contiguous())
        return torch.istft(speech, *framing, length=len(signal)).numpy()

    return denoise


def figures(clean, heard):
    """Return wide-band PESQ, STOI, and the scale-invariant ratio of speech to distortion in dB."""
    from pesq import pesq
    from pystoi import stoi

    scaled = clean * (heard @ clean) / (clean @ clean)
    ratio = np.sum(scaled**2) / np.sum((heard - scaled) ** 2)
    return pesq(RATE, clean, heard, "wb"), stoi(clean, heard, RATE), 10 * np.log10(ratio)


def table(title, files, snr_db, systems):
    """Give each talker the next of the test noises."""
    rng, speech = np.random.default_rng(0), [Audio(file).start(SECONDS)[: SECONDS * RATE, 0] for file in files]
    mixed = [noisy(clean, snr_db, rng, noises()[n % len(noises())]) for n, clean in enumerate(speech)]
    heading(f"{title} at {snr_db} dB", "Denoiser", "PESQ", "STOI", "SI-SDR (dB)", "Times real time, on one core")
    found = {}
    for name, denoise in systems.items():
        denoise(mixed[0])
        start = time.process_time()
        heard = [denoise(each) for each in mixed]
        speed = SECONDS * len(mixed) / (time.process_time() - start)
        found[name] = np.array([*map(figures, speech, heard)])
        row(name, *found[name].mean(0).tolist(), "" if name == "None" else speed)
    if "GTCRN" in found:
        gaps = found["mask"] - found["GTCRN"]
        margins = 2 * gaps.std(0, ddof=1) / np.sqrt(len(gaps))
        row("mask less GTCRN", *(f"{a:+.3f} ± {b:.3f}" for a, b in zip(gaps.mean(0), margins, strict=True)), "")


def main():
    systems = {"None": np.copy, "autoencoder": autoencoder.denoise, "mask": mask.denoise}
    if "GTCRN" in os.environ:
        systems["GTCRN"] = gtcrn(Path(os.environ["GTCRN"]))
    else:
        print("\nGTCRN is left out; name a clone of it in $GTCRN.")
    unseen = sorted(REFERENCE.glob("ls*"))[1::2][:20]  # design choices were made on the others, in training noise
    readers = [min(folder.iterdir()) for folder in unseen]
    with threadpool_limits(1):
        for snr_db in (5, 0, 15):
            table("20 readers", readers, snr_db, systems)
        table("24 studio talkers", sorted((KIT / "speech/studio").glob("*.flac")), 5, systems)


if __name__ == "__main__":
    main()
