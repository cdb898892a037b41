"""Shares and means over all of a job's tasks, from those of its answers that are a fair sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Ints
from adaptive.data.question import Question
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL
from adaptive.estimators.fair_votes import Order, fair_votes
from adaptive.theory.estimates import Fit, Number, Weights, fit, fit_classes, shares
from adaptive.theory.random_sample import FEWEST_SAMPLED, imbalance, ranks

Mask = NDArray[np.bool_]
Basis = Literal["all", "random", "drawn", "nearly_all"]
Refusal = Literal["no_answers", "chosen"]

_FALSE_ALARMS = 0.002  # how often a random sample is taken for a chosen one
_PLAUSIBLE = 3.0  # standard errors, within which no permutation test could reach that level
_UNLIKE_A_DRAW = 0.05  # how often random tasks beside a draw are left out
_NEARLY_ALL = 0.9
_SKIPPED = 0.03  # of a draw's tasks may come back with no answer
_EVIDENCE = 7.0  # of a draw: a log likelihood ratio, which chance reaches 1 time in 1,000
_CLASSES_COMPARED = 10  # the commonest
_OF_CHANCE = 0.2


@dataclass(frozen=True, eq=False)
class Sample:
    """`outcome` is tasks × classes: what the `target` said, and NaN outside the sample.

    `predictions` has the same for each model. With the `basis` "nearly_all" the tasks were chosen,
    and intervals allow for any answer to the others.
    """

    outcome: Floats
    predictions: list[Floats]
    target: Literal["votes", "known"]
    basis: Basis
    votes_used: Literal["all", "first", "reweighted"] | None = None
    doubt: Floats | None = None

    @property
    def tasks(self) -> Mask:
        return np.asarray(~np.isnan(self.outcome[:, 0]))

    def predictors(self, values: Floats | None = None) -> Floats:
        """Each model's probabilities, or its expectation of the classes' `values`."""
        columns = [rows if values is None else rows @ values for rows in self.predictions]
        return np.column_stack([np.empty((len(self.outcome), 0)), *columns])

    def of_mean(
        self,
        values: Floats,
        clusters: Ints | None = None,
        bounds: tuple[float, float] | None = None,
    ) -> "Total":
        """The mean of a value for each class. Give `bounds` if a class may be missing."""
        outcome, bounds = self.outcome @ values, bounds or (values.min(), values.max())
        final = self.target == "known"
        fitted = fit(outcome, self.predictors(values), bounds, census=final, clusters=clusters)
        return Total([fitted], self, None if self.doubt is None else self.doubt @ values[:, None])

    def of_shares(self, clusters: Ints | None = None) -> "Total":
        size, final = self.outcome.shape[1], self.target == "known"
        fits = fit_classes(self.outcome, self.predictors(), size, census=final, clusters=clusters)
        return Total(fits, self, self.doubt)


class Total(NamedTuple):
    """A mean or the classes' shares, for any group. Intervals allow for a sample's known flaws."""

    fits: list[Fit]
    sample: Sample
    doubt: Floats | None

    def numbers(self, level: float, within: Weights | None = None) -> list[Number]:
        fits = self.fits
        found = shares(fits, level, within) if fits[1:] else [fits[0].mean(level, within)]
        return [
            _widened(number, self._slack(at, within), fits[at].bounds)
            for at, number in enumerate(found)
        ]

    def difference(self, at: int, level: float, first: Weights, second: Weights) -> Number:
        """Between two groups, in the class `at` or else the mean."""
        least, most = self.fits[at].bounds
        slack = self._slack(at, first) + self._slack(at, second)[::-1]
        number = self.fits[at].difference(level, first, second)
        return _widened(number, slack, (least - most, most - least))

    def _slack(self, at: int, within: Weights | None) -> Floats:
        """How far down and up a mean may be off, for reasons other than chance."""
        own, sampled, slack = self.fits[at], self.sample.tasks, np.zeros(2)
        sign = np.ones(len(sampled)) if within is None else within.astype(float)
        if self.doubt is not None and (seen := sampled & (sign != 0)).any():
            slack += abs(np.mean(self.doubt[seen, at] * sign[seen])) / 2
        if self.sample.basis == "nearly_all" and (rest := ~sampled & (sign != 0)).any():
            reach = np.abs(own.predicted[rest, None] - own.bounds)
            reach = np.where(sign[rest, None] < 0, reach[:, ::-1], reach)
            slack += reach.sum(axis=0) / np.count_nonzero(sign)
        return slack


def _widened(number: Number, slack: Floats, bounds: tuple[float, float]) -> Number:
    low, high = max(number.low - slack[0], bounds[0]), min(number.high + slack[1], bounds[1])
    return replace(number, low=float(low), high=float(high))


def class_shares(table: Table, question: int = 0, level: float = 0.95) -> list[Number] | Refusal:
    """Each class's share of the job with its interval, or why there is none."""
    sample = fair_sample(table, question)
    return sample.of_shares().numbers(level) if isinstance(sample, Sample) else sample


