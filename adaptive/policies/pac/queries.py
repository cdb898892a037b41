"""What FILTER and CORRECT-LABEL share: open questions, each with its own tally of votes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from adaptive.data.terms import Kind
from adaptive.policies.offers import Offers
from adaptive.policies.view import News, View


@dataclass(slots=True)
class Query:
    task: int
    hypothesis: int
    limit: int
    tally: list[int]
    votes: int = 0
    outstanding: int = 0

    @property
    def leader(self) -> int:
        """The label with most votes. The hypothesis wins a tie."""
        most = max(self.tally)
        if self.hypothesis >= 0 and self.tally[self.hypothesis] == most:
            return self.hypothesis
        return self.tally.index(most)


class Queries(ABC):
    def __init__(self, view: View, pool: int, kind: Kind) -> None:
        self.offers = Offers(view, pool, kind)
        self.open: dict[int, Query] = {}
        self._view = view
        self._ended: list[Query] = []

    @abstractmethod
    def votes_needed(self, query: Query) -> int:
        """The fewest further votes that could end the query; 0 when it has ended."""

    def begin(self, task: int, limit: int, hypothesis: int = -1) -> None:
        self.open[task] = query = Query(task, hypothesis, limit, [0] * self._view.n_classes)
        self._advance(query)

    def _advance(self, query: Query) -> None:
        needed = self.votes_needed(query)
        if needed > 0 and (room := self._view.room(query.task, self.offers.pool)) < needed:
            needed = room
        if needed > 0:
            query.outstanding = needed
            self.offers.push([query.task] * needed)
        else:
            self._ended.append(self.open.pop(query.task))

    def observe(self, news: News) -> None:
        for task, _, label in news.answered:
            if query := self.open.get(task):
                query.tally[label] += 1
                query.votes += 1
                self._one_back(query)
        for task in news.released:
            if query := self.open.get(task):
                self._one_back(query)

    def _one_back(self, query: Query) -> None:
        query.outstanding -= 1
        view, task = self._view, query.task
        if not query.outstanding or (
            view.asked(task) == view.answered(task) and view.room(task, self.offers.pool) <= 0
        ):
            self._advance(query)

    @property
    def any_ended(self) -> bool:
        return bool(self._ended)

    def take_ended(self) -> list[Query]:
        ended, self._ended = self._ended, []
        return ended
