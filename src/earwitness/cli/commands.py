"""How every command parses its words."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperOption

from earwitness.base.errors import UsageError
from earwitness.cli.help import write_help

Function = TypeVar("Function", bound=Callable[..., Any])


class Command(TyperCommand):
    """Refuses an option that takes one value and is given twice, where Typer would keep the last in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for option, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                raise UsageError(f"{option.opts[0]} takes one value, and was given {count} times")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = (re.sub(r"(?<=\.\.\.)\}?\.\.\.|[{}]", "", piece) for piece in super().collect_usage_pieces(ctx))
        return [piece.upper() if piece.islower() else piece for piece in pieces]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        write_help(self.get_params(ctx), ctx, formatter)


class SeveralFiles(Command):
    """Lets `--known A B` stand for `--known A --known B`, and the same for `--questioned`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for word in args:
            follows = len(spelt) > 1 and spelt[-2] in ("--known", "--questioned")
            spelt += [spelt[-2], word] if follows and not word.startswith("-") else [word]
        return super().parse_args(ctx, spelt)


class App(typer.Typer):
    """A group whose commands are all of the class `Command`."""

    def command(
        self, name: str | None = None, *, cls: type[TyperCommand] | None = None, **settings: Any
    ) -> Callable[[Function], Function]:
        return super().command(name, cls=cls or Command, **settings)
