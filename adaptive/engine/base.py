"""One labelling job, driven from outside by asking and telling."""

import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.data.assistance import Assistance
from adaptive.data.errors import InputError, PluginError, blame, suggestion
from adaptive.data.ledger import UNITS
from adaptive.data.limits import MAX_CLASSES, MAX_TASKS
from adaptive.data.parts import split_call
from adaptive.data.state import ANYONE, STRANGER, Backlog, CampaignState
from adaptive.data.terms import Kind, Terms
from adaptive.data.votes import NO_LABEL
from adaptive.engine import arguments, journal
from adaptive.engine.appraisal import appraise
from adaptive.engine.courier import Courier, PolicyCall
from adaptive.engine.gold import GoldDesk
from adaptive.engine.holdings import Holdings
from adaptive.engine.labels import Labels, final_labels
from adaptive.estimators import as_estimator
from adaptive.estimators.beliefs import Beliefs
from adaptive.estimators.estimator import Estimator
from adaptive.log.writing import EventLog
from adaptive.policies import DEFAULT_POLICY, make_policy
from adaptive.policies.block_closer import BlockCloser
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.view import News, View

_NUMBERS = (float, int, np.floating, np.integer)

Dealt = tuple[list[int], list[Kind], list[str]]  # tasks by number, their kinds, and gold questions


class Assignment(NamedTuple):
    task: str
    kind: Kind


