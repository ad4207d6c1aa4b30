"""The library's warnings, which would otherwise reach only a terminal that nobody is looking at."""

import logging
from collections.abc import Callable

MOST_KEPT = 20


class Notes(logging.Handler):
    """Keeps each of the latest warnings once."""

    def __init__(self, changed: Callable[[], None]) -> None:
        super().__init__(logging.WARNING)
        self._changed, self.texts = changed, list[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self.texts:
            self.texts = [*self.texts, text][-MOST_KEPT:]
            self._changed()
