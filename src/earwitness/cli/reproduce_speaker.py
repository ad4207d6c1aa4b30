"""The `reproduce speaker` command."""

from pathlib import Path
from typing import Annotated

import typer

from earwitness.cli.output import say, say_table


def speaker(
    speech: Annotated[Path, typer.Option(help="Test speakers, as <speaker>/<session>.")],
    noise: Annotated[Path, typer.Option(help="A file or a folder for each kind of noise, or QUT-NOISE.")],
    out: Annotated[Path, typer.Option(help="The folder for the CSV and the figures.")],
    train: Annotated[
        Path | None, typer.Option(help="Train the paper's system on this corpus, for each front end.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the choice of noise.")] = 0,
) -> None:
    """Draw Figures 2 to 4 of Al-Ali et al.: EER from -10 to 10 dB, with and without ICA."""
    from earwitness.papers.speaker import SNRS_DB, reproduce_speaker

    result = reproduce_speaker(speech, noise, out, train=train, seed=seed)
    curves: dict[tuple[str, str], list[float]] = {}
    for point in result.points:
        curves.setdefault((point.noise, point.system), []).append(point.eer_percent)
    say_table(
        ("noise", "EER (%) of", *(f"{snr_db} dB" for snr_db in SNRS_DB)),
        [(*key, *eers) for key, eers in curves.items()],
    )
    say(f"Wrote {', '.join(map(str, result.files))}.", err=True)
