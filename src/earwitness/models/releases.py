"""Finding the shipped model that a stored file was made with.

An index or a device model names the models it depends on by SHA-256. When a shipped model is replaced, the old file
moves to `shipped/superseded/<name>-<number>.model`, where its hash still finds it.
"""

from functools import cache
from pathlib import Path

from earwitness.base.errors import ModelError
from earwitness.base.files import sha256
from earwitness.models.file import SHIPPED, Model, load_model, shipped_model

FIRST_RELEASE = {
    "autoencoder": "5092b3cf7f33ac4301657800e4725d58779ff5650dc5540783ff8b4702ae4b6f",
    "channel": "114ca8b2d51b16218578fd343974c6541d1b11e093d44f7c767d28bdeab5db26",
    "compact": "803783dad7295b7a825c7d734b48d2fffe963fd19b6576cb3683e238cefe5b57",
    "dncnn": "185b7da36f4cb6c2d3b890a4f4420d6dde93066afaf7ab6cb7d6dd19e844501d",
    "ivector": "377c827b9e103e0c10845b2ae1ede2c3aaa4a9114321b7afb2b2d8567d6a74bc",
    "presence": "3eb4dfc87e50b4f92d8b07104921cf7344277bf608f47f39bdccc66c6dd70d49",
    "speech-spectra": "d125248f4a4d5db9df5977713368314eaef05c3db7331d8206d3a6a889629b3a",
}
"""What a stored file depends on if it does not say: the first release recorded few of these."""


@cache
def current_hash(name: str) -> str:
    """Return the SHA-256 of the shipped model that new work uses."""
    return sha256(SHIPPED / f"{name}.model")


@cache
def superseded(name: str) -> dict[str, Path]:
    """Return the earlier files of a shipped model, by SHA-256."""
    return {sha256(path): path for path in sorted(SHIPPED.glob(f"superseded/{name}-*.model"))}


@cache
def released_model(name: str, kind: str, digest: str) -> Model:
    """Read the shipped model, current or superseded, that has this SHA-256."""
    if digest == current_hash(name):
        return shipped_model(name, kind)
    if digest not in superseded(name):
        raise ModelError(f"needs a {name} model (SHA-256 {digest[:12]}) that this release lacks; upgrade earwitness")
    return load_model(superseded(name)[digest], kind)
