"""The lines that the engine writes to its log."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from itertools import chain, islice
from typing import Any

import numpy as np

from adaptive.data.answers import Answers, Numbers
from adaptive.data.arrays import Floats, Growing, Ints, chunks
from adaptive.data.ledger import UNITS
from adaptive.data.parts import describe
from adaptive.data.question import SCORE_COLUMNS, Label
from adaptive.data.settings import values_of
from adaptive.data.state import ANYONE, JobState
from adaptive.data.table import Form
from adaptive.data.terms import KINDS, Kind
from adaptive.data.votes import NO_LABEL
from adaptive.engine.appraisal import appraise
from adaptive.engine.door import Admitted
from adaptive.engine.labels import Labels, stakes
from adaptive.estimators import ESTIMATORS
from adaptive.estimators.beliefs import Beliefs, best_labels
from adaptive.estimators.estimator import Estimator
from adaptive.log.writing import FORMAT, Coded, Event, EventLog
from adaptive.policies import POLICIES
from adaptive.policies.outbox import ClosedBlock, Decision, Note, Outbox
from adaptive.policies.policy import Policy

_STAGES = {"batch", "filter", "correct_label"}


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("adaptive-crowd", "numpy", "scipy", "simpy")}


def _stretches(*columns: Ints | Floats | None) -> tuple[Ints, Ints]:
    """The first row of each stretch in which no column changes, and each row's stretch."""
    given = [column for column in columns if column is not None]
    starts = np.zeros(len(given[0]), bool)
    starts[0] = True
    for column in given:
        starts[1:] |= column[1:] != column[:-1]
    return starts.nonzero()[0], starts.cumsum() - 1


def _grounds(labels: Labels) -> dict[str, Any]:
    """What the labels and their confidence rest on."""
    grounds: dict[str, Any] = {
        "confidence_checked_on": labels.confidence_checked_on,
        "why_unchecked": labels.why_unchecked,
    }
    if labels.models:
        grounds["models"] = labels.models
    if labels.sources:
        grounds["labels_by_source"] = dict(Counter(labels.sources).most_common())
    return grounds


def _figures(labels: Labels) -> dict[str, Any]:
    """One question's part of the summary."""
    unvoted = int((labels.votes == 0).sum())
    return {"votes": int(labels.votes.sum()), "tasks_without_votes": unvoted, **_grounds(labels)}


