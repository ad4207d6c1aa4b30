"""Kinds of distortion that no network, detector or calibration has met, and that no design choice was made on."""

import numpy as np
from harness import heading, row
from material import sessions, sexes
from scipy.signal import istft, stft

import earwitness
from earwitness.audio.recording import RATE
from earwitness.enhance import autoencoder
from earwitness.evidence.metrics import cllr
from earwitness.simulate.filters import at_peak, band_limit, coloured, through_ffmpeg
from earwitness.simulate.noise import noise_at_snr, synthetic_noise


def spectral(change, size=512, hop=128):
    def apply(x, rng):
        return istft(change(stft(x, nperseg=size, noverlap=size - hop)[2], rng), noverlap=size - hop)[1]

    return apply


def noise_bands(spectra, rng):
    bands = np.split(np.abs(spectra) ** 2, np.unique(np.geomspace(3, 250, 16).astype(int)))
    levels = np.vstack([np.broadcast_to(band.mean(0), band.shape) for band in bands])
    return np.sqrt(levels) * np.exp(2j * np.pi * rng.random(spectra.shape))


def stutter(x, rng):
    pieces = x[: len(x) // 1_000 * 1_000].reshape(-1, 1_000)
    return pieces.repeat(rng.choice(3, len(pieces), p=[0.15, 0.65, 0.2]), 0).ravel()


KINDS = {
    "A neural denoiser on noise at 3 dB": lambda x, rng: autoencoder.denoise(
        x + noise_at_snr(x, synthetic_noise(len(x), rng), 3)
    ),
    "Samples that wrap around": lambda x, _: (3 * at_peak(x) + 1) % 2 - 1,
    "One bit": lambda x, _: np.sign(x),
    "A robot of zero phase": spectral(lambda spectra, _: np.abs(spectra) * (-1) ** np.arange(257)[:, None], hop=160),
    "The 12 strongest bins": spectral(lambda s, _: s * (np.abs(s) >= np.sort(np.abs(s), 0)[-12])),
    "A 16-band noise vocoder": spectral(noise_bands),
    "Nothing from 0.8 to 3 kHz": lambda x, _: coloured(x, 1.0 * (np.abs(np.linspace(0, 8, 257) - 1.9) > 1.1)),
    "Under water": lambda x, _: through_ffmpeg(
        band_limit(x, 0, 1_200), "vibrato=f=4:d=0.6", "aecho=0.8:0.9:40|70:0.5|0.4"
    ),
    "A harsh exciter": lambda x, _: through_ffmpeg(x, "aexciter=amount=20:drive=10:freq=2000", "crystalizer=i=8"),
    "A stuttering stream": stutter,
}


def main():
    speakers = sorted({path.parent for path in sessions()})
    speech = [[x[: 15 * RATE] for path, x in sessions().items() if path.parent == each][:2] for each in speakers]
    pairs = [
        (a, b)
        for a, b in np.ndindex(len(speakers), len(speakers))
        if sexes()[speakers[a].name] == sexes()[speakers[b].name]
    ]
    same, rng = np.equal(*np.transpose(pairs)), np.random.default_rng(0)
    plain = [earwitness.Recording(first, RATE) for first, _ in speech]
    made = {
        name: [[earwitness.Recording(at_peak(f(x, rng), 0.7), RATE) for x in both] for both in speech]
        for name, f in KINDS.items()
    }
    for engine in (each.name for each in earwitness.list_models() if each.sha256):
        columns = "Strangers above 10 (%)", "Above 100 (%)", "One side: true speakers below 1/10 (%)", "Cllr"
        heading(f"Unseen distortion, `{engine}`", "Kind", *columns)
        for name, sides in made.items():
            trials = [(sides[a][0], sides[b][1]) for a, b in pairs] + [
                (a, b[1]) for a, b in zip(plain, sides, strict=True)
            ]
            found = np.array([trial.log10_lr or 0 for trial in earwitness.score(trials, engine=engine).trials])
            alike, one_side = np.split(found, [len(pairs)])
            shares = np.mean(alike[~same] > 1), np.mean(alike[~same] > 2), np.mean(one_side < -1)
            row(name, *(round(100 * share, 1) for share in shares), round(cllr(alike, same), 2))


if __name__ == "__main__":
    main()
