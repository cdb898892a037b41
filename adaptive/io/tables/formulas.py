"""Cells that a spreadsheet would run get an apostrophe in front, and lose it when they are read.

A cell that already looks escaped gets one more, so that every text comes back exactly.
"""

import re

_FORMULA = r"""
    \s* (?:
        = \s* \S
        | [+-] (?! (?: \d[\d.,]* | [.,]\d+ ) (?: e[+-]?\d+ )? %? \s* \Z ) .* \w  # but no number
        | @ .* [(|]  # a function or a command, but no user's handle
    )
"""
_FLAGS = re.VERBOSE | re.DOTALL | re.IGNORECASE
_NEEDS_ESCAPE = re.compile(f"'* {_FORMULA}", _FLAGS)
_ESCAPED = re.compile(f"'+ {_FORMULA}", _FLAGS)
_MAY_BE_ESCAPED = re.compile(rb"'\s*[=+@\x1c-\x1f\x80-\xff-]")  # as not all spaces are ASCII


def escaped(text: str) -> str:
    """For CSV or TSV. `=1+1` and `-A1` are escaped, but not `-1`, `+`, `@ann` or `'tis`."""
    return f"'{text}" if _NEEDS_ESCAPE.match(text) else text


def escaped_in_workbook(text: str) -> str:
    """A workbook marks its cells as text, so only one that looks escaped needs it."""
    return f"'{text}" if _ESCAPED.match(text) else text


def unescaped(text: str) -> str:
    """Undoes both."""
    return text[1:] if _ESCAPED.match(text) else text


def may_have_escapes(utf8: bytes) -> bool:
    """False for most files, whose cells then need no look one by one."""
    return _MAY_BE_ESCAPED.search(utf8) is not None
