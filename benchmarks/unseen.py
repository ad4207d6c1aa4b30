"""Kinds of distortion that no network, detector or calibration has met.

No design choice was made on the `BLIND` ones. Safeguards and simulated kinds were written with the `STUDIED` in view.
"""

import numpy as np
from harness import heading, row
from material import sessions, sexes
from scipy.signal import istft, lfilter, stft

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


def from_mel_bands(x, rng):
    """Keep only 32 smoothed band levels, and find a phase by the method of Griffin and Lim, as cheap vocoders do."""
    sizes, edges = np.abs(stft(x, nperseg=512, noverlap=384)[2]), np.unique(np.geomspace(2, 256, 40).astype(int))
    levels = np.array([band.mean(0) for band in np.split(sizes, edges)])
    sizes = levels[np.searchsorted(edges, np.arange(257), "right")]
    phases = rng.uniform(0, 2 * np.pi, sizes.shape)
    for _ in range(4):
        x = istft(sizes * np.exp(1j * phases), noverlap=384)[1]
        phases = np.angle(stft(x, nperseg=512, noverlap=384)[2])
    return x


def other_formants(spectra, _):
    logs = np.log(np.abs(spectra) + 1e-9)
    envelope = np.fft.rfft(
        np.fft.irfft(logs, axis=0) * (np.abs(np.fft.fftfreq(512, 1 / 512)) < 28)[:, None], axis=0
    ).real
    return spectra * np.exp(envelope[(np.arange(257) / 1.12).astype(int)] - envelope)


def under(other, snr_db):
    return lambda x, rng: x + noise_at_snr(x, other(np.arange(len(x)) / RATE + rng.uniform(0, 9), rng), snr_db)


def siren(time_s, _):
    phase = 2 * np.pi * 900 * time_s + 500 * np.sin(2 * np.pi * 0.7 * time_s)
    return np.sin(phase) + 0.5 * np.sin(2 * phase) + 0.3 * np.sin(3 * phase)


BLIND = {
    "Reversed in pieces of 40 ms": lambda x, _: x[: len(x) // 640 * 640].reshape(-1, 640)[:, ::-1].ravel(),
    "Rebuilt from band levels": from_mel_bands,
    "Half of each wave lost": lambda x, _: np.maximum(x, 0),
    "A limited slew rate": lambda x, _: lfilter([1], [1, -0.95], np.diff(at_peak(x)).clip(-0.01, 0.01)),
    "Down a pipe": lambda x, _: lfilter([1], np.r_[1, np.zeros(92), 0.9], x),
    "Formants raised by 12%": spectral(other_formants),
    "A siren at 3 dB": under(siren, 3),
}
STUDIED = {
    "A scrambler that inverts the band": lambda x, _: band_limit(
        band_limit(x, 250, 3_200) * np.cos(2 * np.pi * 3_450 / RATE * np.arange(len(x))), 250, 3_200
    ),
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
    engines = [each.name for each in earwitness.list_models() if each.sha256]
    columns = "Strangers above 10 (%)", "Above 100 (%)", "One side: true speakers below 1/10 (%)", "Cllr"
    for title, kinds in (("Blind", BLIND), ("Studied", STUDIED)):
        heading(f"{title} kinds of distortion", "Kind", "Engine", *columns)
        for name, distort in kinds.items():
            sides = [[earwitness.Recording(at_peak(distort(x, rng), 0.7), RATE) for x in both] for both in speech]
            trials = [(sides[a][0], sides[b][1]) for a, b in pairs]
            trials += [(a, b[1]) for a, b in zip(plain, sides, strict=True)]
            for engine in engines:
                found = np.array([trial.log10_lr or 0 for trial in earwitness.score(trials, engine=engine).trials])
                alike, one_side = np.split(found, [len(pairs)])
                shares = np.mean(alike[~same] > 1), np.mean(alike[~same] > 2), np.mean(one_side < -1)
                row(name, engine, *(round(100 * share, 1) for share in shares), round(cllr(alike, same), 2))


if __name__ == "__main__":
    main()
