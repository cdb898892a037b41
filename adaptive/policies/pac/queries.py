"""FILTER and CORRECT-LABEL (Awasthi, Blum, Haghtalab and Mansour 2017), for many tasks at once."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from adaptive.data.arrays import Growing, Ints, across, top_gap
from adaptive.data.terms import Kind
from adaptive.policies.offers import Offers
from adaptive.policies.view import News, Tasks, View


class Tallies(NamedTuple):
    """Some queries, with the votes that each has had. A hypothesis of -1 is none."""

    task: Ints
    hypothesis: Ints
    tally: Ints  # queries × classes

    @property
    def votes(self) -> Ints:
        return across(np.add, self.tally)

    @property
    def deficit(self) -> Ints:
        """The votes that each hypothesis needs to be strictly ahead of every other label."""
        own = np.arange(self.tally.shape[1]) == self.hypothesis[:, None]
        deficit: Ints = across(np.maximum, self.tally * ~own) - across(np.add, self.tally * own) + 1
        return deficit

    @property
    def passed(self) -> Ints:
        """Whether each hypothesis leads, and so passes FILTER."""
        return np.asarray(self.deficit <= 0)

    @property
    def leader(self) -> Ints:
        """The label with most votes. The hypothesis wins a tie."""
        own = np.arange(self.tally.shape[1]) == self.hypothesis[:, None]
        return np.asarray((2 * self.tally + own).argmax(axis=1))


class Queries(ABC):
    """Open queries, at most one for each task. `stop_early` ends each once its outcome is sure."""

    kind: Kind

    def __init__(self, view: View, pool: int, *, stop_early: bool = True) -> None:
        self.offers = Offers(view, pool, self.kind)
        self.all_offers = [self.offers]
        self.n_open = 0
        self._view, self._stop_early = view, stop_early
        self._tally = Growing(np.int32, (view.n_classes,))
        self._hypothesis, self._limit = Growing(np.int32), Growing(np.int32)
        self._awaited = Growing(np.int32)  # votes; 0 unless the task's query is open
        self._ended: list[Tallies] = []

    @abstractmethod
    def votes_needed(self, queries: Tallies, left: Ints) -> Ints:
        """The fewest further votes that could end each query, of the `left` that it may have."""

    def begin(self, tasks: Tasks, limit: int, hypotheses: Tasks) -> None:
        """Open a query of at most `limit` votes for each task."""
        rows = np.asarray(tasks, np.intp)
        for column in (self._tally, self._hypothesis, self._limit, self._awaited):
            column.grow_to(self._view.n_tasks)
        self._tally.values[rows], self._limit.values[rows] = 0, limit
        self._hypothesis.values[rows] = hypotheses
        self.n_open += len(rows)
        self._advance(rows)

    def _tallies(self, tasks: Ints) -> Tallies:
        return Tallies(tasks, self._hypothesis.values[tasks], self._tally.values[tasks])

    def _advance(self, tasks: Ints) -> None:
        """Offer the votes that each query needs, or end it."""
        queries = self._tallies(tasks)
        needed = self.votes_needed(queries, self._limit.values[tasks] - queries.votes)
        self._awaited.values[tasks] = needed = self._order(tasks, needed)
        if len(ended := tasks[needed == 0]):
            self._ended.append(self._tallies(ended))
            self.n_open -= len(ended)

    def _order(self, tasks: Ints, needed: Ints) -> Ints:
        """Offer as many of these votes as there is room for, and say how many that is."""
        needed = np.maximum(np.minimum(needed, self._view.rooms(tasks, self.offers.pool)), 0)
        self.offers.push(tasks.repeat(needed).tolist())
        return needed

    def observe(self, news: News) -> None:
        if not (self.n_open and (news.batches or news.released)):
            return
        view, awaited = self._view, self._awaited.grow_to(self._view.n_tasks)
        back = np.array(news.released, int)
        back = back[awaited[back] > 0]
        for batch in news.batches:
            if len(tasks := batch.task[own := awaited[batch.task] > 0]):
                # Only weighted queries take several questions, and those need no more than a count.
                cells = tasks * view.n_classes + (batch.label[own] if batch.label.ndim == 1 else 0)
                np.add.at(self._tally.values.reshape(-1), cells, np.int32(1))
                back = np.concatenate([back, tasks])
        if not len(back):
            return
        several = awaited[back].max() > 1
        np.subtract.at(awaited, back, np.int32(1))
        due = awaited[tasks := np.unique(back) if several else back] <= 0
        if not due.all():  # the rest of its votes will not come if a task has filled up
            idle = view.asked_counts(tasks) == view.vote_counts(tasks)
            due |= idle & (view.rooms(tasks, self.offers.pool) <= 0)
        self._advance(tasks[due])

    @property
    def any_ended(self) -> bool:
        return bool(self._ended)

    def take_ended(self, *, and_open: bool = False) -> Tallies:
        tasks = np.flatnonzero(self._awaited.values if and_open else ())
        parts, self._ended = [*self._ended, self._tallies(tasks)], []
        return Tallies(*map(np.concatenate, zip(*parts, strict=True)))


class Filter(Queries):
    """A task passes once its hypothesis leads the votes, and is kept if N never show that."""

    kind = "filter"

    def votes_needed(self, queries: Tallies, left: Ints) -> Ints:
        deficit = queries.deficit
        if not self._stop_early:
            return np.minimum(deficit, left)
        return np.asarray(np.minimum(deficit, (left - deficit) // 2 + 1))

    def passed(self, queries: Tallies) -> Ints:
        return queries.passed


class CorrectLabel(Queries):
    """The majority of a panel of k."""

    kind = "correct_label"

    def hear_of_visit(self, pool: int) -> None:
        """A worker of this pool has come. A panel with a choice of pools needs to know."""

    def votes_needed(self, queries: Tallies, left: Ints) -> Ints:
        if not self._stop_early:
            return left
        lead = top_gap(queries.tally).astype(int)
        return np.asarray(np.minimum(left, (left - lead) // 2 + 1))
