"""How ids and labels are ordered, compared, shown in messages and kept from being formulas."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Value = TypeVar("Value")

_DIGITS = re.compile(r"[0-9]+")
# Three zeros are left out: 1.000 is a thousand in much of Europe.
_WHOLE = re.compile(r"(-?[0-9]+)[.,]00?")
_NUMBER = re.compile(r"([-+]?)([0-9]+)(?:[.,]([0-9]*))?")
_EXPONENT = re.compile(r"[-+]?[0-9](\.[0-9]+)?e[-+][0-9]{2}")
_AS_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")  # as text that was copied from a terminal has
_A_CHOICE = 30  # a message that lists so many is offering them
_LONGEST_NAME = 500
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}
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


def natural_key(text: str) -> tuple[str, str]:
    """A sort key that puts `t2` before `t10`, and never ties two different texts."""
    return _DIGITS.sub(_by_length, text.casefold()), text


def _by_length(run: re.Match[str]) -> str:
    # The NUL puts a number before any other character. int() would refuse very long runs.
    digits = run[0].lstrip("0")
    return "\0" + str(len(digits)).zfill(10) + digits


class _Composed(str):
    """Text that composing changed. It compares as composed, and remembers how it was written."""

    written: str

    def __str__(self) -> str:
        return self

    def strip(self, chars: str | None = None, /) -> str:
        return composed(self.written.strip(chars))


def composed(text: str) -> str:
    """`é` as one character, where macOS may store a letter and an accent. See `as_written`."""
    if isinstance(text, _Composed) or (normal := unicodedata.normalize("NFC", text)) == text:
        return text
    remembering = _Composed(normal)
    remembering.written = text
    return remembering


def as_written(value: Value) -> Value | str:
    """Undoes `composed`. Ids and labels are matched in that form, and go out in the user's own."""
    return value.written if isinstance(value, _Composed) else value


def chained(separator: str, parts: Iterable[str]) -> str:
    """As `str.join`, but the result remembers how its parts were written."""
    return composed(separator.join(map(as_written, parts)))


def whole(text: str) -> str:
    """`1` for `1.0`, as a data frame writes integers once their column has a gap."""
    match = text.endswith("0") and _WHOLE.fullmatch(text)
    return match[1] if match else text


def folded(text: str) -> str:
    """The text without differences of case, spacing or Unicode form."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_AS_TYPED)
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(text.casefold().split())


def loose(text: str) -> str:
    """Like `folded`, and also the same for every way to write one number."""
    text = folded(text)
    if _EXPONENT.fullmatch(text):
        text = f"{float(text):.12g}"
    match = _NUMBER.fullmatch(text)
    if not match:
        return text
    return f"{match[1].strip('+')}{match[2].lstrip('0')}.{(match[3] or '').rstrip('0')}"


def is_total(text: str) -> bool:
    """Whether the text heads a spreadsheet's row of totals, even if joined with empty inputs."""
    return text.casefold().rstrip(": |") in _TOTALS


def lookalikes(texts: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    """The groups of two or more texts that share a key."""
    first: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    for text in texts:
        known = first.setdefault(key(text), text)
        if known != text:
            groups.setdefault(known, [known]).append(text)
    return list(groups.values())


def shown(text: str, longest: int = 40) -> str:
    return repr(text if len(text) <= longest else text[: longest - 3] + "...")


def listed(texts: Sequence[str], limit: int = 5) -> str:
    """Long texts are cut, unless they would then look the same, or are to be chosen from."""
    some = texts[:limit]
    is_whole = limit >= _A_CHOICE or len(set(map(shown, some))) < len(set(some))
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(map(named if is_whole else shown, some)) + rest


def about(place: str, question: str, questions: int) -> str:
    """Where a fault lies, in a file that may have several questions."""
    return f"{place}, question {shown(question)}" if questions > 1 else place


def named(name: str) -> str:
    """A column's or a question's name in full, so that it can be typed."""
    return shown(name, _LONGEST_NAME)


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
