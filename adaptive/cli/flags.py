"""What Typer lacks: flags that arrive as one object, and a word about a flag given twice."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand

from adaptive.cli.terminal import warn

# To drop one of these files would change the labels.
_INPUTS = {"--known", "--truth", "--checked", "--features", "--prelabels", "--skills", "--classes"}


@dataclass(frozen=True)
class Group:
    """Marks an argument as made by `make`, whose own parameters are the flags."""

    make: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The same command, with each grouped argument spread into its flags."""
    flags: list[inspect.Parameter] = []
    groups: dict[str, Callable[..., Any]] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        match getattr(parameter.annotation, "__metadata__", ()):
            case [Group(make)]:
                groups[name] = make
                flags += inspect.signature(make).parameters.values()
            case _:
                flags.append(parameter)

    @functools.wraps(command)
    def grouped(**given: Any) -> None:
        for name, make in groups.items():
            given[name] = make(**{f: given.pop(f) for f in inspect.signature(make).parameters})
        command(**given)

    flags = [flag.replace(kind=flag.KEYWORD_ONLY) for flag in flags]
    grouped.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    grouped.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return grouped


class Command(TyperCommand):
    """A command that refuses a second input file, and warns of any other repeated flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter[Any](order).items():
            if times == 1 or flag.multiple or flag.is_flag:
                continue
            twice = f"{flag.opts[0]} was given {times} times"
            if flag.opts[0] in _INPUTS:
                raise BadParameter(f"{twice}, and takes one file. Join them into one.", ctx)
            warn([f"{twice}, and only the last counts: {values[flag.name]}"])
        return super().parse_args(ctx, args)
