"""What the simulator and the replay need of a campaign, beyond what a live job does."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.assistance import Assistance
from adaptive.data.errors import PluginError
from adaptive.engine import journal
from adaptive.engine.base import Assignment, Dealt
from adaptive.engine.intake import Intake
from adaptive.engine.labels import Labels, choose_labels
from adaptive.estimators.block import BlockEstimate
from adaptive.estimators.estimator import Estimate
from adaptive.policies.outbox import ClosedBlock, Decision
from adaptive.policies.policy import Policy

_UNSTATED_WAIT = 5 * 3600.0  # for a policy that may watch the clock, but has no `wake_at`
_MOST_WAKINGS = 1000  # in a row, with nothing bought


class DrivenCampaign(Intake):
    _checkpointed = 0

    @property
    def logged(self) -> bool:
        return self._log.enabled

    @property
    def time(self) -> float:
        return self._state.time

    @property
    def last_vote_time(self) -> float:
        return self._last_vote_time

    @property
    def out_of_money(self) -> bool:
        return self._state.ledger.left < self._state.ledger.cheapest

    @property
    def short_of_money(self) -> bool:
        """Some kind of query can no longer be paid for."""
        ledger = self._state.ledger
        return any(ledger.left < max(prices.values()) for prices in ledger.prices)

    @property
    def answers_by_pool(self) -> dict[str, int]:
        """Those that were paid for, of every kind."""
        answers = {pool.name: 0 for pool in self._state.terms.pools}
        for (pool, _), count in self._state.ledger.bought.items():
            answers[self._state.terms.pools[pool].name] += count
        return answers

    @property
    def affordable_pools(self) -> set[int]:
        ledger = self._state.ledger
        return {n for n, prices in enumerate(ledger.prices) if ledger.left >= min(prices.values())}

    def wake_at(self) -> float:
        """When the policy wants to be asked again. Now, if it is waiting for no time."""
        with self._policy_call:
            time = self._policy.wake_at()
        if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
            raise PluginError(f"The policy's wake_at() must give seconds or None, not {time!r}.")
        return self.time if time is None else max(self.time, float(time))

    def ask_anyone(self, limit: int, pool: str | None = None) -> list[Assignment]:
        """`ask`, moving the clock on while the policy waits. Empty if waiting will not help."""
        page = self.ask(None, limit, pool=pool)
        says_when = type(self._policy).wake_at is not Policy.wake_at
        for waking in range(_MOST_WAKINGS if says_when else 1):
            if page or self.satisfied:
                break
            time = self.wake_at() if says_when else self.time + _UNSTATED_WAIT
            # One more try is always due, as filling a page may itself have freed some tasks.
            if waking and time == self.time:
                break
            page = self.ask(None, limit, pool=pool, time=time)
        return page

    def ask_round(self, count: int) -> list[int]:
        """Up to `count` votes that anybody may give, as the numbers of their tasks."""
        tasks: list[int] = []
        while len(tasks) < count and (page := self.ask_anyone(count - len(tasks))):
            tasks += [self._state.task_index[task] for task, _ in page]
        return tasks

    def start_from(self, votes: Ints, most_votes: Ints) -> None:
        """`record` for rows of task, worker and label, unlogged, with a cap for each task."""
        state = self._state
        state.cap[:] = np.minimum(state.cap, most_votes).tolist()
        task, worker, label = votes[np.argsort(votes[:, 0], kind="stable")].T
        names, worker, loads = np.unique(worker, return_inverse=True, return_counts=True)
        for name in names.tolist():
            state.worker(str(name), 0)
        ends = np.bincount(task, minlength=len(state.asked)).cumsum().tolist()
        workers = tuple(worker.tolist())
        state.asked[:] = [workers[start:end] for start, end in pairwise([0, *ends])]
        state.load[:] = loads.tolist()
        state.store.add([*zip(task.tolist(), workers, label.tolist(), strict=True)])
        self._news.changed += np.unique(task).tolist()

    def fitted_labels(self) -> Ints:
        """The class of each task after a full fit, which the policy then need not repeat."""
        self._beliefs.refit()
        return choose_labels(self._beliefs, self._state, {})

    def deal(self, worker: str, limit: int, pool: int, time: float) -> Dealt:
        """`ask`, by number. Tasks are numbered in order of arrival."""
        self._at(time)
        return self._deal(worker, limit, pool)

    def hand_in(self, worker: str, labels: list[int], seconds: list[float], time: float) -> None:
        """`tell`, by number, for all the tasks that a worker holds."""
        state = self._at(time)
        who = state.worker_index[worker]
        held = self._held.take_all(who)
        self._accept(who, state.store.worker_pool[who], [*held], [*held.values()], labels, seconds)

    def hand_in_open(self, votes: list[tuple[str, str, str]], time: float) -> None:
        """`tell`, unchecked, for new votes on the first pool's assignments for anybody."""
        self._at(time)
        for task, worker, label in votes:
            self._take(task, worker, 0, self._class_index[label], None)

    def hand_in_model(self, worker: str, probabilities: Floats, time: float) -> None:
        """`hand_in` for a model pool, with a row for each task that it holds."""
        state = self._at(time)
        who = state.worker_index[worker]
        self._accept_model(who, [*self._held.take_all(who)], probabilities)

    def choose(self, task: str, candidates: Sequence[str]) -> str:
        """Let the policy pick who answers a task."""
        workers = [self._state.worker(name, 0) for name in candidates]
        with self._policy_call:
            chosen = self._policy.choose_worker(self._task(task), workers)
        if chosen not in workers:
            raise PluginError(f"The policy chose worker {chosen!r}, who is not among {workers}.")
        return self._state.worker_ids[chosen]

    def ask_gold(self, worker: str, among: Collection[str]) -> list[str]:
        """The gold questions that a worker is due, of those that they can answer."""
        who = self._state.worker(worker, 0)
        return self._gold.assign(who, self._gold.due(who, among))

    def credit_gold(self, workers: Sequence[str], answers: Ints) -> None:
        """Rows for `Votes.gold`, numbered by `workers`. They are free, unlogged and ban nobody."""
        rows, numbers = answers.copy(), [self._state.worker(name, 0) for name in workers]
        rows[:, 0] = [numbers[worker] for worker in answers[:, 0].tolist()]
        self._state.store.gold.extend(rows)

    def banned(self, worker: str) -> bool:
        return self._state.worker_index.get(worker) in self._gold.banned

    def quick_labels(self) -> Ints:
        """The class of each arrived task, without waiting for a full fit."""
        beliefs = self._beliefs if self._beliefs.fits else self._onlooker
        if not beliefs.estimator.labels_by_support:
            beliefs.current(may_refit=beliefs is self._onlooker)
        return choose_labels(beliefs, self._state, self._verdicts())

    def estimate(self) -> Estimate:
        """The one behind `labels`."""
        return self._onlooker.current(may_refit=False)

    def watch_blocks(self, watcher: Callable[[Ints, list[str], BlockEstimate], None]) -> None:
        """Show a driver each estimated block: its tasks in order of arrival, and its workers."""
        ids = self._state.worker_ids

        def show(block: ClosedBlock) -> None:
            if block.estimate:
                watcher(block.tasks, [ids[n] for n in block.workers.tolist()], block.estimate)

        self._courier.on_block = show

    def watch_decisions(self, watcher: Callable[[Decision], None]) -> None:
        """Show each of the policy's decisions. Tasks are numbered in order of arrival."""
        self._courier.on_decision = watcher
        self._courier.outbox.wants_decisions = True

    def assist(self, assistance: Assistance) -> None:
        """Take in models' answers, features and known labels, for tasks that have arrived."""
        self._assist(assistance)

    def checkpoint(self, scores: Mapping[str, Any]) -> None:
        journal.checkpoint(self._log, self._state, self._checkpointed, scores)
        self._checkpointed = self._state.ledger.spent

    def end(self, time: float | None) -> tuple[Labels, bool]:
        return self._end(time)

    def summarise(self, labels: Labels, reason: str, scores: Mapping[str, Any]) -> dict[str, Any]:
        return self._summarise(labels, reason, scores)