def fair_sample(table: Table, question: int = 0, order: Order | None = None) -> Sample | Refusal:
    return Sampler(table).sample(question, order)


def draw_order(tasks: Sequence[str], seed: int) -> Ints:
    """Tasks are drawn in this order. It rests on each id alone, so a draw can be found again."""
    keys = b"".join(
        blake2b(f"{seed} {task}".encode(errors="replace"), digest_size=8).digest() for task in tasks
    )
    return np.argsort(np.frombuffer(keys, ">u8"), stable=True)


class Sampler:
    """Finds each question's fair sample. `groups` of tasks may be sampled at different rates."""

    def __init__(self, table: Table, groups: Ints | None = None, seed: int = 0) -> None:
        self._table, self._seed = table, seed
        self._groups = np.zeros(len(table.tasks), int) if groups is None else groups
        # Tasks are bought whole, so a trait of any question may be what they were chosen by.
        self._traits = [trait for question in table.questions for trait in _traits(question)]
        known = np.any([own.known.values != NO_LABEL for own in table.questions], axis=0)
        self._voted = table.counts > 0
        self.answered: Mask = self._voted | known
        self._of_votes: tuple[Mask, Basis] | None = None
        if self._voted.any():
            # A policy that learns from features chooses by them, in ways that no test would see.
            self._of_votes = self._fair_part(
                self.answered, None if table.features else self._traits
            )

    def sample(self, number: int, order: Order | None = None) -> Sample | Refusal:
        """Known labels are the target if they are a fair sample, and else the votes are."""
        question = self._table.questions[number]
        if not (question.counts.values.any() or (question.known.values != NO_LABEL).any()):
            return "no_answers"
        votes = fair_votes(question, self._table.counts, order)
        models = [model.values for model in question.models.values()]
        known = _one_hot(question.known.values, len(question.classes))
        voted = question.counts.values > 0
        if found := self._known_part(number, votes.shares):
            # Votes can serve as one more model, unless the known tasks were passed over for them.
            people = [votes.shares] * bool(voted.mean() >= _NEARLY_ALL and voted[found[0]].all())
            known[~found[0]] = np.nan
            return Sample(known, models + people, "known", found[1])
        if not self._of_votes or not (voted & self._of_votes[0]).any():
            return "chosen"
        tasks, basis = self._of_votes
        outcome = np.where(voted[:, None], votes.shares, known)
        outcome[~tasks] = np.nan
        doubt = None if votes.doubt is None else np.nan_to_num(votes.doubt)
        return Sample(outcome, models, "votes", basis, votes.used, doubt)

    def _known_part(self, number: int, votes: Floats) -> tuple[Mask, Basis] | None:
        question, labels = self._table.questions[number], self._table.given_labels(question=number)
        given = labels != NO_LABEL
        if given.sum() < (FEWEST_SAMPLED if self._voted.any() else 1):
            return None
        traits, said = self._traits, question.guess.values
        if (voted := question.counts.values > 0).any():
            said = np.where(voted, np.nan_to_num(votes).argmax(axis=1), said)
        if voted.mean() >= _NEARLY_ALL:
            # A mean of first votes has the same expectation however many a policy then buys.
            traits = [*traits, *_commonest(votes)]
            if not self._is_checked(given):
                traits.append(question.support.values.max(axis=1) / question.counts.values.clip(1))
        if not given.all() and _only_corrections(labels[given], said[given]):
            return self._fair_part(given, None)
        return self._fair_part(given, traits)

    def _is_checked(self, known: Mask) -> bool:
        """Whether known tasks got a set number of votes, as `auto` gives them, unlike the rest."""
        counts = self._table.counts
        return bool(np.mean(counts[known] == np.median(counts[known])) > 0.5 and np.ptp(counts) > 0)

    def _fair_part(self, answered: Mask, traits: list[Floats] | None) -> tuple[Mask, Basis] | None:
        """With no `traits` to test them by, the tasks are taken to have been chosen."""
        if answered.all():
            return answered, "all"
        drawn = _drawn(answered, draw_order(self._table.tasks, self._seed))
        if drawn.sum() == answered.sum():
            return drawn, "drawn"
        # The other tasks may have been chosen by something that we are not shown.
        if drawn.sum() >= FEWEST_SAMPLED and self._answers_differ(drawn, answered & ~drawn):
            return drawn, "drawn"
        # A draw would dilute the trace that the choice of the other tasks has left.
        if traits is not None and self._passes(answered, traits, ~drawn):
            return answered, "random"
        if answered.mean() >= _NEARLY_ALL:
            return answered, "nearly_all"
        return (drawn, "drawn") if drawn.any() else None

    def _answers_differ(self, drawn: Mask, others: Mask) -> bool:
        """The test is lenient, as to leave the others out costs only precision."""
        both, traits = drawn | others, list[Floats]()
        for question in self._table.questions:
            said = question.support.values / question.counts.values.clip(1)[:, None]
            known = _one_hot(question.known.values, len(question.classes))
            traits += _commonest(np.where(np.isnan(known), said, known))
        level = -NormalDist().inv_cdf(_UNLIKE_A_DRAW / 2 / len(traits))
        groups = self._groups[both]
        return any(_stands_out(_centred(t[both], groups), drawn[both], level) for t in traits)

    def _passes(self, chosen: Mask, traits: list[Floats], among: Mask) -> bool:
        chosen, groups = chosen[among], self._groups[among]
        centred = {str(at): _centred(trait[among], groups) for at, trait in enumerate(traits)}
        suspect = any(_stands_out(trait, chosen, _PLAUSIBLE) for trait in centred.values())
        return not (suspect and imbalance(centred, chosen, _FALSE_ALARMS, negligible=0))


