"""What a campaign asks, and its answers by name."""

import math
import reprlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from adaptive.data.answers import spread_evenly, spread_rating
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_QUESTIONS
from adaptive.data.question import TAG_CLASSES, Label, Question, QuestionSpec
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine import arguments

# A label; or for named questions, a mapping from each to a label or to a list of tags.
Answer = str | float | Mapping[str, Any]


def rubric_of(classes: Any, ordered: Any, tags: Any) -> list[QuestionSpec]:
    """The questions that `Campaign`'s arguments describe."""
    if isinstance(classes, list) and classes and isinstance(classes[0], QuestionSpec):
        return classes
    if isinstance(classes, Mapping):
        names = arguments.names(list(classes), "question")
        asked = {name: arguments.names(classes[name], "class") for name in names}
        if not all(asked) or not asked or not all(asked.values()):
            raise InputError("Give at least one question, and each a name and its classes.")
    else:
        asked = {"": arguments.names(classes, "class")}
    groups = _named(tags, "tags", asked)
    others = [name for name in asked if name not in groups]
    if ordered is True:
        scales = [name for name in others if len(asked) == 1 or _numbers(asked[name])]
        if not scales:
            raise InputError("No question's classes are all numbers. Name the scales in ordered.")
    else:
        scales = _named(ordered or (), "ordered", asked)
    if both := {*scales} & {*groups}:
        raise InputError(f"{min(both)!r} is in both ordered and tags. It can only be one of them.")
    uses = Counter(chain(asked, *(asked[group] for group in groups)))
    rubric = []
    for name, own in asked.items():
        if name in groups:
            tagged = (tag if tag and uses[tag] == 1 else f"{name}: {tag}" for tag in own)
            rubric += [QuestionSpec(TAG_CLASSES, tag, tag_of=name) for tag in tagged]
        else:
            rubric.append(_scale(own, name) if name in scales else QuestionSpec(tuple(own), name))
    if len(rubric) > MAX_QUESTIONS:
        raise InputError(f"Give at most {MAX_QUESTIONS} questions and tags, not {len(rubric):,}.")
    arguments.names([*groups, *(spec.name for spec in rubric)], "question or tag")
    return rubric


def _named(given: Any, argument: str, asked: Mapping[str, Any]) -> list[str]:
    names = arguments.names([given] if isinstance(given, str) else given, f"question in {argument}")
    for name in names:
        if "" in asked:
            raise InputError(f"{argument} names questions, so classes must map each to its own.")
        if name not in asked:
            raise InputError(f"{argument}: {name!r} is no question. {suggestion(name, asked)}")
    return names


def _numbers(classes: list[str]) -> list[float] | None:
    try:
        values = [*map(float, classes)]
    except ValueError:
        return None
    return values if all(map(math.isfinite, values)) else None


def _scale(classes: list[str], name: str) -> QuestionSpec:
    values = _numbers(classes) or [float(place) for place in range(1, len(classes) + 1)]
    if len({*values}) < max(len(values), 2):
        raise InputError(f"A scale needs two or more steps that all differ, unlike {classes}.")
    steps = dict(sorted(zip(values, classes, strict=True)))
    return QuestionSpec(tuple(steps.values()), name, tuple(steps))


