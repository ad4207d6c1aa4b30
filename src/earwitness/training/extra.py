"""The check that comes before any import of torch."""

from importlib.util import find_spec

from earwitness.base.errors import EarwitnessError


def require_train_extra() -> None:
    """Refuse to train a network where torch or onnx is not installed."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise EarwitnessError("training a network needs the train extra: pip install '.[train]'")