def _stands_out(centred: Floats, chosen: Mask, errors: float) -> bool:
    """Whether the chosen tasks' mean is so many standard errors from that of all."""
    error = centred.std() * np.sqrt(chosen.sum() * (1 - chosen.mean()))
    return bool(abs(centred[chosen].sum()) > errors * error > 1e-6)


def _drawn(answered: Mask, order: Ints) -> Mask:
    """The answered tasks of the stretch with which `order` starts, if it is too full for chance."""
    usual, drawn = answered.mean(), np.zeros_like(answered)
    if usual >= _NEARLY_ALL:  # the gaps are then too few to show where a draw ends
        return drawn
    odds = np.log([_SKIPPED / (1 - usual), (1 - _SKIPPED) / usual])
    evidence = odds[answered[order].astype(int)].cumsum()
    if evidence.max() >= _EVIDENCE:
        drawn[order[: evidence.argmax() + 1]] = True
    return drawn & answered


def _traits(question: Question) -> list[Floats]:
    """What somebody might choose tasks by: each model's class and doubt, and those of them all."""
    models = [model.values for model in question.models.values()]
    traits = [np.isnan(rows[:, 0]).astype(float) for rows in models]
    if len(models) > 1:
        total = sum(map(np.nan_to_num, models), np.zeros(models[0].shape, np.float32))
        models.append(total / np.where(total.any(axis=1), total.sum(axis=1), np.nan)[:, None])
    for rows in models:
        traits += [ranks(rows.max(axis=1)), *_commonest(rows)]
        if question.values is not None:
            traits.append(rows @ question.values)
    return traits


def _commonest(rows: Floats) -> list[Floats]:
    return [rows[:, at] for at in np.argsort(-np.nansum(rows, axis=0))[:_CLASSES_COMPARED]]


def _centred(trait: Floats, groups: Ints) -> Floats:
    seen = ~np.isnan(trait)
    means = np.bincount(groups, np.nan_to_num(trait)) / np.bincount(groups, seen).clip(1)
    return np.asarray(np.nan_to_num(trait - means[groups]))


def _only_corrections(known: Ints, said: Ints) -> bool:
    """Whether they confirm far fewer labels than even guessing would have got right."""
    from scipy.special import bdtr

    known, said = known[said != NO_LABEL], said[said != NO_LABEL]
    if not len(known):
        return False
    size = max(known.max(), said.max()) + 1
    chance = np.bincount(known, minlength=size) @ np.bincount(said, minlength=size)
    least = max(_OF_CHANCE * chance / len(known) ** 2, 0.1 * (not np.any(known == said)))
    return bool(bdtr(np.sum(known == said), len(known), least) < 0.05)


def _one_hot(labels: Ints, n_classes: int) -> Floats:
    return np.where(labels[:, None] == NO_LABEL, np.nan, labels[:, None] == np.arange(n_classes))
