"""The event log: structlog, wrapped for one run, writing one JSON object per line."""

from collections.abc import Callable, MutableMapping
from types import SimpleNamespace
from typing import Any, Protocol

import orjson
import structlog

FORMAT = 1

Event = MutableMapping[str, Any]
_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE


class Sink(Protocol):
    def write(self, line: bytes, /) -> object: ...


def _drop(event: str, **fields: Any) -> None:
    pass


class EventLog:
    """`write(event, time=..., **fields)` adds a line.

    `annotate` lets a driver add what only it knows, such as the truth, on the way to the file,
    and `header` holds its fields for the first line.
    Callers skip the lines about single votes and tasks unless `detailed` is set.
    """

    def __init__(
        self,
        file: Sink | None,
        *,
        detailed: bool = True,
        annotate: Callable[[Event], None] | None = None,
        header: dict[str, Any] | None = None,
    ) -> None:
        self.detailed = self.enabled = False
        self.header = header or {}
        self.write: Callable[..., None] = _drop
        if file is not None:
            self.send_to(file, detailed=detailed, annotate=annotate)

    def send_to(
        self, file: Sink, *, detailed: bool = True, annotate: Callable[[Event], None] | None = None
    ) -> None:
        self.detailed, self.enabled = detailed, True

        def render(logger: object, method: str, event: Event) -> bytes:
            if annotate:
                annotate(event)
            return orjson.dumps(event, option=_OPTIONS)

        logger = structlog.wrap_logger(
            SimpleNamespace(msg=file.write),
            processors=[render],
            wrapper_class=structlog.BoundLogger,
            context_class=dict,
        )
        self.write = logger.bind(event="", time=0.0).msg  # binding puts these two keys first