class Questionnaire:
    """Turns callers' answers into a table's numbers, and back."""

    def __init__(self, table: Table) -> None:
        self._questions = questions = table.questions
        self._named = bool(table.question.name)
        self._number = {question.name: number for number, question in enumerate(questions)}
        self._groups: dict[str, dict[str, int]] = {}  # the number of each tag's question
        for number, question in enumerate(questions):
            if (group := question.spec.tag_of) is not None:
                tag = question.name.removeprefix(f"{group}: ")
                self._groups.setdefault(group, {})[tag] = number

    def question(self, name: Any) -> int:
        if name is None and len(self._questions) == 1:
            return 0
        if name is None:
            raise InputError("This job has several questions. Name one, with question=.")
        if not isinstance(name, str) or name not in self._number:
            hint = suggestion(str(name), [*self._groups, *self._number]) if self._named else ""
            raise InputError(f"Unknown question {name!r}. {hint}".strip())
        return self._number[name]

    def label(self, answer: Any) -> Label:
        """A person's answer, or the buyer's."""
        if not self._named:
            return _class_of(self._questions[0], answer)
        labels = [NO_LABEL] * len(self._questions)
        for number, said in self._parts(answer):
            labels[number] = _class_of(self._questions[number], said)
        return tuple(labels) if len(labels) > 1 else labels[0]

    def array(self, labels: Sequence[Label | None]) -> Ints:
        """As `Answers` holds them. None stands for no answer."""
        width = len(self._questions)
        blank = (NO_LABEL,) * width if width > 1 else NO_LABEL
        rows = np.array([blank if label is None else label for label in labels], np.int64)
        return rows.reshape(-1, width) if width > 1 else rows

    def probabilities(self, answer: Any) -> list[Floats]:
        """A model's answer, as one row for each question. That of a skipped one is NaN."""
        rows = [np.full((1, len(each.classes)), np.nan, np.float32) for each in self._questions]
        for number, said in self._parts(answer) if self._named else [(0, answer)]:
            question = self._questions[number]
            if isinstance(said, Mapping):
                rows[number] = arguments.probabilities(said, question.classes)
            elif question.values is not None:
                rows[number] = spread_rating(np.array([_rating(question, said)]), question.values)
            elif question.spec.tag_of is not None and _is_number(said):
                chance = arguments.number(said, f"The probability of {question.name!r}", 0, 1)
                rows[number] = np.array([[1 - chance, chance]], np.float32)
            else:
                label = np.array([_class_of(question, said)])
                rows[number] = spread_evenly(label, len(question.classes))
        return rows

    def _parts(self, answer: Any) -> Iterator[tuple[int, Any]]:
        """The number of each question that is answered, and what is said of it."""
        if not isinstance(answer, Mapping) or all(said is None for said in answer.values()):
            raise InputError(
                "An answer must map one or more questions to their labels, and a group of tags to "
                f"a list, unlike {reprlib.repr(answer)}."
            )
        for name, said in answer.items():
            if name not in self._groups:
                number = self.question(arguments.text(name, "A question's name"))
                if answer.get(group := self._questions[number].spec.tag_of) is not None:
                    raise InputError(f"{name!r} is answered twice: alone, and within {group!r}.")
                yield from [(number, said)] * (said is not None)
            elif said is not None:
                yield from self._ticks(name, said)

    def _ticks(self, group: str, said: Any) -> Iterator[tuple[int, Any]]:
        """A tag that is not listed is a "no". A model may map tags to their probabilities."""
        tags, (no, yes) = self._groups[group], TAG_CLASSES
        if not isinstance(said, Mapping):
            said = dict.fromkeys(arguments.names(said, f"tag of {group!r}"), yes)
        for tag in said:
            if tag not in tags:
                raise InputError(f"Unknown tag {tag!r} of {group!r}. {suggestion(str(tag), tags)}")
        return ((number, said.get(tag, no)) for tag, number in tags.items())

    def answer(self, labels: Sequence[int]) -> Any:
        """The reverse of `label`, from a class or NO_LABEL for each question."""
        if not self._named:
            return self._questions[0].classes[labels[0]]
        answer: dict[str, Any] = {}
        for question, label in zip(self._questions, labels, strict=True):
            group = question.spec.tag_of
            if label == NO_LABEL or group in answer:
                continue
            if group and all(labels[n] != NO_LABEL for n in self._groups[group].values()):
                answer[group] = [tag for tag, n in self._groups[group].items() if labels[n]]
            else:
                answer[question.name] = question.classes[label]
        return answer


def _is_number(said: Any) -> bool:
    return isinstance(said, Real) and not isinstance(said, bool)


def _class_of(question: Question, said: Any) -> int:
    if isinstance(said, str) and said in question.classes:
        return question.classes.index(said)
    if _is_number(said) and said in (values := question.spec.values or ()):
        return values.index(said)
    where = f" for {question.name!r}" if question.name else ""
    hint = suggestion(str(said), question.classes)
    if isinstance(said, Mapping):
        hint = "Anybody who is no model must give one label, and not probabilities."
    raise InputError(f"Unknown label {reprlib.repr(said)}{where}. {hint}")


def _rating(question: Question, said: Any) -> float:
    values = question.spec.values or ()
    if not _is_number(said):
        return values[_class_of(question, said)]
    name = f"A rating of {question.name!r}" if question.name else "A rating"
    return arguments.number(said, name, values[0], values[-1])
