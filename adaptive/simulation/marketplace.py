"""The SimPy marketplace: tasks and workers arrive, and a campaign is asked and told."""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import simpy

from adaptive.campaign.driven import DrivenCampaign
from adaptive.campaign.labels import Labels
from adaptive.core.arrays import Floats
from adaptive.core.log import Event
from adaptive.simulation.draws import stream
from adaptive.simulation.measures import BlockError, paper_measures
from adaptive.simulation.scoring import Observer, Outcome, Progress, Scorer
from adaptive.simulation.settings import PlatformSettings, PoolSettings, TaskSettings
from adaptive.simulation.visits import Visit, visits
from adaptive.simulation.world import HOUR, Crowd, Tasks, Worker

Process = Generator[simpy.Event, Any, None]

_IDLE_TIME = 9 * HOUR  # over twice the longest patience that a batch policy can have
_GOLD = "gold-"
_STRANGERS_TRIED = 20
_MOST_REFUSALS = 500_000  # in a row, whatever the pools' sizes and rates
_MOST_ABANDONED = 20_000  # pages in a row


class Marketplace:
    def __init__(
        self,
        tasks: TaskSettings,
        pools: Sequence[PoolSettings],
        platform: PlatformSettings,
        deadline_hours: float | None,
        seed: int,
    ) -> None:
        self.tasks = Tasks(tasks, seed)
        self.crowds = [Crowd(pool, self.tasks, seed) for pool in pools]
        self.classes = self.tasks.classes
        self.n_tasks = tasks.count
        self._task_settings = tasks
        self._platform = platform
        self._deadline = None if deadline_hours is None else round(deadline_hours * HOUR)
        self._env = simpy.Environment()
        self._over = self._env.event()
        self._block_error = BlockError(self.crowds)
        self._arrived = 0
        self._present: set[str] = set()
        self._refusals = dict.fromkeys(self.crowds, 0)  # since the last sign of life
        self._abandoned = 0
        self._last_activity = 0.0

    def annotate(self, event: Event) -> None:
        if event["event"] == "task_arrived":
            task = int(event["task"])
            event["truth"] = self.classes[self.tasks.truth[task]]
            event["true_delta"] = round(float(self.crowds[0].true_gaps[task]), 4)
            if self._over.triggered:
                event["after_end"] = True

    def make_gold(self, count: int) -> dict[str, str]:
        """Questions like the job's own tasks."""
        settings = replace(self._task_settings, count=count)
        questions = Tasks(settings, int(stream(self.crowds[0].seed, "gold").integers(2**53)))
        self._gold = Crowd(self.crowds[0].settings, questions, self.crowds[0].seed)
        return {f"{_GOLD}{n}": self.classes[label] for n, label in enumerate(questions.truth)}

    def _answer(self, crowd: Crowd, worker: Worker, ids: list[str]) -> tuple[list[int], Floats]:
        if not ids[-1].startswith(_GOLD):  # gold comes last on a page
            return crowd.answer(worker, list(map(int, ids)))
        tasks = [int(task) for task in ids if not task.startswith(_GOLD)]
        questions = [int(task.removeprefix(_GOLD)) for task in ids[len(tasks) :]]
        labels, seconds = crowd.answer(worker, tasks) if tasks else ([], np.empty(0))
        gold_labels, gold_seconds = self._gold.answer(worker, questions)
        return labels + gold_labels, np.append(seconds, gold_seconds)

    def run(self, campaign: DrivenCampaign, budget: float, progress: Progress | None) -> Outcome:
        env, tasks = self._env, self.tasks
        self._campaign = campaign
        scorer = Scorer(tasks.truth, "accuracy", tasks.prelabel)
        self._observer = Observer(campaign, scorer, budget, progress)
        campaign.watch_blocks(self._block_error.add)
        env.process(self._task_arrivals())
        for crowd in self.crowds:
            env.process(self._worker_arrivals(crowd))
        if self._deadline is not None:
            env.process(self._watch_deadline(self._deadline))
        while not self._over.triggered and env.peek() < math.inf:
            env.step()
        self._end("no_eligible_workers")
        reason = str(self._over.value)
        time = min(env.now, math.inf if self._deadline is None else self._deadline) / 1000
        self._add_tasks(self.n_tasks, time)
        return self._observer.finish(reason, time, self._measures)

    def _measures(self, labels: Labels) -> dict[str, Any]:
        return {
            "mode": "simulation",
            **paper_measures(labels, self.tasks, self.crowds[0]),
            "estimator_mse": self._block_error.mean,
        }

    def _end(self, reason: str) -> None:
        if not self._over.triggered:
            self._over.succeed(reason)

    def _watch_deadline(self, deadline: int) -> Process:
        yield self._env.timeout(deadline)
        yield self._env.timeout(0.5)  # what happens at the deadline itself still counts
        self._end("deadline")

    def _task_arrivals(self) -> Process:
        times, counts = np.unique(self.tasks.arrival, return_counts=True)
        for time, until in zip(times.tolist(), counts.cumsum().tolist(), strict=True):
            if time:
                yield self._env.timeout(time - self._env.now)
            self._add_tasks(until, time / 1000)
            self._note_activity()

    def _add_tasks(self, until: int, time: float) -> None:
        tasks, new = self.tasks, slice(self._arrived, until)
        ids, prelabels = tasks.ids[new], None
        if tasks.prelabel is not None:
            names = [self.classes[label] for label in tasks.prelabel[new].tolist()]
            prelabels = dict(zip(ids, names, strict=True))
        features = None if tasks.features is None else tasks.features[new]
        self._campaign.add_tasks(ids, prelabels=prelabels, features=features, time=time)
        self._arrived = until

    def _worker_arrivals(self, crowd: Crowd) -> Process:
        env = self._env
        for visit in visits(crowd.settings, crowd.seed):
            yield env.timeout(visit.time - env.now)
            worker = crowd.worker(visit.worker)
            if worker.name not in self._present:
                self._present.add(worker.name)
                env.process(self._work(crowd, worker, visit))

    def _work(self, crowd: Crowd, worker: Worker, visit: Visit) -> Process:
        env, campaign, name = self._env, self._campaign, worker.name
        size, pool = self._platform.page_size, crowd.settings.name
        worked = False
        for page_number in range(max(1, round(worker.stamina / size))):
            page = campaign.ask(name, size, pool=pool, time=env.now / 1000)
            if not page:
                self._refusals[crowd] += not worked
                break
            worked = True
            ids = [task for task, _ in page]
            if page_number == visit.abandons:
                yield from self._abandon(name, ids)
                return
            labels, seconds = self._answer(crowd, worker, ids)
            milliseconds = np.ceil(seconds * 1000)
            yield env.timeout(int(milliseconds.sum()))
            classes = self.classes
            votes = [(task, name, classes[label]) for task, label in zip(ids, labels, strict=True)]
            campaign.tell(votes, time=env.now / 1000, seconds=(milliseconds / 1000).tolist())
            self._observer.after_votes()
            self._note_activity()
        if worked:
            campaign.leave(name, time=env.now / 1000)
        self._present.remove(name)
        self._end_if_stuck()

    def _abandon(self, worker: str, tasks: list[str]) -> Process:
        self._campaign.leave(worker, time=self._env.now / 1000)
        yield self._env.timeout(round(self._platform.expiry_minutes * 60_000))
        for task in tasks:
            self._campaign.expire(task, worker, time=self._env.now / 1000)
        self._present.remove(worker)
        self._abandoned += 1
        if self._abandoned >= _MOST_ABANDONED:
            self._end("no_eligible_workers")

    def _note_activity(self) -> None:
        self._last_activity = self._env.now
        self._abandoned = 0
        self._refusals = dict.fromkeys(self.crowds, 0)

    def _end_if_stuck(self) -> None:
        campaign = self._campaign
        if sum(self._refusals.values()) >= _MOST_REFUSALS and self._arrived == self.n_tasks:
            self._end("no_eligible_workers")
        if campaign.in_flight or self._arrived < self.n_tasks:
            return
        if campaign.out_of_money:
            self._end("budget")
        elif campaign.satisfied:
            self._end("finished")
        elif self._env.now - self._last_activity >= _IDLE_TIME and all(
            refused >= _visits_to_try(crowd.settings) for crowd, refused in self._refusals.items()
        ):
            self._end("budget" if campaign.short_of_money else "no_eligible_workers")


def _visits_to_try(pool: PoolSettings) -> float:
    """Enough for every member to have come, but for a chance of about one in 20,000."""
    if pool.visits_per_hour < 1e-9:
        return 0
    return _STRANGERS_TRIED if pool.size is None else pool.size * (math.log(pool.size) + 10)
