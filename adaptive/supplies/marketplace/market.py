"""The SimPy marketplace: tasks and workers arrive, take pages from the engine, and hand them in."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import simpy
from simpy.core import EmptySchedule

from adaptive.data.arrays import Floats
from adaptive.engine.engine import Engine
from adaptive.engine.labels import Labels
from adaptive.supplies.draws import stream
from adaptive.supplies.marketplace.finished_pages import FinishedPages
from adaptive.supplies.marketplace.lull import Lull
from adaptive.supplies.marketplace.measures import BlockError, paper_measures
from adaptive.supplies.marketplace.models import Model, hardness
from adaptive.supplies.marketplace.settings import (
    ModelSettings,
    PlatformSettings,
    PoolSettings,
    TaskSettings,
)
from adaptive.supplies.marketplace.staff import Process, Rota
from adaptive.supplies.marketplace.timeline import HOUR, STEADY, Timeline
from adaptive.supplies.marketplace.visits import Visit, visits
from adaptive.supplies.marketplace.world import Crowd, Tasks, Worker
from adaptive.supplies.scoring import Observer, Outcome, Progress, Scorer

_MODEL_REST = 60_000  # milliseconds before a model that got no work is offered again
_REFERENCE_TASKS = 2048  # a fixed number, so that more tasks leave the first ones as they were
# Answers reach the engine together, once there is one for this share of the tasks, or this many.
_BATCH_SHARE, _LARGEST_BATCH = 1 / 20, 2048
_OLDEST_NEWS = 1 / 20  # or once one has waited for this share of the time that a task is allowed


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
        timeline: Timeline = STEADY,
    ) -> None:
        self.tasks = Tasks(tasks, seed, timeline)
        self.crowds = [Crowd(pool, self.tasks, seed, timeline) for pool in pools]
        self._timeline = timeline
        self.rubric = self.tasks.rubric
        self._by_papers = not tasks.is_rubric  # whether their measures apply
        self.n_tasks = tasks.count
        self._task_settings = tasks
        self._platform = platform
        self._deadline = None if deadline_hours is None else round(deadline_hours * HOUR)
        self.env = simpy.Environment()
        self._stop_reason: str | None = None
        self._block_error = BlockError(self.crowds)
        self._arrived = self._admitted = self._batch = 0
        self.all_arrived = False
        self._arrival_seconds = self.tasks.arrival / 1000
        self._finished = FinishedPages()
        self._hand_in_by = self._oldest_news = math.inf
        self._rota: Rota | None = None
        self._present: set[str] = set()
        self._model_pools = models

    def make_gold(self, count: int) -> dict[str, Any]:
        """Questions like the job's own tasks."""
        settings = replace(self._task_settings, count=count)
        questions = Tasks(settings, int(stream(self.crowds[0].seed, "gold").integers(2**53)))
        self._gold = self.crowds[0].on(questions)
        return {f"gold-{n}": label for n, label in enumerate(questions.truth.tolist())}

    def models(self) -> list[Model]:
        if not self._model_pools:
            return []
        crowd, seed = self.crowds[0], self.crowds[0].seed
        reference = Tasks(replace(self._task_settings, count=_REFERENCE_TASKS), seed)
        hard = [
            None
            if tasks.rubric[0].values
            else hardness(own, Crowd(own.settings, like, seed), tasks)
            for own, like, tasks in zip(
                crowd.parts or [crowd], reference.each, self.tasks.each, strict=True
            )
        ]
        return [Model(pool, self.tasks, hard, seed, self._timeline) for pool in self._model_pools]

    def run(self, engine: Engine, progress: Progress | None) -> Outcome:
        env, tasks = self.env, self.tasks
        self._engine, self._state = engine, engine.state
        self._observer = Observer(engine, Scorer(self.rubric, tasks.truth, "accuracy"), progress)
        if self._by_papers:
            engine.journal.watcher = self._block_error.watcher(engine.table.sources)
        if tasks.due is not None and engine.planner.hears_answers:
            self._oldest_news = _OLDEST_NEWS * float((tasks.due - tasks.arrival).min())
        models = self.models()
        self._given = [model for model in models if model.settings.paid_for]
        if engine.state.shifts:
            self._rota = Rota(self, engine)
        pools = [crowd.settings for crowd in self.crowds]
        self._lull = Lull(env, engine, self._rota, pools, self._timeline)
        for time, settings in self._timeline.pools:  # first, so as to be first in their moments
            self.resume(self._change(time, settings))
        if self._rota:
            for pool in engine.state.shifts:
                self._rota.start(pool)
        self.resume(self._task_arrivals())
        for pool, model in enumerate((m for m in models if m not in self._given), len(self.crowds)):
            self.resume(self._serve(pool, model))
        for pool, crowd in enumerate(self.crowds):
            if not crowd.settings.is_staff:
                self.resume(self._worker_arrivals(pool, crowd))
        if self._deadline is not None:
            self.resume(self._watch_deadline(self._deadline))
        with suppress(EmptySchedule):
            while self._stop_reason is None:
                env.step()
        end = min(env.now, math.inf if self._deadline is None else self._deadline)
        self._state.time = end / 1000
        self.hand_in()
        if self._rota:  # nobody is paid for the lull that it takes to see that a job is over
            self._rota.payroll.pay(end if self._stop_reason == "deadline" else self._lull.since)
        return self._observer.finish(self._stop_reason or "no_eligible_workers", self._measures)

    def _measures(self, labels: Labels) -> dict[str, Any]:
        if not len(labels):
            warning = "The run ended before any task arrived, so nothing is scored."
            return {"mode": "simulation", "warnings": [warning], "estimator_mse": None}
        if not self._by_papers:
            return {"mode": "simulation", "warnings": []}
        return {
            "mode": "simulation",
            **paper_measures(labels, self.tasks, self.crowds[0]),
            "estimator_mse": self._block_error.mean,
        }

    def resume(self, process: Process, _: object = None) -> None:
        """Run a process to its next wait. A SimPy `Process` would add two events to each visit."""
        for wait in process:
            event = wait if isinstance(wait, simpy.Event) else simpy.Timeout(self.env, wait)
            event.callbacks.append(partial(self.resume, process))
            break

    def _end(self, reason: str) -> None:
        self._stop_reason = self._stop_reason or reason

    def _watch_deadline(self, deadline: int) -> Process:
        yield deadline
        yield 0.5  # what happens at the deadline itself still counts
        self._end("deadline")

    def _change(self, time: int, settings: PoolSettings | ModelSettings) -> Process:
        """Tell the buyer of new terms. Whatever else changes is the hidden world's affair."""
        if time:
            yield time
        engine, rota, pools = self._engine, self._rota, self._state.terms.pools
        pool = next((n for n, old in enumerate(pools) if old.name == settings.name), None)
        if pool is None or pools[pool] == settings.terms():
            return
        self._state.time = time / 1000
        self.hand_in()
        if rota:
            rota.payroll.pay(time)
        engine.change_pool(pool, settings.terms())
        self._observer.pool_changed()
        self._lull.restart(time)
        if rota:
            if pool in self._state.shifts:
                rota.start(pool)
            self.resume(self._wake_staff(rota))

    def _wake_staff(self, rota: Rota) -> Process:
        yield 0  # after the other changes of this moment
        self._state.time = self.env.now / 1000
        rota.wake(self.env.now)

    def _task_arrivals(self) -> Process:
        times, counts = np.unique(self.tasks.arrival, return_counts=True)
        totals, now = counts.cumsum(), 0
        # A policy that needs no answers can wait longer for them, even early in the job.
        patience = 1 if self._engine.planner.hears_answers else 10
        sizes = np.minimum(totals * patience, self.n_tasks) * _BATCH_SHARE
        batches = np.minimum(sizes.astype(int), _LARGEST_BATCH)
        moments = zip(times.tolist(), totals.tolist(), batches.tolist(), strict=True)
        for time, until, batch in moments:
            if time:
                yield time - now
            self._arrived, self._batch, self._state.time, now = until, batch, time / 1000, time
            self.all_arrived = until == self.n_tasks
            if until - self._admitted >= _LARGEST_BATCH:
                self.admit()
            self._lull.restart(time)
            if self._rota:
                self._rota.wake(time)

    def admit(self) -> None:
        """Tell the engine of the tasks that have come since it last heard."""
        if self._admitted == self._arrived:
            return
        engine, tasks, new = self._engine, self.tasks, slice(self._admitted, self._arrived)
        self._admitted, times = self._arrived, self._arrival_seconds[new]
        earlier = None if times.item(0) == self._state.time else times
        logged: dict[str, Any] = {}
        if detailed := engine.journal.log.detailed:
            logged["truth"] = engine.journal.named(tasks.truth[new])
            if self._by_papers:
                logged["true_delta"] = self._logged_gaps[new]
        numbers = engine.add_tasks(
            tasks.ids[new],
            prelabels=None if tasks.prelabel is None else tasks.prelabel[new],
            features=None if tasks.features is None else tasks.features[new],
            times=earlier,
            due=None if tasks.due is None else tasks.due[new] / 1000,
            priority=None if tasks.priority is None else tasks.priority[new],
            logged=logged,
        )
        for model in self._given:
            source = engine.table.model(model.settings.name)
            answers = engine.table.of_model(numbers, source, model.answers(numbers, times))
            answers.time = earlier
            engine.receive(answers, "free")
        if detailed and not engine.ledger.in_flight:  # or earlier votes may be still to come
            engine.journal.log.catch_up()

    @cached_property
    def _logged_gaps(self) -> Floats:
        return self.crowds[0].true_gaps.round(4)

    def hand_in(self) -> bool:
        """Bring the engine up to date. Whether any answers were due."""
        self.admit()
        if not self._finished.tasks:
            return False
        self._state.due, self._hand_in_by = 0, math.inf
        engine, rota = self._engine, self._rota
        answers = self._finished.take(timed=engine.journal.log.detailed or bool(rota))
        engine.receive(answers)
        if rota:
            rota.payroll.pay_if_due(self._lull.since)
        self._observer.after_answers(answers)
        return True

    def _deal(self, source: int, limit: int, pool: int) -> list[int]:
        if self._admitted < self._arrived:
            self.admit()
        if self._rota:
            self._rota.payroll.set_aside(self.env.now)
        return self._engine.deal(source, limit, pool, self.hand_in)[0]

    def page_time(self, crowd: Crowd, worker: Worker, tasks: list[int]) -> int:
        """In milliseconds. Gold questions come last on a page."""
        if tasks[-1] >= 0:
            return crowd.milliseconds(worker, tasks)
        gold = [~task for task in tasks if task < 0]
        tests = self._gold.milliseconds(worker, gold)
        return crowd.milliseconds(worker, tasks[: -len(gold)]) + tests

    def finish_page(
        self, crowd: Crowd, worker: Worker, source: int, tasks: list[int], now: float
    ) -> None:
        state, finished = self._state, self._finished
        state.time = time = now / 1000
        if not finished.tasks:
            self._hand_in_by = now + self._oldest_news
        if gold := tasks[-1] < 0 and [task for task in tasks if task < 0]:
            finished.add(crowd, worker, source, tasks[: -len(gold)], time)
            finished.add(self._gold, worker, source, gold, time)
        else:
            finished.add(crowd, worker, source, tasks, time)
        state.due = len(finished.tasks)
        self._lull.restart(now)
        if gold or state.due >= self._batch or now >= self._hand_in_by:
            self.hand_in()  # a ban must come before the next page

    def _worker_arrivals(self, pool: int, crowd: Crowd) -> Process:
        present, now = self._present, 0
        for visit in visits(crowd.settings, crowd.seed, self._timeline):
            yield visit.time - now
            now = visit.time
            worker = crowd.worker(visit.worker)
            if worker.name not in present:
                present.add(worker.name)
                self.resume(self._work(pool, crowd, worker, visit))

    def _work(self, pool: int, crowd: Crowd, worker: Worker, visit: Visit) -> Process:
        engine, size, worked = self._engine, self._platform.page_size, False
        now = visit.time
        self._state.time = now / 1000
        source = engine.table.worker(worker.name, pool)
        for page_number in range(max(1, round(worker.stamina / size))):
            if not (tasks := self._deal(source, size, pool)):
                self._lull.refusals[pool] += not worked
                break
            worked = True
            if page_number == visit.abandons:
                yield from self._abandon(worker.name, source, tasks)
                return
            yield (delay := self.page_time(crowd, worker, tasks))
            self.finish_page(crowd, worker, source, tasks, now := now + delay)
            if self._rota:
                self._rota.wake(now)
        if worked:
            engine.leave(source)
            if self._rota and engine.planner.policy.hears_departures:
                self._rota.wake(self.env.now)
        self._present.remove(worker.name)
        if self._lull.unwanted:
            self._lull.stir()
        self.end_if_stuck()

    def _serve(self, pool: int, model: Model) -> Process:
        env, engine = self.env, self._engine
        source = engine.table.worker(model.settings.name, pool)
        while True:
            self._state.time = env.now / 1000
            if tasks := self._deal(source, model.page_size, pool):
                yield model.milliseconds(len(tasks))
                self._state.time = env.now / 1000
                self.hand_in()
                rows = model.answers(tasks, self._state.time)
                answers = engine.table.of_model(tasks, source, rows)
                engine.receive(answers)
                self._observer.after_answers(answers)
                self._lull.restart(env.now)
                if self._rota:
                    self._rota.wake(self.env.now)
            else:
                self._lull.unwanted.add(pool)
                self.end_if_stuck()
                news = self._lull.stirred
                if self._rota and (wait := engine.planner.wake_at() - self._state.time) > 0:
                    news |= env.timeout(math.ceil(1000 * wait))  # a night may bring no other
                yield news & env.timeout(_MODEL_REST)

    def _abandon(self, name: str, source: int, tasks: list[int]) -> Process:
        self._engine.leave(source)
        yield round(self._platform.expiry_minutes * 60_000)
        self._state.time = self.env.now / 1000
        if rota := self._rota:
            rota.payroll.set_aside(self.env.now)
        self._engine.expire(tasks, source)
        self._present.remove(name)
        self._lull.abandoned += 1
        if rota:
            rota.wake(self.env.now)
        if self._lull.too_many_abandoned(self.all_arrived):
            self._end("no_eligible_workers")

    def end_if_stuck(self) -> None:
        if not self.all_arrived:
            return
        if self._lull.refusals and self._lull.too_many_refused():
            self._end("no_eligible_workers")
        if self._engine.ledger.in_flight > self._state.due:
            return
        if self.hand_in() and self._rota:
            self._rota.wake(self.env.now)  # so that the policy hears the last answers
        elif reason := self._lull.reason_to_stop():
            self._end(reason)
