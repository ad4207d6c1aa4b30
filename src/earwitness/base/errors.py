"""The errors that earwitness raises on purpose. Each message is one line, fit to show a user."""


class EarwitnessError(Exception):
    """The root of every refusal and failure."""


class AudioError(EarwitnessError):
    """A recording cannot be read, or cannot support a result. The message is `name: cause`."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


class AccessError(AudioError):
    """A recording could not be reached or worked on just now. This says nothing of its content."""


class ModelError(EarwitnessError):
    """A model or an index is missing, damaged, of another kind or from a later release."""


class UsageError(EarwitnessError):
    """An option has a value that means nothing. The command line exits with status 2."""


class Cancelled(EarwitnessError):
    """The job was cancelled. Code that goes on after a failure must let this one through."""
