"""The classes of an ordered question, where a model's rating may lie between two of them."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from adaptive.data.answers import spread_rating
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.io.options import ReadOptions
from adaptive.io.tables.spelling import about, listed, natural_key, shown
from adaptive.io.tasks.classes import Classes, Giver
from adaptive.io.tasks.model_answers import ModelAnswers
from adaptive.io.votes.scales import rating, scale_for, shares, steps_of
from adaptive.io.votes.vote_file import VoteFile


def classes_of(
    file: VoteFile, options: ReadOptions, declared: list[str] | None, place: str
) -> list[Classes]:
    """For each question. With `declared` None, the file's classes are all there are."""
    found: list[Classes] = []
    rated = [value for spec in file.rubric for value in spec.values or ()]
    for spec in file.rubric:
        where = about(place, spec.name, len(file.rubric))
        if spec.values is not None:
            is_fixed = declared != [] or scale_for(spec.name, options, spec.classes)
            found.append(Ratings(spec, None if is_fixed else rated, len(file.tasks)))
        elif declared is None or spec.tag_of is not None:
            found.append(Classes(spec, spec.classes, where))
        else:
            is_meant = len(file.rubric) == 1 or shares(declared, spec.classes)
            found.append(Classes(spec, declared if is_meant else (), where))
        gold = {*file.golds.get(spec.name, {}).values()}
        found[-1].add(sorted(gold.difference(found[-1].names), key=natural_key), "gold")
    return found


class Ratings(Classes):
    """A scale that was not spelt out reaches as far as the votes on any question, `rated`.

    It may reach further while most tasks have no vote, as the votes then need not show its ends.
    """

    def __init__(self, spec: QuestionSpec, rated: list[float] | None, voted_tasks: int) -> None:
        super().__init__(spec, spec.classes)
        self._rated, self._voted_tasks = rated, voted_tasks

    def learn(self, models: Collection[ModelAnswers], warnings: list[str]) -> None:
        for model in models:
            self._reach(model.names, len(model.tasks))
        super().learn([model for model in models if model.labels is None], warnings)

    def probabilities(self, model: ModelAnswers) -> Floats:
        if model.labels is None:
            return super().probabilities(model)
        value = {label: self.value(label, model.place, within=True) for label in model.names}
        ratings = np.array([value[label] for label in model.labels])
        return spread_rating(ratings, np.array(self.spec.values))

    def spell(
        self, labels: Mapping[str, str], place: str, warnings: list[str], giver: Giver
    ) -> dict[str, str]:
        given = dict.fromkeys(labels.values())
        if giver:
            self._reach(given, len(labels))
        values, found, between = np.array(self.spec.values), {}, []
        for label in given:
            distance = abs(values - self.value(label, place, within=bool(giver)))
            found[label] = self.names[distance.argmin()]
            between += [label] * bool(distance.min())
        if between:
            warnings.append(
                f"{place}: ratings such as {shown(between[0])} are no step of the scale, and were "
                "read as the nearest."
            )
        return {task: found[label] for task, label in labels.items()}

    def _reach(self, labels: Collection[str], tasks: int) -> None:
        given = [value for value in map(rating, labels) if value is not None]
        if self._rated is None or not given:
            return
        own = self.spec.values or ()
        beyond = [x for x in (min(given), max(given)) if not own or not own[0] <= x <= own[-1]]
        if self._rated and 2 * self._voted_tasks >= tasks:
            beyond = [x for x in beyond if min(self._rated) <= x <= max(self._rated)]
        if beyond:
            ends = [(math.floor if x == min(given) else math.ceil)(x) for x in beyond]
            inner = [round(x) for x in given if min(ends) <= x <= max(ends)]
            steps = steps_of([*map(str, {*ends, *inner}), *self.names])
            self.spec = replace(self.spec, classes=(*steps,), values=(*steps.values(),))
            self.names, self.index = [*steps], dict(zip(steps, count()))

    def value(self, label: str, place: str = "", *, within: bool = False) -> float:
        """The truth need not lie `within` a scale that only the votes have shown."""
        values, name, value = self.spec.values or (), self._meant(label), rating(label)
        if name is not None:
            return values[self.index[name]]
        if value is not None and values and rating(self.names[0]) == values[0]:
            is_open = not within and self._rated is not None
            if is_open or values[0] <= value <= values[-1]:
                return value
        raise InputError(
            f"{place}: the rating {shown(label)} is not on the scale {listed(self.names, 12)}. "
            "Correct it, or give the whole scale with --scale. If it means no answer, add "
            f"--missing {shown(label)}."
        )
