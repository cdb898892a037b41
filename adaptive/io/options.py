"""What a user can tell the readers."""

import codecs
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_CLASSES
from adaptive.io.tables.frames import as_text
from adaptive.io.tables.spelling import composed

LAYOUTS = ("long", "wide", "by_worker", "lists", "counts", "anonymous")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a vote file, where that is not plain. These are the flags of the same names."""

    task_column: str | None = None  # or several, as in "prompt,model"
    worker_column: str | None = None
    label_column: str | None = None
    layout: str | None = None
    missing: Collection[str] = ()
    question: str | Sequence[str] | None = None
    ordered: bool = False
    scale: Sequence[Any] | Mapping[str, Sequence[Any]] | None = None
    tags: bool = False
    latest: bool = False
    workflow: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        several = isinstance(self.missing, Collection) and not isinstance(self.missing, str)
        markers = self.missing if several else [self.missing]
        object.__setattr__(self, "missing", tuple(map(as_text, markers)))
        for name, value in vars(self).items():
            if name == "task_column" and isinstance(value, list):
                value = ",".join(map(str, value))
            if name.endswith(("_column", "workflow", "encoding")) and value is not None:
                object.__setattr__(self, name, str(value))
            elif name in ("ordered", "tags", "latest") and value not in (True, False):
                raise InputError(f"{name} must be True or False, not {repr(value)[:80]}.")
        if self.layout not in (None, *LAYOUTS):
            raise InputError(
                f"--layout must be one of {', '.join(LAYOUTS)}, not {repr(self.layout)[:80]}."
            )
        names = self.questions
        object.__setattr__(self, "question", names[0] if len(names) == 1 else names or None)
        object.__setattr__(self, "scale", (*self.scales.items(),) or None)  # so that it hashes
        object.__setattr__(self, "encoding", checked_encoding(self.encoding))

    @property
    def id_columns(self) -> tuple[str, ...]:
        """The columns that name a task together, if there are several."""
        names = (self.task_column or "").split(",")
        return (*map(str.strip, names),) if len(names) > 1 else ()

    @property
    def questions(self) -> tuple[str, ...]:
        """The questions that were chosen. With none, all are read."""
        given: Any = () if self.question is None else self.question
        several = isinstance(given, Iterable) and not isinstance(given, str)
        return (*dict.fromkeys(filter(None, map(str, given if several else [given]))),)

    @property
    def scales(self) -> dict[str, tuple[str, ...]]:
        """The classes in order, by question. Those under "" are for any question."""
        given: Any = self.scale
        if given is None or (isinstance(given, Collection) and not len(given)):
            return {}
        if isinstance(given, tuple | list) and isinstance(given[0], tuple | list):
            given = {pair[0]: pair[-1] for pair in given}
        by_question = given if isinstance(given, Mapping) else {"": given}
        return {str(name): _checked_scale(steps) for name, steps in by_question.items()}

    @property
    def markers(self) -> frozenset[str]:
        """The labels that mean no answer, spelt as cells are."""
        return frozenset(composed(marker.strip()) for marker in self.missing)


def _checked_scale(given: Any) -> tuple[str, ...]:
    listing = given.split(",") if isinstance(given, str) else given
    steps = [as_text(step).strip() for step in listing] if isinstance(listing, Iterable) else []
    if len(steps) < 2 or not all(steps) or len({*steps}) < len(steps):
        raise InputError(
            "--scale must list two or more classes in order, each once, as in --scale "
            f"poor,fair,good. It has {repr(given)[:80]}."
        )
    if len(steps) > MAX_CLASSES:
        raise InputError(f"--scale has {len(steps):,} classes. The most is {MAX_CLASSES:,}.")
    return (*steps,)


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
