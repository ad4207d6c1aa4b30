"""The one guard that lets a batch go on past a file, whatever goes wrong with it."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from earwitness.base.errors import AccessError, AudioError, EarwitnessError
from earwitness.base.progress import log

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

LONGEST_DETAIL = 200  # characters


def guarded(
    name: str, task: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result | AudioError:
    """Return the task's result, or the problem of the file `name`.

    An unforeseen exception says nothing of the content, so it becomes an `AccessError`, which no index stores.
    Errors that are not the file's, such as a cancel, wrong usage or a damaged model, pass through.
    """
    try:
        return task(*args, **kwargs)
    except AudioError as error:
        return detached(error)
    except EarwitnessError:
        raise
    except Exception as error:
        log.debug("%r failed", name, exc_info=True)
        detail = " ".join(f"{type(error).__name__}: {error}".split())[:LONGEST_DETAIL].rstrip(":")
        return AccessError(name, f"could not be analysed, through an unexpected error ({detail})")


def detached(error: AudioError) -> AudioError:
    """Copy a refusal without its traceback, which holds the audio and its decoder."""
    return type(error)(error.name, error.cause)


def or_raise(result: Result | AudioError) -> Result:
    """Return what `guarded` returned, and raise it if it is a problem."""
    if isinstance(result, AudioError):
        raise result
    return result
