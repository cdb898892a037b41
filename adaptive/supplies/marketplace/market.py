"""The SimPy marketplace: tasks and workers arrive, and a campaign is asked and told."""

import math
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import simpy
from simpy.core import EmptySchedule

from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.limits import MAX_VISITS_PER_PAGE
from adaptive.engine.driven import DrivenCampaign
from adaptive.engine.labels import Labels
from adaptive.log.writing import Event
from adaptive.supplies.draws import stream
from adaptive.supplies.marketplace.measures import BlockError, paper_measures
from adaptive.supplies.marketplace.models import Model, hardness
from adaptive.supplies.marketplace.settings import (
    ModelSettings,
    PlatformSettings,
    PoolSettings,
    TaskSettings,
)
from adaptive.supplies.marketplace.visits import Visit, visits
from adaptive.supplies.marketplace.world import HOUR, Crowd, Tasks, Worker
from adaptive.supplies.scoring import Observer, Outcome, Progress, Scorer

Process = Generator[simpy.Event, Any, None]

_IDLE_TIME = 9 * HOUR  # without a vote, before a job is given up; a policy may name a later time
_GOLD = "gold-"
_STRANGERS_TRIED = 20
_MOST_ABANDONED = 20_000  # pages in a row
_MOST_ABANDONED_FOR_SURE = 200  # where the settings show that no page can be handed in
_MODEL_REST = 60_000  # milliseconds before a model that got no work is offered again
_REFERENCE_TASKS = 2048  # a fixed number, so that more tasks leave the first ones as they were


