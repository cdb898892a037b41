"""The `[questions]` of a scenario: what is asked of each task, and how the truth falls."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from adaptive.data.limits import MAX_CLASSES
from adaptive.data.question import TAG_CLASSES, QuestionSpec
from adaptive.data.settings import Probability, settings
from adaptive.supplies.marketplace.spread import check_shares

_USUAL_TAG_SHARE = 0.2
_LARGEST = 1e9


def as_names(names: Any) -> Any:
    """A scale is mostly written as numbers."""
    if not isinstance(names, list | tuple):
        return names
    if any(type(name) in (int, float) and not abs(name) <= _LARGEST for name in names):
        raise ValueError(f"a number must lie within ±{_LARGEST:,.0f}.")
    return [str(name) if type(name) in (int, float) else name for name in names]


def _class_names(value: Any) -> Any:
    if type(value) is int:
        if not 2 <= value <= MAX_CLASSES:
            raise ValueError(f"there must be 2 to {MAX_CLASSES} classes, not {value}.")
        return [str(number) for number in range(value)]
    if isinstance(value, list | tuple):
        return [str(name) if type(name) is int else name for name in value]
    raise ValueError(f"give a number of classes or a list of names, not {value!r}.")


_Names = Annotated[tuple[str, ...], Field(min_length=2, max_length=MAX_CLASSES)]
Classes = Annotated[_Names, BeforeValidator(_class_names)]


def check_names(names: tuple[str, ...], of: str) -> None:
    if len(set(names)) < len(names) or "" in names:
        raise ValueError(f"each of the {of} needs a name of its own.")


def _values(scale: tuple[str, ...]) -> tuple[float, ...]:
    """Numbers are worth themselves, and words 1, 2, 3 and so on."""
    try:
        values = tuple(map(float, scale))
    except ValueError:
        return tuple(map(float, range(1, len(scale) + 1)))
    if not all(low < high for low, high in pairwise((-_LARGEST - 1, *values, _LARGEST + 1))):
        raise ValueError("the numbers of a scale must be finite, and rise. List the lowest first.")
    return values


@settings
class QuestionSettings:
    classes: Classes | None = None
    scale: Annotated[_Names, BeforeValidator(as_names)] | None = None
    tags: Annotated[tuple[str, ...], Field(min_length=1), BeforeValidator(as_names)] | None = None
    shares: tuple[Probability, ...] | None = None
    related: Annotated[float, Field(strict=True, ge=-1, le=1)] = 0.0

    def __post_init__(self) -> None:
        given = [names for names in (self.classes, self.scale, self.tags) if names]
        if len(given) != 1:
            raise ValueError("give one of classes, scale and tags, such as scale = [1, 2, 3].")
        check_names(
            given[0], "tags" if self.tags else "steps of a scale" if self.scale else "classes"
        )
        if self.scale:
            _values(self.scale)
        if not self.tags:
            check_shares(self.shares, len(given[0]), "classes")
        elif self.shares is not None and len(self.shares) != len(self.tags):
            raise ValueError(f"there are {len(self.shares)} shares for {len(self.tags)} tags.")


class Asked(NamedTuple):
    spec: QuestionSpec
    shares: tuple[float, ...] | None
    related: float = 0.0


def asked_in(questions: Mapping[str, QuestionSettings]) -> list[Asked]:
    """Each tag is a question of its own."""
    uses = Counter(name for key, own in questions.items() for name in (key, *(own.tags or ())))
    asked = []
    for name, own in questions.items():
        if not own.tags:
            values = _values(own.scale) if own.scale else None
            spec = QuestionSpec(own.scale or own.classes or (), name, values)
            asked.append(Asked(spec, own.shares, own.related))
            continue
        shares = own.shares or [_USUAL_TAG_SHARE] * len(own.tags)
        for tag, share in zip(own.tags, shares, strict=True):
            spec = QuestionSpec(TAG_CLASSES, f"{name}: {tag}" if uses[tag] > 1 else tag, None, name)
            asked.append(Asked(spec, (1 - share, share), own.related))
    return asked


def own_keys(tables: Mapping[str, Mapping[str, Any]], spec: QuestionSpec) -> list[str]:
    """Those of a pool's `questions` that bear on this one: its group's, and then its own."""
    return [name for name in (spec.tag_of, spec.name) if name and name in tables]