class BaseCampaign:
    """Has no clock and knows no truth. Every `time` is in seconds, and defaults to the last one.

    A call checks its arguments, then calls `_at`, and only then changes anything.
    """

    def __init__(
        self,
        classes: Sequence[str],
        terms: Terms,
        *,
        policy: Policy | str = DEFAULT_POLICY,
        estimator: Estimator | str | None = None,
        seed: int = 0,
        log: EventLog | None = None,
        backlog: Backlog | None = None,
    ) -> None:
        classes = arguments.names(classes, "class")
        if not 1 <= len(classes) <= MAX_CLASSES:
            raise InputError(f"Give between 1 and {MAX_CLASSES} classes, not {len(classes)}.")
        if not isinstance(terms, Terms):
            raise InputError(f"terms must be a Terms, such as Terms(budget=100), not {terms!r}.")
        seed = arguments.whole_number(seed, "seed", 0)
        policy, estimator = make_parts(policy, estimator)
        self._state = state = CampaignState(classes, terms, backlog)
        self._log = log or EventLog(None)
        self._loggable(chain(classes, (pool.name for pool in terms.pools)))
        self._class_index = {name: index for index, name in enumerate(classes)}
        self._pool_index = {pool.name: index for index, pool in enumerate(terms.pools)}
        self._held = Holdings(state)
        self._gold = GoldDesk(state, self._log)
        self._courier = Courier(state, self._log)
        self._last_vote_time = 0.0
        self._ended = False
        self._adopt(policy, estimator, seed)
        self._names = journal.started(self._log, state, policy, estimator, seed)

    def _adopt(self, policy: Policy, estimator: Estimator, seed: int) -> None:
        """Put a policy in charge of the job as it stands."""
        state = self._state
        self._policy, self._policy_call = policy, PolicyCall(policy, self._courier)
        self._beliefs = Beliefs(estimator, state.store)
        self._onlooker = Beliefs(estimator, state.store)
        self._news = News(arrived=list(range(len(state.task_ids))))
        policy.view = View(state, self._beliefs, self._courier.outbox, seed)
        policy.block_closer = BlockCloser(state, estimator, self._courier.outbox)
        with blame(policy):  # what it has to tell waits until the log has named it
            policy.start()

    @property
    def spent(self) -> float:
        return self._state.ledger.spent / UNITS

    @property
    def in_flight(self) -> int:
        return self._state.ledger.in_flight

    @property
    def satisfied(self) -> bool:
        """Nothing is in flight, and the policy has heard all the news and wants no more."""
        if self.in_flight or self._news or not self._policy.view.all_arrived:
            return False
        with self._policy_call:
            return self._policy.finished()

    def add_tasks(
        self,
        tasks: Sequence[str],
        *,
        prelabels: Mapping[str, str] | None = None,
        features: Floats | None = None,
        time: float | None = None,
    ) -> None:
        """Tasks that the campaign has already are skipped, so repeating a call is safe."""
        state, tasks = self._state, arguments.names(tasks, "task")
        self._loggable(tasks)
        if clash := next((task for task in tasks if task in self._gold.answers), None):
            raise InputError(f"{clash!r} is a gold question already. Give tasks ids of their own.")
        fresh = [place for place, task in enumerate(tasks) if task not in state.task_index]
        ids = [tasks[place] for place in fresh]
        if len(state.task_ids) + len(ids) > MAX_TASKS:
            raise InputError(f"A campaign takes at most {MAX_TASKS:,} tasks.")
        given = {} if prelabels is None else arguments.labels_by_task(prelabels, "prelabels")
        guesses = [self._label(given[task]) if task in given else NO_LABEL for task in ids]
        if features is not None:
            features = arguments.features(features, len(tasks), state.store.features)[fresh]
        self._at(time)
        self._news.arrived += (new := state.add_tasks(ids, guesses))
        if features is not None:
            state.store.add_features([*new], features)
        journal.arrived(self._log, state, ids, given, features)

    def _assist(self, given: Assistance) -> None:
        state = self._at(None)
        store = state.store
        models = {name: [*map(self._task, rows.tasks)] for name, rows in given.models.items()}
        described = [*map(self._task, given.features.tasks)] if given.features else []
        known = [*map(self._task, given.known)]
        labels = [*map(self._label, given.known.values())]
        if given.features:
            arguments.features(given.features.values[:1], 1, store.features)
            store.add_features(described, given.features.values)
        for name, tasks in models.items():
            store.add_model(name, tasks, given.models[name].values)
            state.modelled.get(self._pool_index.get(name, -1), set()).update(tasks)
        store.add_known(known, labels)
        state.known_as_gold.update(map(self._task, given.gold))
        self._news.changed += chain(described, *models.values(), known)
        journal.assisted(self._log, state, given)

    def add_gold(self, answers: Mapping[str, str]) -> None:
        """Questions with known answers, which `terms.gold` mixes into named workers' pages."""
        state, answers = self._state, arguments.labels_by_task(answers, "answers")
        self._loggable(answers)
        if clash := next((task for task in answers if task in state.task_index), None):
            raise InputError(f"{clash!r} is a task already. Give gold questions ids of their own.")
        labels = {task: self._label(label) for task, label in answers.items()}
        self._at(None)
        self._gold.add(labels)
        journal.note(self._log, state, "gold_added", answers=answers)

    def ask(
        self,
        worker: str | None = None,
        limit: int = 1,
        *,
        pool: str | None = None,
        time: float | None = None,
    ) -> list[Assignment]:
        """Up to `limit` tasks for a worker, with their price reserved.

        Without a worker, anybody may answer them, and a task may be listed more than once.
        """
        limit, number = arguments.whole_number(limit, "limit", 1), self._pool(pool)
        if worker is not None:
            self._loggable([arguments.text(worker, "A worker's id")])
        state = self._at(time)
        tasks, kinds, gold = self._deal(worker, limit, number)
        ids = [state.task_ids[task] for task in tasks]
        return [*map(Assignment, ids, kinds), *(Assignment(task, "gold") for task in gold)]

    def _deal(self, worker: str | None, limit: int, pool: int) -> Dealt:
        state, desk = self._state, self._gold
        who, room = ANYONE, limit
        if worker is None and pool in state.modelled:
            worker = state.terms.pools[pool].name
        if worker is not None:
            who = state.worker(worker, pool)
            pool = state.store.worker_pool[who]
            if (most := state.terms.max_tasks_per_worker) and pool not in state.modelled:
                room = min(limit, most - state.load[who])
        else:
            room = self._room_for_anyone(pool, limit)
        gold = desk.due(who)[: max(room, 0)] if desk.answers and who != ANYONE else []
        room = 0 if who in desk.banned else room - len(gold)
        page = Page(state, who, pool, room)
        try:
            with self._policy_call:
                self._deliver_news()
                if room > 0 and state.task_ids:
                    self._policy.fill(page)
                # A worker is tested only if there is work to follow.
                if gold and not (len(page) or (room == 0 and not self._policy.finished())):
                    gold = []
        except BaseException:
            self._take_back(page)
            raise
        tasks, kinds = page.tasks, page.kinds
        self._held.add(who, pool, tasks, kinds)
        gold = gold and desk.assign(who, gold)
        journal.asked(self._log, state, worker, pool, limit, tasks, kinds, gold)
        return tasks, kinds, gold

    def _room_for_anyone(self, pool: int, limit: int) -> int:
        return limit

    def _take_back(self, page: Page) -> None:
        """The policy failed, so nobody will see what it has reserved money for."""
        for task, kind in zip(page.tasks, page.kinds, strict=True):
            self._release(task, page.worker, page.pool, kind)

    def _accept(
        self,
        worker: int,
        pool: int,
        tasks: list[int],
        kinds: list[Kind],
        labels: list[int],
        seconds: Sequence[float | None],
        asked: bool = True,
    ) -> None:
        answers, ids = list(zip(tasks, repeat(worker), labels)), self._state.task_ids
        self._state.store.add(answers)
        if pool in self._state.store.expert_pools:
            self._state.store.add_known(tasks, labels)
        if asked:
            self._news.answered += answers
        else:
            self._news.changed += tasks
        self._pay(worker, pool, [ids[task] for task in tasks], kinds, labels, seconds, asked)

    def _accept_model(
        self, worker: int, tasks: list[int], probabilities: Floats, asked: bool = True
    ) -> None:
        state, rows = self._state, probabilities.astype(np.float32)
        pool = state.store.worker_pool[worker]
        state.store.add_model(state.terms.pools[pool].name, tasks, rows)
        state.ledger.settle(pool, "model", len(tasks))
        (self._news.modelled if asked else self._news.changed).extend(tasks)
        self._last_vote_time = state.time
        journal.model_bought(self._log, state, worker, tasks, rows, asked)

    def _pay(
        self,
        worker: int,
        pool: int,
        ids: list[str],
        kinds: list[Kind],
        labels: list[int],
        seconds: Sequence[float | None],
        asked: bool = True,
    ) -> None:
        state = self._state
        for kind in set(kinds):
            state.ledger.settle(pool, kind, kinds.count(kind))
        self._last_vote_time = state.time
        journal.voted(
            self._log, state, worker, pool, zip(ids, kinds, labels, seconds, strict=True), asked
        )

    def expire(
        self,
        task: str,
        worker: str | None = None,
        *,
        time: float | None = None,
        pool: str | None = None,
    ) -> None:
        """An assignment will not be answered. Its money is released.

        Without a worker, it is the task's oldest that anybody, or anybody in `pool`, may answer.
        """
        state, among = self._state, None if pool is None else self._pool(pool)
        who = ANYONE if worker is None else state.worker_index.get(worker, STRANGER)
        index = None if task in self._gold.answers else self._task(task)
        self._at(time)
        if index is None:
            if not self._gold.release(task, who):
                return
        elif terms := self._held.take(index, who, among):
            self._release(index, who, *terms)
            if terms[0] in state.modelled:
                self._news.modelled.append(index)
            else:
                if who != ANYONE:
                    state.load[who] -= 1
                self._news.released.append(index)
        else:
            return
        where = {} if pool is None else {"pool": pool}
        journal.note(self._log, state, "assignment_expired", task=task, worker=worker, **where)

    def _release(self, task: int, worker: int, pool: int, kind: Kind) -> None:
        state = self._state
        state.ledger.release(pool, kind)
        if pool in state.modelled:
            state.modelled[pool].discard(task)
        else:
            state.unask(task, worker)

    def exhaust(self, task: str, *, time: float | None = None) -> None:
        """Nobody else can answer this task, so it is assigned no more."""
        index, state = self._task(task), self._at(time)
        if state.cap[index]:
            state.cap[index] = 0
            journal.note(self._log, state, "task_exhausted", task=task)

    def leave(self, worker: str, *, time: float | None = None) -> None:
        """A worker has gone for now, so work that was kept for them can go to others."""
        known, state = worker in self._state.worker_index, self._at(time)
        if known:
            self._news.left.append(state.worker_index[worker])
            journal.note(self._log, state, "worker_left", worker=worker)

    def labels(self) -> Labels:
        """The labels as they stand. Looking changes no later decision."""
        state = self._state
        return final_labels(self._onlooker, state, self._verdicts())

    def _end(self, time: float | None) -> tuple[Labels, bool]:
        """The final labels, and whether the policy had all that it wanted."""
        state = self._at(time)
        for task, worker in list(self._held):
            self.expire(
                state.task_ids[task], None if worker == ANYONE else state.worker_ids[worker]
            )
        for question, worker in self._gold.held:
            self.expire(question, state.worker_ids[worker])
        with self._policy_call:
            self._deliver_news()
            satisfied = self.satisfied
            self._policy.stop()
        self._ended = True
        labels = final_labels(self._beliefs, state, self._verdicts())
        return labels, satisfied

    def _summarise(self, labels: Labels, reason: str, scores: Mapping[str, Any]) -> dict[str, Any]:
        summary = {
            **self._names,
            **journal.totals(self._state, labels),
            "workers_banned": len(self._gold.banned),
            "duration": self._last_vote_time,
            "accuracy": None,
            **scores,
            "stop_reason": reason,
        }
        if self._log.detailed:
            journal.appraised(self._log, self._state, appraise(self._beliefs, self._state, labels))
        journal.finished(self._log, self._state, labels, summary)
        return summary

    def _deliver_news(self) -> None:
        if self._news:
            news, self._news = self._news, News()
            self._policy.observe(news)

    def _verdicts(self) -> Mapping[int, int]:
        with self._policy_call:
            verdicts = self._policy.verdicts()
            if not (
                isinstance(verdicts, Mapping)
                and _all_below(verdicts, len(self._state.task_ids))
                and _all_below(verdicts.values(), len(self._state.classes))
            ):
                raise PluginError(
                    "The policy must give verdicts that map the numbers of tasks to those of "
                    f"classes, not {reprlib.repr(verdicts)}."
                )
        return verdicts

    def _at(self, time: float | None) -> CampaignState:
        if self._ended:
            raise InputError("This campaign has finished, or was closed.")
        if time is not None:
            if not (isinstance(time, _NUMBERS) and -math.inf < time < math.inf):
                raise InputError(f"time must be a number of seconds, not {time!r}.")
            if time > self._state.time:
                self._state.time = float(time)
        return self._state

    def _task(self, name: str) -> int:
        try:
            return self._state.task_index[name]
        except (KeyError, TypeError):
            raise InputError(f"Unknown task {name!r}. Add it with add_tasks() first.") from None

    def _label(self, name: str) -> int:
        try:
            return self._class_index[name]
        except (KeyError, TypeError):
            hint = suggestion(str(name), self._class_index)
            raise InputError(f"Unknown label {name!r}. {hint}") from None

    def _pool(self, name: str | None) -> int:
        if name is not None and name not in self._pool_index:
            raise InputError(f"Unknown pool {name!r}. {suggestion(str(name), self._pool_index)}")
        return 0 if name is None else self._pool_index[name]

    def _loggable(self, ids: Iterable[str]) -> None:
        if self._log.enabled:
            arguments.encodable(ids)


def make_parts(policy: Policy | str, estimator: Estimator | str | None) -> tuple[Policy, Estimator]:
    if isinstance(policy, str):
        name, values = split_call(policy)
        estimator = values.pop("estimator", estimator)
        policy = make_policy(name, values)
    if not isinstance(policy, Policy):
        raise InputError(f"policy must be a name or a Policy object, not {policy!r}.")
    if hasattr(policy, "view"):
        raise InputError("This policy object already serves a campaign. Make a new one.")
    return policy, as_estimator(estimator or policy.default_estimator)


def _all_below(numbers: Iterable[object], end: int) -> bool:
    return all(isinstance(number, int | np.integer) and 0 <= number < end for number in numbers)
