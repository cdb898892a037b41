"""Which questions are ordered, and what their classes stand for. Order is only ever declared."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count

from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.columns import header_key
from adaptive.io.tables.lookalikes import resemblance
from adaptive.io.tables.numbers import number
from adaptive.io.tables.spelling import about, listed, shown
from adaptive.io.votes.vote_file import VoteFile, renumbered

_MOST_FILLED = 201  # steps, as from -100 to 100


def rating(label: str) -> float | None:
    return value if math.isfinite(value := number(label)) else None


def scale_for(question: str, options: ReadOptions, labels: Iterable[str]) -> tuple[str, ...]:
    """The question's own scale, else the common one unless it has none of the labels."""
    scales = options.scales
    for name, steps in scales.items():
        if name and header_key(name) == header_key(question):
            return steps
    return scales[""] if "" in scales and shares(scales[""], labels) else ()


def shares(classes: Iterable[str], labels: Iterable[str]) -> bool:
    """Whether classes that were declared for the whole job may be meant for these labels."""
    given = {*map(resemblance, labels)}
    return not given or not given.isdisjoint(map(resemblance, classes))


def declared_for(question: str, options: ReadOptions, labels: Iterable[str]) -> frozenset[str]:
    """The labels that the user has vouched for as classes."""
    labels = [*labels]
    scale = scale_for(question, options, labels)
    numbers = (
        [x for x in labels if x.lstrip("-").isdigit()] if options.ordered and not scale else ()
    )
    return declared_classes(options).union(scale, numbers)


def steps_of(labels: Iterable[str]) -> dict[str, float]:
    """Numbers in order, with the whole steps between them that nobody happened to choose.

    >>> [*steps_of(["5", "1", "2"])], [*steps_of(["0", "50", "100"])]
    (['1', '2', '3', '4', '5'], ['0', '50', '100'])
    """
    names = {number(label): label for label in labels}
    if len(names) > 1 and all(value.is_integer() for value in names):
        low, high = int(min(names)), int(max(names))
        step = math.gcd(*(int(value) - low for value in names))
        step = 1 if high - low <= 10 else step
        if (high - low) // step < _MOST_FILLED:
            names = {float(n): str(n) for n in range(low, high + 1, step)} | names
    return {names[value]: value for value in sorted(names)}


def with_scales(
    file: VoteFile, options: ReadOptions, place: str, said: Mapping[str, set[str]] | None = None
) -> VoteFile:
    """The same votes, with the classes of each ordered question in their order.

    With no votes, what another table has `said` to each question shows which are ordered.
    """
    if not (options.ordered or options.scale):
        return file
    names = [spec.name for spec in file.rubric]
    if len(file.task) or any(names):
        _refuse_strange_scales(options, names, place)
    elif not (options.ordered or "" in options.scales):
        return file  # with no votes yet, a model's file will name the questions
    rubric, numbers = [], []
    for spec in file.rubric:
        where = about(place, spec.name, len(names))
        labels = spec.classes or sorted((said or {}).get(spec.name, ()))
        steps = _steps(spec, labels, options, where, is_alone=len(names) == 1)
        if steps is None:
            rubric.append(spec)
            numbers.append(dict(zip(spec.classes, count())))
        else:
            rubric.append(replace(spec, classes=(*steps,), values=(*steps.values(),)))
            numbers.append(_places(spec.classes, [*steps], where))
    if all(spec.values is None for spec in rubric):
        raise InputError(
            f"{place}: no question has {'the labels of --scale' if options.scale else 'numbers'} "
            f"for answers. {shown(names[0])} has {listed(file.classes)}. List the classes in "
            "order, as in --scale poor,fair,good."
        )
    given = dict(file.given)
    if "label" in given:
        own = {numbers[0][name]: x for name, x in zip(file.classes, given["label"], strict=True)}
        kind = int if {*map(type, own.values())} <= {int, float} else str
        given["label"] = [
            own.get(at, kind(name) if name.lstrip("-").isdecimal() else name)
            for at, name in enumerate(rubric[0].classes)
        ]
    return replace(file, rubric=rubric, label=renumbered(file, numbers), given=given)


def _refuse_strange_scales(options: ReadOptions, names: Sequence[str], place: str) -> None:
    known = {"", *map(header_key, names)}
    strange = [name for name in options.scales if header_key(name) not in known]
    if strange and not options.questions:
        raise InputError(
            f"{place}: --scale names the question {shown(strange[0])}, but "
            + (f"the questions are {listed(names, 30)}." if any(names) else "this has no names.")
            + " Name one of them, or give --scale only the classes."
        )


def _steps(
    spec: QuestionSpec, labels: Sequence[str], options: ReadOptions, place: str, *, is_alone: bool
) -> Mapping[str, float] | None:
    if spec.tag_of is not None:
        return None
    if scale := scale_for(spec.name, options, () if is_alone else labels):
        if None in map(rating, scale):
            return dict(zip(scale, count(1.0)))
        if len({*map(number, scale)}) < len(scale):
            raise InputError(f"--scale has one number twice: {listed(scale, 30)}. Give each once.")
        return {name: number(name) for name in sorted(scale, key=number)}
    if not options.ordered:
        return None
    words = [name for name in labels if rating(name) is None]
    if not words:
        declared = [name for name in sorted(declared_classes(options)) if rating(name) is not None]
        return steps_of([*declared, *spec.classes])
    if is_alone or 2 * len(words) <= len(labels):
        raise InputError(
            f"{place}: --ordered needs numbers, but there is the label {shown(words[0])}. If it "
            f"means no answer, add --missing {shown(words[0])}. Else list the classes in order, "
            "as in --scale poor,fair,good."
        )
    return None


def _places(voted: Collection[str], scale: Sequence[str], place: str) -> dict[str, int]:
    at = {resemblance(name): n for n, name in enumerate(scale)} | dict(zip(scale, count()))
    places = {name: at.get(name, at.get(resemblance(name), -1)) for name in voted}
    if off := [name for name in voted if places[name] < 0]:
        raise InputError(
            f"{place}: the rating {shown(off[0])} is not on the scale {listed(scale, 12)}. Correct "
            f"it, or add it to --scale. If it means no answer, add --missing {shown(off[0])}."
        )
    return places