class Marketplace:
    def __init__(
        self,
        tasks: TaskSettings,
        pools: Sequence[PoolSettings],
        platform: PlatformSettings,
        deadline_hours: float | None,
        seed: int,
        models: Sequence[ModelSettings] = (),
    ) -> None:
        self.tasks = Tasks(tasks, seed)
        self.crowds = [Crowd(pool, self.tasks, seed) for pool in pools]
        self.classes = self.tasks.classes
        self.n_tasks = tasks.count
        self._task_settings = tasks
        self._platform = platform
        self._deadline = None if deadline_hours is None else round(deadline_hours * HOUR)
        self._env = simpy.Environment()
        self._stop_reason: str | None = None
        self._block_error = BlockError(self.crowds)
        self._arrived = 0
        self._failure: Exception | None = None
        self._present: set[str] = set()
        self._refusals: Counter[Crowd] = Counter()  # since the last sign of life
        self._abandoned = 0
        hopeless = all(pool.abandon_share == 1 or not pool.visits_per_hour for pool in pools)
        self._most_abandoned = _MOST_ABANDONED_FOR_SURE if hopeless else _MOST_ABANDONED
        self._last_activity = 0.0
        self._model_pools = models
        self._unwanted: set[int] = set()  # model pools that got no work since the last activity
        self._stirred = self._env.event()  # what those wait for

    def annotate(self, arrivals: list[Event]) -> None:
        first = int(arrivals[0]["task"])
        part, classes = slice(first, first + len(arrivals)), self.classes
        truths, gaps = self.tasks.truth[part].tolist(), self.crowds[0].true_gaps[part].round(4)
        for event, truth, gap in zip(arrivals, truths, gaps.tolist(), strict=True):
            event["truth"], event["true_delta"] = classes[truth], gap
        for event in arrivals if self._stop_reason else ():
            event["after_end"] = True

    def make_gold(self, count: int) -> dict[str, str]:
        """Questions like the job's own tasks."""
        settings = replace(self._task_settings, count=count)
        questions = Tasks(settings, int(stream(self.crowds[0].seed, "gold").integers(2**53)))
        self._gold = Crowd(self.crowds[0].settings, questions, self.crowds[0].seed)
        return {f"{_GOLD}{n}": self.classes[label] for n, label in enumerate(questions.truth)}

    def models(self) -> list[Model]:
        if not self._model_pools:
            return []
        crowd, seed = self.crowds[0], self.crowds[0].seed
        reference = Tasks(replace(self._task_settings, count=_REFERENCE_TASKS), seed)
        hard = hardness(crowd, Crowd(crowd.settings, reference, seed), self.tasks)
        return [Model(pool, self.tasks, hard, seed) for pool in self._model_pools]

    def run(self, campaign: DrivenCampaign, budget: float, progress: Progress | None) -> Outcome:
        env, tasks = self._env, self.tasks
        self._campaign = campaign
        scorer = Scorer(tasks.truth, "accuracy", tasks.prelabel)
        self._observer = Observer(campaign, scorer, budget, progress)
        campaign.watch_blocks(self._block_error.add)
        env.process(self._task_arrivals())
        models = self.models()
        self._given = [model for model in models if model.settings.paid_for]
        for pool, model in enumerate((m for m in models if m not in self._given), len(self.crowds)):
            env.process(self._loudly(self._serve(pool, model)))
        for crowd in self.crowds:
            env.process(self._worker_arrivals(crowd))
        if self._deadline is not None:
            env.process(self._watch_deadline(self._deadline))
        with suppress(EmptySchedule):
            while self._stop_reason is None:
                env.step()
        if self._failure:
            raise self._failure
        self._stop_reason = reason = self._stop_reason or "no_eligible_workers"
        time = min(env.now, math.inf if self._deadline is None else self._deadline) / 1000
        self._add_tasks(self.n_tasks, time)
        return self._observer.finish(reason, time, self._measures)

    def _measures(self, labels: Labels) -> dict[str, Any]:
        return {
            "mode": "simulation",
            **paper_measures(labels, self.tasks, self.crowds[0]),
            "estimator_mse": self._block_error.mean,
        }

    def _loudly(self, process: Process) -> Process:
        """SimPy would raise a failure only after the moment's other events, which may end a run."""
        try:
            yield from process
        except Exception as error:
            self._failure = error
            self._end("failed")

    def _end(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason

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
        if self._given and ids:
            numbers = np.arange(self._arrived, until)
            answers = {m.settings.name: TaskRows(ids, m.answer(numbers)) for m in self._given}
            self._campaign.assist(Assistance(answers))
        self._arrived = until

    def _worker_arrivals(self, crowd: Crowd) -> Process:
        env = self._env
        for visit in visits(crowd.settings, crowd.seed):
            yield env.timeout(visit.time - env.now)
            worker = crowd.worker(visit.worker)
            if worker.name not in self._present:
                self._present.add(worker.name)
                env.process(self._loudly(self._work(crowd, worker, visit)))

    def _work(self, crowd: Crowd, worker: Worker, visit: Visit) -> Process:
        env, campaign, name = self._env, self._campaign, worker.name
        size, pool = self._platform.page_size, self.crowds.index(crowd)
        worked, now = False, env.now / 1000
        for page_number in range(max(1, round(worker.stamina / size))):
            tasks, _, gold = campaign.deal(name, size, pool, now)
            if not (tasks or gold):
                self._refusals[crowd] += not worked
                break
            worked = True
            if page_number == visit.abandons:
                yield from self._abandon(name, [self.tasks.ids[task] for task in tasks] + gold)
                return
            labels, milliseconds = crowd.answer(worker, tasks) if tasks else ([], [])
            gold_votes, gold_times = self._answer_gold(worker, gold) if gold else ([], [])
            yield env.timeout(sum(milliseconds + gold_times))
            now = env.now / 1000
            campaign.hand_in(name, labels, [time / 1000 for time in milliseconds], now)
            if gold:
                campaign.tell(gold_votes, seconds=[time / 1000 for time in gold_times])
            self._observer.after_votes(now)
            self._note_activity()
        if worked:
            campaign.leave(name, time=now)
        self._present.remove(name)
        self._stir()
        self._end_if_stuck()

    def _serve(self, pool: int, model: Model) -> Process:
        env, campaign, name = self._env, self._campaign, model.settings.name
        while True:
            tasks = campaign.deal(name, model.page_size, pool, env.now / 1000)[0]
            if tasks:
                yield env.timeout(model.milliseconds(len(tasks)))
                campaign.hand_in_model(name, model.answer(tasks), env.now / 1000)
                self._observer.after_votes(env.now / 1000)
                self._note_activity()
            else:
                self._unwanted.add(pool)
                self._end_if_stuck()
                yield self._stirred & env.timeout(_MODEL_REST)

    def _stir(self) -> None:
        if self._stirred.callbacks:
            self._stirred.succeed()
            self._stirred = self._env.event()

    def _answer_gold(
        self, worker: Worker, gold: list[str]
    ) -> tuple[list[tuple[str, str, str]], list[int]]:
        labels, times = self._gold.answer(worker, [int(q.removeprefix(_GOLD)) for q in gold])
        pairs = zip(gold, labels, strict=True)
        return [(question, worker.name, self.classes[label]) for question, label in pairs], times

    def _abandon(self, worker: str, tasks: list[str]) -> Process:
        self._campaign.leave(worker, time=self._env.now / 1000)
        yield self._env.timeout(round(self._platform.expiry_minutes * 60_000))
        for task in tasks:
            self._campaign.expire(task, worker, time=self._env.now / 1000)
        self._present.remove(worker)
        self._abandoned += 1
        if self._abandoned >= self._most_abandoned:
            self._end("no_eligible_workers")

    def _note_activity(self) -> None:
        self._last_activity = self._env.now
        self._abandoned = 0
        self._refusals.clear()
        self._unwanted.clear()
        self._stir()

    def _end_if_stuck(self) -> None:
        campaign = self._campaign
        if self._refusals.total() >= MAX_VISITS_PER_PAGE and self._arrived == self.n_tasks:
            self._end("no_eligible_workers")
        if campaign.in_flight or self._arrived < self.n_tasks:
            return
        if campaign.out_of_money:
            self._end("budget")
        elif campaign.satisfied:
            self._end("finished")
        elif self._unwanted and self._unwanted >= campaign.affordable_pools:
            self._end("budget")
        elif self._refusals.total() <= 1 and (
            (wake := campaign.wake_at() * 1000) > self._last_activity + _IDLE_TIME
        ):
            # Asked only as a lull begins, or a policy that always waits would never be given up.
            self._last_activity = wake
        elif self._env.now - self._last_activity >= _IDLE_TIME and all(
            self._refusals[crowd] >= _visits_to_try(crowd.settings) for crowd in self.crowds
        ):
            self._end("budget" if campaign.short_of_money else "no_eligible_workers")


def _visits_to_try(pool: PoolSettings) -> float:
    """Enough for every member to have come, but for a chance of about one in 20,000."""
    if pool.visits_per_hour < 1e-9:
        return 0
    return _STRANGERS_TRIED if pool.size is None else pool.size * (math.log(pool.size) + 10)
