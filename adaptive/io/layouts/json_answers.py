"""Answers that are JSON values, such as `["cat"]` or `{"choices": ["cat"]}`."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from adaptive.io.layouts.common import as_text, one_label
from adaptive.io.tables.json_rows import DECODER, Number
from adaptive.io.tables.spelling import chained

PATH = " > "  # between the steps of a choice in a tree
_HOLDERS = ("choices", "rating", "taxonomy", "label", "labels", "choice", "answer")
_PLACES = {"x", "left", "points", "start", "startOffset", "ranges", "rle", "sequence"}


def parsed(text: str) -> Any:
    """The list or object that a cell holds, or else its text."""
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(text)
    return text


def is_region(value: Any) -> bool:
    return isinstance(value, dict) and not _PLACES.isdisjoint(value)


def labels_in(value: Any, depth: int = 0) -> list[str] | None:
    """None if the value is no choice among classes, as with a box or a whole form."""
    if depth > 8 or is_region(value):
        return None
    if isinstance(value, list):
        parts = [labels_in(part, depth + 1) for part in value]
        return None if None in parts else [label for part in parts for label in part or ()]
    if not isinstance(value, dict):
        return [as_text(value)]
    if len(value) > 1 and all(isinstance(ticked, bool) for ticked in value.values()):
        return [as_text(option) for option, ticked in value.items() if ticked]
    keys = [key for key in _HOLDERS if key in value] or [*value]
    if len(keys) != 1:
        return None if keys else []
    inner = value[keys[0]]
    if keys == ["taxonomy"] and isinstance(inner, list):
        return [*map(as_path, inner)]
    if inner is True and keys[0] not in _HOLDERS:
        return None  # a ticked option's name, or a question's yes
    return labels_in(inner, depth + 1)


def as_path(choice: Any) -> str:
    return chained(PATH, map(as_text, choice if isinstance(choice, list) else [choice]))


@lru_cache(maxsize=2**12)
def unwrapped(text: str) -> tuple[str, str]:
    """The label in a cell, and the reason to drop the record if it has several."""
    value = parsed(text)
    # `[0, 10]` may well be a class of its own.
    is_range = isinstance(value, list) and [type(v) in (int, Number) for v in value] == [True] * 2
    labels = None if is_range else labels_in(value)
    return (text, "") if labels is None else one_label(labels)
