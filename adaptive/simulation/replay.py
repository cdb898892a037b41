"""Recorded votes as a crowd: a task's next vote is one of its own, drawn without replacement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adaptive.campaign.campaign import Campaign
from adaptive.core.arrays import Ints
from adaptive.core.beliefs import best_labels
from adaptive.core.log import Event
from adaptive.core.votes import NO_LABEL, count_pairs
from adaptive.simulation.draws import stream
from adaptive.simulation.scoring import Observer, Outcome, Progress, Scorer

_UNVOTED_CLASS = -2  # a true label that nobody voted for: scored, and never matched
_PAGES_PER_PASS = 100
_LARGEST_PAGE = 200
_IDLE_SECONDS = 5 * 3600.0  # longer than any batch policy waits


@dataclass(frozen=True)
class Recording:
    tasks: Sequence[str]
    workers: Sequence[str]
    classes: Sequence[str]
    task: Ints
    worker: Ints
    label: Ints
    truth: Mapping[str, str] | None = None
    prelabels: Mapping[str, str] | None = None


class Replay:
    """Every vote takes a nominal second. The draws depend on the seed, not on the file's order."""

    def __init__(self, recording: Recording, seed: int) -> None:
        self._recording = recording
        self.classes = list(recording.classes)
        self.n_tasks = len(recording.tasks)
        rng = stream(seed, "replay")
        by_pair = np.lexsort((recording.worker, recording.task))
        order = by_pair[np.lexsort((rng.random(len(by_pair)), recording.task[by_pair]))]
        self._worker: list[int] = recording.worker[order].tolist()
        self._label: list[int] = recording.label[order].tolist()
        ends = np.bincount(recording.task, minlength=self.n_tasks).cumsum()
        self._end: list[int] = ends.tolist()
        self._next = [0, *self._end[:-1]]
        # Files are often sorted by class, which a policy that runs out of money would inherit.
        self._arrival: list[int] = rng.permutation(self.n_tasks).tolist()
        self._index = {name: index for index, name in enumerate(recording.tasks)}

    def annotate(self, event: Event) -> None:
        truth = self._recording.truth
        if event["event"] == "task_arrived" and truth and event["task"] in truth:
            event["truth"] = truth[event["task"]]

    def _scorer(self) -> Scorer:
        recording = self._recording
        if recording.truth is None:
            counts = count_pairs(recording.task, recording.label, (self.n_tasks, len(self.classes)))
            answers = best_labels(counts, np.full(self.n_tasks, NO_LABEL), counts.sum(axis=0))
            answers[counts.sum(axis=1) == 0] = NO_LABEL
            return Scorer(answers[self._arrival], "agreement")
        number = {name: index for index, name in enumerate(self.classes)}
        names = [recording.truth.get(recording.tasks[task]) for task in self._arrival]
        truth = [NO_LABEL if name is None else number.get(name, _UNVOTED_CLASS) for name in names]
        return Scorer(np.array(truth), "accuracy")

    def run(self, campaign: Campaign, budget: float, progress: Progress | None) -> Outcome:
        recording = self._recording
        observer = Observer(campaign, self._scorer(), budget, progress)
        campaign.add_tasks(
            [recording.tasks[task] for task in self._arrival], prelabels=recording.prelabels
        )
        page_size = min(max(1, self.n_tasks // _PAGES_PER_PASS), _LARGEST_PAGE)
        time, waited = 0.0, False
        while not campaign.out_of_money:
            page = campaign.ask(None, page_size, time=time)
            if not page and (waited or campaign.satisfied):
                break
            waited = not page
            votes = [vote for task, _ in page if (vote := self._draw(campaign, task))]
            time += _IDLE_SECONDS if waited else len(votes)
            campaign.tell(votes, time=time)
            observer.after_votes()
        reason = "budget" if campaign.short_of_money else "no_eligible_workers"
        outcome = observer.finish(reason, time, lambda _: self._measures())
        return Outcome(outcome.summary, outcome.labels.reordered(np.argsort(self._arrival)))

    def _draw(self, campaign: Campaign, name: str) -> tuple[str, str, str] | None:
        task = self._index[name]
        place = self._next[task]
        if place == self._end[task]:
            campaign.exhaust(name)
            campaign.expire(name)
            return None
        self._next[task] += 1
        return name, self._recording.workers[self._worker[place]], self.classes[self._label[place]]

    def _measures(self) -> dict[str, Any]:
        return {"mode": "replay"}
