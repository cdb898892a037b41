"""The keywords with which a function says what its job asks."""

from dataclasses import replace
from typing import Any

from adaptive.io.options import ReadOptions, checked_options


def with_rubric(
    reading: ReadOptions | None, question: Any, ordered: bool, scale: Any
) -> ReadOptions:
    """Those that are given replace the same fields of `reading`."""
    given = {"question": question, "ordered": None if ordered is False else ordered, "scale": scale}
    return replace(checked_options(reading), **{k: v for k, v in given.items() if v is not None})
