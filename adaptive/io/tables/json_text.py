"""From the text of a JSON or JSON Lines file to its values."""

import json
import re
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables.spelling import shown

# Comments are no JSON, but such a file is no table either. `[2024] pilot` is a table's title.
JSON_START = re.compile(rb'\s*(//.*+\s*+)*(\[\s*([]{"]|\[\s*["\d-]|-?\d+\s*,)|\{\s*["}])')
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")

Entry = dict[str, Any]
Numbered = list[tuple[int, Any]]


class Number(str):
    """A number with a point or an exponent, as it was written: `1.10` may be an id."""

    __slots__ = ()


def _object(pairs: list[tuple[str, Any]]) -> Entry:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        for key, value in pairs:
            if value is not entry[key] and value != entry[key]:
                raise ValueError(f"one object gives {shown(key)} two values")
    return entry


DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),
)


def documents(text: str, place: str) -> Numbered:
    """Each value that the text holds, with the line on which it starts."""
    found: Numbered = []
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = DECODER.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise _invalid(place, error.lineno, error.msg) from None
        except UnicodeEncodeError:
            raise _invalid(place, line, "a \\u escape is half of a character") from None
        except (ValueError, RecursionError) as error:
            raise _invalid(place, line, str(error)) from None
        found.append((line, value))
    return found


def _invalid(place: str, line: int, cause: str) -> InputError:
    return InputError(
        f"{place}, row {line}: is not valid JSON ({cause}). Use the file as it was exported."
    )


def plain(value: Any) -> Any:
    """With numbers as numbers, to be written out again."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(plain, value)]
    return float(value) if isinstance(value, Number) else value


def is_entries(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) for entry in value)
