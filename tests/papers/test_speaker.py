import csv

import numpy as np

from earwitness.simulate.noise import shaped_noise


def test_the_curves_show_that_ica_helps_at_low_snr(run, examples, wav, tmp_path, rng):
    for name in ("CAR-WINUPB-1", "CAR-WINDOWNB-2"):
        noise = shaped_noise(1 / np.arange(1, 99) ** 0.5, 48_000 * 5, rng)
        wav(f"noise/QUT-NOISE/{name}.wav", 0.1 * np.c_[noise, noise], 48_000)
    run(
        "reproduce",
        "speaker",
        "--speech",
        examples / "population",
        "--noise",
        tmp_path / "noise",
        "--out",
        tmp_path / "out",
    )
    rows = csv.DictReader((tmp_path / "out/eer.csv").read_text().splitlines())
    eer = {(row["noise"], row["system"], int(row["snr_db"])): float(row["eer_percent"]) for row in rows}
    assert len(eer) == 3 * 5
    assert max(eer["car", "MFCC + ICA", -10], eer["car", "earwitness (compact)", -10]) < eer["car", "MFCC", -10] / 2
    assert (tmp_path / "out/figure3-car.png").read_bytes().startswith(b"\x89PNG")