class Journal:
    """`watcher` is shown each of the policy's notes, whether or not there is a log."""

    def __init__(self, log: EventLog, state: JobState) -> None:
        self.log = log
        self.watcher: Callable[[Note], None] | None = None
        self._state, self._table = state, state.table
        self.several = len(state.table.questions) > 1
        self._pools = [pool.name for pool in state.terms.pools]
        self._names: dict[str, Any] = {}  # by which the summary knows this run
        self._checkpointed = 0
        self._staged = False  # the policy has sent a task to a stage
        self._unnamed: list[Event] = []  # lines whose `tasks` are still numbers
        self._ids = Growing(object)
        log.before_writing = self._name_tasks

    def _ids_of(self, tasks: Ints) -> list[str]:
        """Several times as quick as one by one, as the processor can wait for many at once."""
        if self._table.gold_tasks:
            return self._table.ids(tasks.tolist())
        self._ids.extend(self._table.tasks[len(self._ids.values) :])
        return self._ids.values[tasks].tolist()  # type: ignore[no-any-return]

    def _name_tasks(self) -> None:
        events, self._unnamed, start = self._unnamed, [], 0
        ids = self._ids_of(np.fromiter(chain.from_iterable(e["tasks"] for e in events), np.intp))
        for event in events:
            event["tasks"] = ids[start : (start := start + len(event["tasks"]))]

    def named(self, labels: Ints) -> Any:
        """Labels as a column of the log. With several questions, each line has a list of them."""
        if not self.several:
            return Coded(self._table.classes, labels)
        pairs = zip(self._table.questions, labels.T, strict=True)
        names = (np.array([*each.classes, None], object)[own].tolist() for each, own in pairs)
        return [*zip(*names, strict=True)]

    def _name(self, label: Label | None) -> Any:
        if label is None:
            return None
        return (
            self._table.classes[label]
            if isinstance(label, int)
            else self.named(np.array([label]))[0]
        )

    def _probabilities(self, model: str, answers: Answers) -> Any:
        rows = [each.probabilities_of(model)[answers.task] for each in self._table.questions]
        if not self.several:
            return rows[0]
        return [
            tuple(None if n == NO_LABEL else own[row] for own, n in zip(rows, said, strict=True))
            for row, said in enumerate(answers.label.tolist())
        ]

    def _parts(self, policy: Policy, estimator: Estimator, seed: int) -> dict[str, Any]:
        parts = {"policy": describe(policy, POLICIES), "estimator": describe(estimator, ESTIMATORS)}
        self._names = {
            "policy": self.log.header.get("label", parts["policy"]["name"]),
            "estimator": parts["estimator"]["name"],
            "seed": self.log.header.get("seed", seed),
        }
        return parts

    def started(self, policy: Policy, estimator: Estimator, seed: int) -> None:
        parts = self._parts(policy, estimator, seed)
        if not self.log.enabled:
            return
        rubric = self._table.rubric
        plain = not self.several and rubric[0].values is None and rubric[0].tag_of is None
        event = {
            "event": "run_started",
            "time": 0.0,
            "format": FORMAT,
            "detail": "votes" if self.log.detailed else "checkpoints",
            "seed": seed,
            "policy_seed": seed,
            "versions": versions(),
            "source": {"kind": "live", "name": "live"},
            "label": parts["policy"]["name"],
            **parts,
            "classes": [*dict.fromkeys(name for spec in rubric for name in spec.classes)],
            **({} if plain else {"questions": values_of(rubric)}),
            "terms": values_of(self._state.terms),
            "votes_per_task": round(policy.view.votes_per_task(), 6),
        }
        self.log.write(event | self.log.header)
        self.log.flush()

    def replaced(self, policy: Policy, estimator: Estimator, seed: int) -> None:
        self.note("policy_replaced", **self._parts(policy, estimator, seed))

    def note(self, event: str, **fields: Any) -> None:
        if self.log.detailed:
            self.log.write({"event": event, "time": self._state.time, **fields})

    def arrived(self, ids: Sequence[str], times: Floats | None, columns: dict[str, Any]) -> None:
        time = self._state.time if times is None else Coded(times, np.arange(len(times)))
        self.log.write_rows("task_arrived", time, len(ids), task=list(ids), **columns)

    def described(self, tasks: Numbers, rows: Floats) -> None:
        if self.log.detailed:
            ids = self._table.ids(np.asarray(tasks).tolist())
            self.log.write_rows(
                "features_added", self._state.time, len(ids), task=ids, features=rows
            )

    def dealt(
        self,
        worker: int,
        pool: int,
        limit: int,
        tasks: list[int],
        kinds: list[Kind],
        why: str | None,
    ) -> None:
        event: Event = {
            "event": "page_assigned" if tasks else "worker_turned_away",
            "time": self._state.time,
            "worker": None if worker == ANYONE else self._table.sources[worker],
            "pool": self._pools[pool],
            "limit": limit,
        }
        if tasks:
            event["tasks"], event["kinds"] = tasks, kinds
            self._unnamed.append(event)
            if why:
                event["reason"] = str(why)
        self.log.write(event)
        if not self._state.ledger.in_flight:
            self.log.catch_up()

    def received(self, form: Form, run: Admitted) -> None:
        if not self.log.detailed:
            return
        table, answers, item = self._table, run.answers, run.item
        ids, label = self._ids_of(answers.task), self.named(answers.label)
        if form is Form.BUYER and answers.task[0] < 0:
            labels = map(self._name, answers.label.tolist())
            self.note("gold_added", answers=dict(zip(ids, labels, strict=True)))
            return
        # Most of a line is the same for a whole page.
        first, page = _stretches(answers.source, answers.time, run.pool if item is None else item)

        def of_page(values: Sequence[Any], numbers: Ints) -> Coded:
            return Coded([values[number] for number in numbers[first].tolist()], page)

        fields: dict[str, Any] = {}
        if form is Form.PERSON or item is not None:
            fields["worker"] = of_page(table.sources, answers.source)
        if form is Form.PERSON:
            fields["pool"] = of_page(self._pools, run.pool)
        if item is not None:
            fields["cost"] = of_page(
                [price / UNITS for price in self._state.ledger.item_prices], item
            )
        if form is Form.BUYER:
            event, fields = "label_known", {"task": ids, "label": label}
        elif form is Form.MODEL:
            event, name = "model_answer", table.model_name(answers.source.item(0))
            rows = self._probabilities(name, answers)
            fields |= {"model": name, "task": ids, "probabilities": rows}
        elif item is None:
            event, fields = "vote_recorded", fields | {"task": ids, "label": label}
        else:
            event, fields["kind"] = "vote", of_page(KINDS, item % len(KINDS))
            fields |= {"task": ids, "label": label, "seconds": answers.seconds}
        if run.overrun is not None:
            places = np.where(run.overrun < 0, -1, np.arange(len(ids)))
            fields["unasked"] = Coded([True] * len(ids), places)
            fields["overrun"] = Coded(run.overrun / UNITS, places)
        time = self._state.time if answers.time is None else Coded(answers.time[first], page)
        self.log.write_rows(event, time, len(ids), **fields)

    def expired(self, tasks: list[int], worker: int, pool: int | None) -> None:
        if self.log.detailed:
            name = None if worker == ANYONE else self._table.sources[worker]
            where = {} if pool is None else {"pool": self._pools[pool]}
            for task in self._table.ids(tasks):
                self.note("assignment_expired", task=task, worker=name, **where)

    def amended(self, task: int, worker: int, label: Label | None, old: Label | None) -> None:
        table = self._table
        fields = {"task": table.ids([task])[0], "worker": table.sources[worker]}
        self.note("vote_amended", **fields, label=self._name(label), was=self._name(old))

    def noted(self, outbox: Outbox, beliefs: Beliefs) -> None:
        """Empty a policy's outbox."""
        notes = outbox.copy()
        outbox.clear()
        labels = self._labels_now(notes, beliefs) if self.log.detailed and notes else None
        for note in notes:
            if self.watcher:
                self.watcher(note)
            if not self.log.detailed:
                continue
            if isinstance(note, Decision):
                for part in chunks(len(note.tasks), 1000):
                    event = {"event": "decided", "time": self._state.time, "action": note.action}
                    self._unnamed.append(event | {"reason": note.reason, "tasks": note.tasks[part]})
                    if labels and note.action != "buy":
                        self._unnamed[-1]["labels"] = [*islice(labels, len(note.tasks[part]))]
                    self.log.write(self._unnamed[-1])
            elif isinstance(note, ClosedBlock):
                self._block_closed(note)
            else:
                self.note("policy_adjusted", reason=note.reason, values=note.values)

    def _labels_now(self, notes: list[Note], beliefs: Beliefs) -> Iterator[str] | None:
        """Of the tasks that change stage, so that a report can say what each stage mended.

        It never starts a fit, or a job with a log would differ from one without.
        """
        if self.several:
            return None
        moves = [note for note in notes if isinstance(note, Decision) and note.action != "buy"]
        self._staged = self._staged or any(move.action in _STAGES for move in moves)
        if not (moves and self._staged and (beliefs.fitted or beliefs.estimator.labels_by_support)):
            return None
        tasks = np.fromiter(chain.from_iterable(move.tasks for move in moves), np.intp)
        question, miss_cost = self._table.question, self._state.miss_costs[0]
        if miss_cost is None or not beliefs.fitted:
            scores = beliefs.scores(tasks, may_refit=False)
        else:
            scores = stakes(beliefs.probabilities(tasks, may_refit=False), miss_cost)
        labels = best_labels(scores, question.guess.values[tasks], question.popularity)
        known = question.known.values[tasks]
        labels = np.where(known == NO_LABEL, labels, known)
        return map(self._table.classes.__getitem__, labels.tolist())

    def _block_closed(self, block: ClosedBlock) -> None:
        result = block.estimate
        denoised = result if result and not result.fallback else None
        self.note(
            "block_closed",
            tasks=len(block.tasks),
            workers=len(block.workers),
            votes=block.votes,
            p_obs=block.p_obs,
            reason=block.reason,
            fallback=result and result.fallback,
            delta=denoised and round(float(denoised.delta_hat.mean()), 4),
            sigma2=denoised and round(float(denoised.sigma2_hat.mean()), 4),
        )

    def _spending(self) -> dict[str, Any]:
        votes, by_kind, by_pool = Counter[str](), Counter[str](), Counter[str]()
        for pool, kind, count, cost in self._state.ledger.bought():
            if kind != "model":
                votes[kind] += count
            by_kind[kind] += cost
            by_pool[self._pools[pool]] += cost
        for name, wages in zip(self._pools, self._state.ledger.wages, strict=True):
            if wages:
                by_kind["wages"] += wages
                by_pool[name] += wages
        return {
            "tasks": len(self._table.tasks),
            "votes": votes.total(),
            "spent": self._state.ledger.spent / UNITS,
            "votes_by_kind": dict(votes),
            "spent_by_kind": {kind: cost / UNITS for kind, cost in by_kind.items()},
            "spent_by_pool": {name: cost / UNITS for name, cost in by_pool.items()},
        }

    def checkpoint(self, scores: Mapping[str, Any]) -> None:
        spent, before = self._state.ledger.spent, self._checkpointed
        self._checkpointed = spent
        cost = {} if self.log.detailed else {"cost": (spent - before) / UNITS}
        start = {"event": "checkpoint", "time": self._state.time}
        self.log.write({**start, **self._spending(), **scores, **cost})

    def _labelled(self, labels: Labels) -> dict[str, Any]:
        def by_task(column: Any) -> Any:
            return column.reshape(-1, len(labels.each)) if self.several else column

        index = np.column_stack([own.label_index for own in labels.each])
        fields = {
            "task": labels.each[0].tasks,
            "label": self.named(index if self.several else labels.label_index),
            "confidence": by_task(labels.confidence.round(4)),
            "votes": self._table.counts.astype(int),
            **({"answers": by_task(labels.votes)} if self.several else {}),
            "delta": by_task(labels.delta.round(4)),
        }
        for name in SCORE_COLUMNS if labels.score is not None else ():
            fields[name] = by_task(getattr(labels, name).round(4))
        if sources := labels.sources:
            each = (sources[n :: len(labels.each)] for n in range(len(labels.each)))
            fields["source"] = [*zip(*each, strict=True)] if self.several else sources
        return fields

    def finished(
        self, labels: Labels, beliefs: Beliefs, facts: Mapping[str, Any]
    ) -> dict[str, Any]:
        state, log = self._state, self.log
        summary = {
            **self._names,
            **self._spending(),
            "budget": state.ledger.budget / UNITS,
            "cost_per_task": state.ledger.spent / UNITS / max(len(state.cap), 1),
            "workers": sum(map(bool, state.load.values())),
            "tasks_without_votes": int((self._table.counts == 0).sum()),
            "tasks_exhausted": state.cap.count(0),
            **_grounds(labels),
        }
        if self.several:
            scored = facts.get("by_question", {})
            by_question = {
                question.name: _figures(own) | scored.get(question.name, {})
                for question, own in zip(self._table.questions, labels.each, strict=True)
            }
            facts = {**facts, "by_question": by_question}
        log.flush()
        if log.detailed:
            if workers := appraise(beliefs, labels):
                log.write_rows("worker_appraised", state.time, len(workers["worker"]), **workers)
            log.write_rows("task_labelled", state.time, len(state.cap), **self._labelled(labels))
        log.write({"event": "run_finished", "time": state.time, **summary, **facts})
        log.flush()
        return summary | dict(facts)
