"""The SimPy marketplace: tasks and workers arrive, take pages from the engine, and hand them in."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import simpy
from simpy.core import EmptySchedule

from adaptive.data.answers import Answers
from adaptive.data.limits import MAX_VISITS_PER_PAGE
from adaptive.engine.engine import Engine
from adaptive.engine.labels import Labels
from adaptive.log.writing import Coded
from adaptive.supplies.draws import stream
from adaptive.supplies.marketplace.finished_pages import FinishedPages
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

Process = Iterator[float | simpy.Event]  # of waits: so many milliseconds, or for an event

_IDLE_TIME = 9 * HOUR  # without a vote, before a job is given up; a policy may name a later time
_STRANGERS_TRIED = 20
_MOST_ABANDONED = 20_000  # pages in a row
_MOST_ABANDONED_FOR_SURE = 200  # where the settings show that no page can be handed in
_MODEL_REST = 60_000  # milliseconds before a model that got no work is offered again
_REFERENCE_TASKS = 2048  # a fixed number, so that more tasks leave the first ones as they were
# Answers reach the engine together, once there is one for this share of the tasks, or this many.
_BATCH_SHARE, _LARGEST_BATCH = 1 / 20, 2048


class Marketplace:
    """Every event has its exact time, but the engine hears of arrivals and answers in batches.

    It is brought up to date before anybody is turned away, so no work is lost to old news.
    """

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
        self._arrived = self._admitted = self._batch = 0
        self._finished = FinishedPages()
        self._present: set[str] = set()
        self._refusals: Counter[Crowd] = Counter()  # since the last sign of life
        self._abandoned = 0
        hopeless = all(pool.abandon_share == 1 or not pool.visits_per_hour for pool in pools)
        self._most_abandoned = _MOST_ABANDONED_FOR_SURE if hopeless else _MOST_ABANDONED
        self._last_activity = 0.0
        self._model_pools = models
        self._unwanted: set[int] = set()  # model pools that got no work since the last activity
        self._stirred = self._env.event()  # what those wait for

    def make_gold(self, count: int) -> dict[str, int]:
        """Questions like the job's own tasks."""
        settings = replace(self._task_settings, count=count)
        questions = Tasks(settings, int(stream(self.crowds[0].seed, "gold").integers(2**53)))
        self._gold = Crowd(self.crowds[0].settings, questions, self.crowds[0].seed)
        return {f"gold-{n}": label for n, label in enumerate(questions.truth.tolist())}

    def models(self) -> list[Model]:
        if not self._model_pools:
            return []
        crowd, seed = self.crowds[0], self.crowds[0].seed
        reference = Tasks(replace(self._task_settings, count=_REFERENCE_TASKS), seed)
        hard = hardness(crowd, Crowd(crowd.settings, reference, seed), self.tasks)
        return [Model(pool, self.tasks, hard, seed) for pool in self._model_pools]

    def run(self, engine: Engine, progress: Progress | None) -> Outcome:
        env, tasks = self._env, self.tasks
        self._engine, self._state = engine, engine.state
        self._observer = Observer(engine, Scorer(tasks.truth, "accuracy", tasks.prelabel), progress)
        engine.journal.watcher = self._block_error.watcher(engine.table.sources)
        models = self.models()
        self._given = [model for model in models if model.settings.paid_for]
        self._resume(self._task_arrivals())
        for pool, model in enumerate((m for m in models if m not in self._given), len(self.crowds)):
            self._resume(self._serve(pool, model))
        for pool, crowd in enumerate(self.crowds):
            self._resume(self._worker_arrivals(pool, crowd))
        if self._deadline is not None:
            self._resume(self._watch_deadline(self._deadline))
        with suppress(EmptySchedule):
            while self._stop_reason is None:
                env.step()
        time = min(env.now, math.inf if self._deadline is None else self._deadline) / 1000
        self._state.time = time
        self._hand_in()
        self._arrived = self.n_tasks
        self._admit(after_end=True)
        return self._observer.finish(self._stop_reason or "no_eligible_workers", self._measures)

    def _measures(self, labels: Labels) -> dict[str, Any]:
        return {
            "mode": "simulation",
            **paper_measures(labels, self.tasks, self.crowds[0]),
            "estimator_mse": self._block_error.mean,
        }

    def _resume(self, process: Process, _: object = None) -> None:
        """Run a process to its next wait. A SimPy `Process` would add two events to each visit."""
        for wait in process:
            event = wait if isinstance(wait, simpy.Event) else simpy.Timeout(self._env, wait)
            event.callbacks.append(partial(self._resume, process))
            break

    def _end(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason

    def _watch_deadline(self, deadline: int) -> Process:
        yield deadline
        yield 0.5  # what happens at the deadline itself still counts
        self._end("deadline")

    def _task_arrivals(self) -> Process:
        times, counts = np.unique(self.tasks.arrival, return_counts=True)
        for time, until in zip(times.tolist(), counts.cumsum().tolist(), strict=True):
            if time:
                yield time - self._env.now
            self._arrived, self._state.time = until, time / 1000
            self._batch = min(int(until * _BATCH_SHARE), _LARGEST_BATCH)
            if until - self._admitted >= _LARGEST_BATCH:
                self._admit()
            self._note_activity(time)

    def _admit(self, *, after_end: bool = False) -> None:
        """Tell the engine of the tasks that have come since it last heard."""
        if self._admitted == self._arrived:
            return
        engine, tasks, new = self._engine, self.tasks, slice(self._admitted, self._arrived)
        self._admitted, times = self._arrived, tasks.arrival[new] / 1000
        earlier = None if after_end or times[0] == self._state.time else times
        logged: dict[str, Any] = {}
        if engine.journal.log.detailed:
            logged["truth"] = Coded(self.classes, tasks.truth[new])
            logged["true_delta"] = self.crowds[0].true_gaps[new].round(4)
        numbers = engine.add_tasks(
            tasks.ids[new],
            prelabels=None if tasks.prelabel is None else tasks.prelabel[new],
            features=None if tasks.features is None else tasks.features[new],
            times=earlier,
            logged=logged | {"after_end": True} if after_end else logged,
        )
        for model in self._given:
            source = engine.table.model(model.settings.name)
            answers = Answers.of_model(numbers, source, model.answer(numbers))
            answers.time = earlier
            engine.receive(answers, "free")
        if not engine.ledger.in_flight:  # or earlier votes may be still to come
            engine.journal.log.catch_up()

    def _hand_in(self) -> bool:
        """Bring the engine up to date. Whether any answers were due."""
        self._admit()
        if not self._finished.tasks:
            return False
        self._state.due = 0
        self._engine.receive(self._finished.take(timed=self._engine.journal.log.detailed))
        self._observer.after_answers()
        return True

    def _worker_arrivals(self, pool: int, crowd: Crowd) -> Process:
        present, now = self._present, 0
        for visit in visits(crowd.settings, crowd.seed):
            yield visit.time - now
            now = visit.time
            worker = crowd.worker(visit.worker)
            if worker.name not in present:
                present.add(worker.name)
                self._resume(self._work(pool, crowd, worker, visit))

    def _work(self, pool: int, crowd: Crowd, worker: Worker, visit: Visit) -> Process:
        engine, state, finished = self._engine, self._state, self._finished
        size, worked, now = self._platform.page_size, False, visit.time
        state.time = now / 1000
        source = engine.table.worker(worker.name, pool)
        for page_number in range(max(1, round(worker.stamina / size))):
            if self._admitted < self._arrived:
                self._admit()
            tasks = engine.deal(source, size, pool, self._hand_in)[0]
            if not tasks:
                self._refusals[crowd] += not worked
                break
            worked = True
            if page_number == visit.abandons:
                yield from self._abandon(worker.name, source, tasks)
                return
            gold = [task for task in tasks if task < 0] if tasks[-1] < 0 else None
            if gold:
                tasks = tasks[: -len(gold)]
            delay = crowd.milliseconds(worker, tasks)
            if gold:
                delay += self._gold.milliseconds(worker, [~task for task in gold])
            yield delay
            now += delay
            state.time = time = now / 1000
            finished.add(crowd, worker, source, tasks, time)
            if gold:
                finished.add(self._gold, worker, source, gold, time)
            state.due = len(finished.tasks)
            if gold or state.due >= self._batch:  # a ban must come before the next page
                self._hand_in()
            self._note_activity(now)
        if worked:
            engine.leave(source)
        self._present.remove(worker.name)
        self._stir()
        self._end_if_stuck()

    def _serve(self, pool: int, model: Model) -> Process:
        env, engine = self._env, self._engine
        source = engine.table.worker(model.settings.name, pool)
        while True:
            self._state.time = env.now / 1000
            self._admit()
            if tasks := engine.deal(source, model.page_size, pool, self._hand_in).tasks:
                yield model.milliseconds(len(tasks))
                self._state.time = env.now / 1000
                self._hand_in()
                engine.receive(Answers.of_model(tasks, source, model.answer(tasks)))
                self._observer.after_answers()
                self._note_activity(env.now)
            else:
                self._unwanted.add(pool)
                self._end_if_stuck()
                yield self._stirred & env.timeout(_MODEL_REST)

    def _stir(self) -> None:
        if self._stirred.callbacks:
            self._stirred.succeed()
            self._stirred = self._env.event()

    def _abandon(self, name: str, source: int, tasks: list[int]) -> Process:
        self._engine.leave(source)
        yield round(self._platform.expiry_minutes * 60_000)
        self._state.time = self._env.now / 1000
        self._engine.expire(tasks, source)
        self._present.remove(name)
        self._abandoned += 1
        if self._abandoned >= self._most_abandoned:
            self._end("no_eligible_workers")

    def _note_activity(self, now: float) -> None:
        self._last_activity = now
        self._abandoned = 0
        if self._refusals or self._unwanted:
            self._refusals.clear()
            self._unwanted.clear()
            self._stir()

    def _end_if_stuck(self) -> None:
        engine, refusals = self._engine, self._refusals
        if self._arrived < self.n_tasks:
            return
        if refusals and refusals.total() >= MAX_VISITS_PER_PAGE:
            self._end("no_eligible_workers")
        if engine.ledger.in_flight > self._state.due:
            return
        self._hand_in()
        left, prices = engine.ledger.left, engine.ledger.prices
        if engine.out_of_money:
            self._end("budget")
        elif engine.planner.satisfied:
            self._end("finished")
        elif self._unwanted and all(
            pool in self._unwanted or left < min(own.values()) for pool, own in enumerate(prices)
        ):
            self._end("budget")
        elif refusals.total() <= 1 and (
            (wake := engine.planner.wake_at() * 1000) > self._last_activity + _IDLE_TIME
        ):
            # Asked only as a lull begins, or a policy that always waits would never be given up.
            self._last_activity = wake
        elif self._env.now - self._last_activity >= _IDLE_TIME and all(
            refusals[crowd] >= _visits_to_try(crowd.settings) for crowd in self.crowds
        ):
            self._end("budget" if engine.short_of_money else "no_eligible_workers")


def _visits_to_try(pool: PoolSettings) -> float:
    """Enough for every member to have come, but for a chance of about one in 20,000."""
    if pool.visits_per_hour < 1e-9:
        return 0
    return _STRANGERS_TRIED if pool.size is None else pool.size * (math.log(pool.size) + 10)
