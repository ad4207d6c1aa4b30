"""Reading the tables of a case file key by key, so that a mistake is named and a misspelt key is never dropped."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from earwitness.base.errors import EarwitnessError, UsageError

KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false", list: "a list"}


class Entries:
    """One table, at a `place` that messages name. Any key but the `allowed` is refused; None allows all."""

    def __init__(self, values: object, place: str, allowed: str | None) -> None:
        self.place = place
        if not isinstance(values, Mapping):
            raise self.error("must be a table of keys and values")
        self.values: Mapping[str, Any] = values
        if allowed is not None and (strange := [key for key in values if key not in allowed.split()]):
            near = get_close_matches(strange[0].casefold(), allowed.split(), 1)
            advice = f"did you mean '{near[0]}'?" if near else f"the keys here are {', '.join(allowed.split())}"
            raise self.error(f"has the unknown key '{strange[0]}'; {advice}")

    def error(self, cause: str) -> EarwitnessError:
        """Return the refusal for a mistake in this table."""
        return EarwitnessError(f"{self.place}: {cause}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this table in what a block refuses."""
        try:
            yield
        except UsageError as error:
            raise self.error(str(error)) from error

    def get(self, key: str, kind: type) -> Any:
        """Return a value of some kind, or None."""
        value = self.values.get(key)
        if value is not None and type(value) is not kind and (kind, type(value)) != (float, int):
            raise self.error(f"{key} must be {KINDS[kind]}")
        return value

    def text(self, key: str, *, needed: bool = False) -> str:
        """Return some text, which is empty where it is absent. A whole number, such as a case's, counts as text."""
        value = str(self.values[key]) if type(self.values.get(key)) is int else self.get(key, str) or ""
        if needed and not value.strip():
            raise self.error(f"needs the key {key}")
        return value

    def table(self, key: str, allowed: str | None) -> "Entries":
        """Return a table within this one, which is empty where it is absent."""
        return Entries(self.values.get(key, {}), f"{self.place}, {key}", allowed)

    def tables(self, key: str, allowed: str, *, short: str) -> list["Entries"]:
        """Return a list of tables, or a lone one as a list. Plain text stands for a table of the key `short` alone."""
        given = self.values.get(key, [])
        listed = [
            {short: each} if isinstance(each, str) else each for each in (given if type(given) is list else [given])
        ]
        return [Entries(each, f"{self.place}, {key} {number}", allowed) for number, each in enumerate(listed, 1)]
