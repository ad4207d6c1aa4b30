"""The `reproduce microphone` command."""

from dataclasses import astuple, fields
from pathlib import Path
from typing import Annotated

import typer

from earwitness.cli.output import Json, say, say_json, say_table


def microphone(
    out: Annotated[Path, typer.Option(help="Folder for the tables and figures.")],
    corpus: Annotated[Path | None, typer.Option(help="A folder of <device>/<speaker>, as MOBIPHONE is.")] = None,
    speech: Annotated[Path | None, typer.Option(help="To simulate a corpus: a file of speech for each talker.")] = None,
    microphones: Annotated[Path | None, typer.Option(help="To simulate a corpus: impulse responses.")] = None,
    dncnn: Annotated[Path | None, typer.Option(help="A DnCNN model, in place of the shipped one.")] = None,
    retrain: Annotated[
        float | None, typer.Option(help="Minutes to train DnCNN on the corpus, as the paper does.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the added noise.")] = 0,
    as_json: Json = False,
) -> None:
    """Reproduce Tables 1 to 3 and Figures 2 and 3 of Cuccovillo et al., with the default method beside them."""
    from earwitness.papers.microphone import reproduce_microphone

    found = reproduce_microphone(
        out, corpus=corpus, speech=speech, microphones=microphones, dncnn=dncnn, retrain_minutes=retrain, seed=seed
    )
    if as_json:
        say_json(found)
        return
    say(f"{found.devices} {'simulated ' * found.simulated}devices, {found.test_segments} test segments.")
    for title, table in (
        ("Table 1: denoisers at 25 dB", found.table1),
        ("Table 2: without denoising", found.table2),
        ("Table 3: with DnCNN, and the default method", found.table3),
    ):
        say("", title)
        say_table([column.name for column in fields(table[0])], [astuple(row) for row in table])
