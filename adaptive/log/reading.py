"""Streams one event log through handlers, and names the line that cannot be read."""

import struct
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import orjson

from adaptive.data.errors import InputError
from adaptive.log.upgrades import OLD_EVENTS
from adaptive.log.writing import CALL, FORMAT, Event

Handlers = Mapping[str, Callable[[Event], None]]

LOG_NAME = "events.jsonl"

_CALL_START = f'{{"event":"{CALL}"'.encode()
_REPAIR = "Restore the log from a copy, or repeat the run."


def find_logs(folder: Path) -> list[Path]:
    """Hidden folders are passed over. They hold results that are being made, or removed."""
    return [
        path
        for path in sorted(folder.rglob(LOG_NAME))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def scan(path: Path, handlers: Handlers) -> bool:
    """Pass each event to the handler of its name. Return whether the log's end was cut off."""
    return scan_to_cut(path, handlers) is not None


def scan_to_cut(path: Path, handlers: Handlers) -> int | None:
    """`scan`, giving the place in bytes of a last line or call that is not whole, and is unread."""
    try:
        with path.open("rb", buffering=1 << 20) as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    event = orjson.loads(line)
                    name = event["event"]
                    if number == 1 or name == "run_started":
                        _check_start(event, path, number)
                    if handler := handlers.get(name):
                        handler(event)
                    elif (old := OLD_EVENTS.get(name)) and (handler := handlers.get(old[0])):
                        handler(old[1](event))
                    elif name == CALL and not _follow(lines, event["lines"], path, number):
                        return lines.tell() - len(line)
                except InputError:
                    raise
                except orjson.JSONDecodeError:
                    if not line.endswith(b"\n"):
                        return lines.tell() - len(line)
                    if line.strip() or number == 1:
                        raise _damaged(path, number, "it is not valid JSON") from None
                except KeyError as error:
                    raise _damaged(path, number, f"the field {error} is missing") from None
                except (TypeError, ValueError, AttributeError, OverflowError, struct.error):
                    raise _damaged(path, number, "a value has the wrong type") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return None


def _follow(lines: BinaryIO, count: int, path: Path, number: int) -> bool:
    """Look ahead: are all the lines of this call there?"""
    start, found, line = lines.tell(), 0, b""
    for line in islice(lines, count):
        if line.startswith(_CALL_START):
            raise _damaged(path, number, f"it is not followed by its {count:,} lines")
        found += 1
    lines.seek(start)
    if found == count and not line.endswith(b"\n"):
        try:
            orjson.loads(line)
        except orjson.JSONDecodeError:
            return False
    return found == count


def _check_start(event: Event, path: Path, number: int) -> None:
    if number > 1:
        raise _damaged(path, number, "a second run starts here")
    if event["event"] != "run_started":
        raise _damaged(path, number, "a log must begin with run_started")
    if event["format"] > FORMAT:
        raise InputError(
            f"{path}, line 1: the log has format {event['format']}, and this version reads "
            f"formats up to {FORMAT}. Upgrade adaptive-crowd."
        )


def _damaged(path: Path, number: int, why: str) -> InputError:
    return InputError(f"{path}, line {number} is damaged: {why}. {_REPAIR}")
