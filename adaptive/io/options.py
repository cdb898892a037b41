"""What a user can tell the readers."""

import codecs
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.tables.frames import as_text
from adaptive.io.tables.spelling import composed


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a vote file, where that is not plain. These are the flags of the same names."""

    task_column: str | None = None
    worker_column: str | None = None
    label_column: str | None = None
    missing: Collection[str] = ()
    question: str | None = None
    workflow: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        several = isinstance(self.missing, Collection) and not isinstance(self.missing, str)
        markers = self.missing if several else [self.missing]
        object.__setattr__(self, "missing", tuple(map(as_text, markers)))
        for name, value in vars(self).items():
            if name not in ("missing", "classes") and value is not None:
                object.__setattr__(self, name, str(value))
        object.__setattr__(self, "encoding", checked_encoding(self.encoding))

    @property
    def markers(self) -> frozenset[str]:
        """The labels that mean no answer, spelt as cells are."""
        return frozenset(composed(marker.strip()) for marker in self.missing)


def checked_encoding(name: str | None) -> str | None:
    """Python's own name for it."""
    if name is None:
        return None
    try:
        "a".encode(name)  # unlike a lookup, it refuses codecs that are not for text, such as zip
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {name!r} is not a known encoding. Give one such as cp1251 or shift_jis."
        ) from None
    return codecs.lookup(name).name


@dataclass(frozen=True, kw_only=True)
class _JobOptions(ReadOptions):
    classes: frozenset[str]


def with_classes(options: ReadOptions, classes: Iterable[Any]) -> ReadOptions:
    """For a job whose classes were named, so that the readers take none of them for a gap."""
    named = declared_classes(options).union(map(as_text, classes))
    return _JobOptions(**{**vars(options), "classes": named})


def declared_classes(options: ReadOptions) -> frozenset[str]:
    return options.classes if isinstance(options, _JobOptions) else frozenset()


def checked_options(given: ReadOptions | None) -> ReadOptions:
    if not isinstance(given, ReadOptions | None):
        raise InputError(f"reading must be a ReadOptions, not {repr(given)[:80]}.")
    return given or ReadOptions()
