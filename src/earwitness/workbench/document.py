"""Changing TOML in place, in whichever of its forms a person typed it."""

from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit
from tomlkit.items import Table


def entries_of(table: Any, key: str, *, in_line: bool = False) -> Any:
    """Return a list of entries, also where the file has none yet, or a lone one."""
    if key not in table:
        table[key] = tomlkit.array() if in_line else tomlkit.aot()
    elif not isinstance(table[key], list):
        lone = table.pop(key).unwrap()
        table[key] = tomlkit.array()
        table[key].append(lone)
    return table[key]


def name_of(entry: Any) -> str:
    """Return the name of an entry, which may be only that."""
    return str(entry if isinstance(entry, str) else entry["name"])


def inline(values: Mapping[str, Any]) -> Any:
    """Make a table that stands on one line."""
    (table := tomlkit.inline_table()).update(values)
    return table


def put(table: Any, key: str, value: object) -> None:
    """Set a key, or take it out where the value is empty."""
    if not value:
        table.pop(key, None)
    elif table.get(key) != value:
        table[key] = value


def update(table: Any, values: Mapping[str, Any], keys: Iterable[str]) -> None:
    """Make some keys as they are in `values`."""
    for key in keys:
        put(table, key, values.get(key))


def renamed(table: Any, old: str, new: str) -> None:
    """Rename a key, and keep the order."""
    keys = list(table)
    for key in keys[keys.index(old) :]:
        value = table.pop(key)
        if isinstance(value, Table):
            value.display_name = None  # or it would keep its old heading
        table[new if key == old else key] = value
