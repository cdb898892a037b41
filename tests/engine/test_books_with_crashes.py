"""Any run of calls, slips and crashes leaves the books that a plain tally of them gives."""

import json
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from adaptive import Campaign, Gold, InputError, Pool, Terms
from adaptive.reporting.jobs.story import read_story
from adaptive.reporting.logs.runs import read_run

POLICIES = ["auto", "fixed(overlap=3)", "lead", "delta", "static", "interleave", "opt-kg"]
PRICES = {"crowd": 1, "expert": 3}
POOL_OF = {"ann": "crowd", "bo": "crowd", "cy": "crowd", "zoë": "crowd", "dr": "expert"}
CAP, MOST = 3, 4
TASKS, GOLD = list("abcdef"), "g"

workers = st.sampled_from(list(POOL_OF))
picks = st.integers(0, 99)
crashes = st.none() | st.tuples(st.sampled_from(["byte", "line", "disk"]), st.floats(0, 1))


@dataclass
class Tally:
    budget: int
    classes: list
    tasks: list
    spent: int = 0
    votes: dict = field(default_factory=dict)  # by task and worker
    deleted: set = field(default_factory=set)
    held: list = field(default_factory=list)  # task, worker, pool and time

    @property
    def overrun(self):
        return max(self.spent + sum(PRICES[row[2]] for row in self.held) - self.budget, 0)

    def holding(self, task, worker, pool):
        return next((row for row in self.held if row[:3] == (task, worker, pool)), None)

    def load(self, worker):
        rows = [*self.votes, *self.held]
        return sum(row[1] == worker and row[0] != GOLD for row in rows)

    def tell(self, task, worker, label, unasked):
        """False if the vote must be refused."""
        pool = POOL_OF[worker]
        if (task, worker) in self.votes:
            return True
        row = self.holding(task, worker, pool)
        if not row and (unasked or self.load(worker) < MOST):
            row = self.holding(task, None, pool)
        if row:
            self.held.remove(row)
        self.votes[task, worker] = label
        self.spent += PRICES[pool]
        return bool(row or unasked)


class FullDisk:
    def __init__(self, path, share):
        self.path, self.share = path, share

    def write(self, lines):
        with self.path.open("ab") as file:
            file.write(lines[: int(self.share * (len(lines) - 2))])
        raise OSError(28, "No space left on device")

    def close(self):
        pass


class Job(RuleBasedStateMachine):
    policy = "auto"

    @initialize(budget=st.integers(4, 24))
    def begin(self, budget):
        self.log, self.now = Path(tempfile.mkdtemp()) / "events.jsonl", 0
        terms = Terms(
            budget=budget,
            pools=(Pool(price=1), Pool(name="expert", price=3, role="expert")),
            max_votes_per_task=CAP,
            max_tasks_per_worker=MOST,
            gold=Gold(first=1, ban_below=0),
        )
        self.job = Campaign(["no", "yes"], terms, policy=self.policy, log=self.log)
        self.job.add_tasks(TASKS[:3])
        self.job.add_gold({GOLD: "yes"})
        self.tally = Tally(budget, ["no", "yes"], TASKS[:3])

    @contextmanager
    def call(self, crash):
        """The body makes one call, and tallies it. A crash undoes both."""
        self.now += 400
        before, size = deepcopy(self.tally), self.log.stat().st_size
        how, share = crash or (None, 0)
        if how == "disk":
            try:
                with patch.object(self.job._file, "_file", FullDisk(self.log, share)):
                    yield
            except OSError:
                with pytest.raises(InputError, match="resume"):
                    self.job.ask("ann")
                self.tally = before
                self.restart()
            return
        yield
        content = self.log.read_bytes()
        if how and len(content) > size:
            cut = size + int(share * (len(content) - size - 2))
            self.job.close()
            self.log.write_bytes(
                content[: cut if how == "byte" else content.rfind(b"\n", 0, cut) + 1]
            )
            self.tally = before
            assert read_run(self.log).outcome.spent == before.spent
            self.restart()
            assert self.log.read_bytes() == content[:size]

    @contextmanager
    def refused(self, message):
        content = self.log.read_bytes()
        with pytest.raises(InputError, match=message):
            yield
        assert self.log.read_bytes() == content

    @rule()
    def restart(self):
        self.job.close()
        self.job = Campaign.resume(self.log)
        assert b"policy_replaced" not in self.log.read_bytes()  # it decided as it had before

    @rule(count=st.integers(4, 6), crash=crashes)
    def add_tasks(self, count, crash):
        with self.call(crash):
            self.job.add_tasks(TASKS[:count], time=self.now)
            self.tally.tasks = TASKS[: max(count, len(self.tally.tasks))]

    @rule(worker=workers, named=st.booleans(), limit=st.integers(1, 5), crash=crashes)
    def ask(self, worker, named, limit, crash):
        pool, worker, tally = POOL_OF[worker], worker if named else None, self.tally
        with self.call(crash):
            page = self.job.ask(worker, limit, pool=pool, time=self.now)
            for task, _ in page:
                assert (task, worker) not in tally.votes
                tally.held.append((task, worker, pool, self.now))
                assert task == GOLD or sum(r[0] == task for r in [*tally.votes, *tally.held]) <= CAP
            assert not page or not tally.overrun
            assert not (page and named) or tally.load(worker) <= MOST

    @rule(
        rows=st.lists(st.tuples(picks, workers, picks), min_size=1, max_size=4),
        assigned=st.booleans(),
        unasked=st.booleans(),
        crash=crashes,
    )
    def tell(self, rows, assigned, unasked, crash):
        tally, votes = self.tally, []
        pool = POOL_OF[rows[0][1]]
        held = [row for row in tally.held if row[2] == pool and assigned]
        for pick, worker, label in rows:
            task, holder, *_ = one(held, pick) if held else (one([*tally.tasks, GOLD], pick), None)
            if POOL_OF[worker] == pool:
                votes.append((task, holder or worker, one(tally.classes, label)))
        after = deepcopy(tally)
        if all([after.tell(*vote, unasked) for vote in votes]):  # noqa: C419
            with self.call(crash):
                self.job.tell(votes, unasked=unasked, pool=pool, time=self.now)
                self.tally = after
        else:
            with self.refused("unasked=True"):
                self.job.tell(votes, pool=pool, time=self.now + 9999)

    @rule(
        slip=st.sampled_from([("a", "bo", "yse"), ("?", "bo", "no"), ("a", "b\ud83d", "no")]),
        call=st.sampled_from(["tell", "record"]),
    )
    def one_bad_vote(self, slip, call):
        held = [(task, who or "ann", "no") for task, who, *_ in self.tally.held if task != GOLD]
        options = {"unasked": True, "time": self.now + 9999} if call == "tell" else {}
        with self.refused(r"Unknown|surrogate"):
            getattr(self.job, call)([*held, ("b", "cy", "no"), slip], **options)

    @rule(pick=picks, worker=workers, crash=crashes)
    def record(self, pick, worker, crash):
        tally = self.tally
        task, pool = one(tally.tasks, pick), POOL_OF[worker]
        with self.call(crash):
            self.job.record([(task, worker, "no")], pool=pool)
            tally.votes.setdefault((task, worker), "no")
            tally.held = [row for row in tally.held if row[:2] != (task, worker)]

    @precondition(lambda self: self.tally.held)
    @rule(pick=picks, crash=crashes)
    def expire(self, pick, crash):
        task, worker, pool, _ = one(self.tally.held, pick)
        with self.call(crash):
            self.job.expire(task, worker, pool=pool, time=self.now)
            self.tally.held.remove(self.tally.holding(task, worker, pool))

    @precondition(lambda self: self.tally.held)
    @rule(age=st.sampled_from([0, 800, 2000]), crash=crashes)
    def expire_older_than(self, age, crash):
        with self.call(crash):
            gone = self.job.expire_older_than(age, time=self.now)
            assert plain(gone) == Counter(r for r in self.tally.held if r[3] <= self.now - age)
            self.tally.held = [row for row in self.tally.held if row[3] > self.now - age]

    @precondition(lambda self: self.tally.votes)
    @rule(pick=picks, label=st.none() | picks, crash=crashes)
    def amend(self, pick, label, crash):
        tally = self.tally
        key = one(sorted({*tally.votes, *tally.deleted}), pick)
        label = None if label is None else one(tally.classes, label)
        if label and tally.holding(*key, POOL_OF[key[1]]):
            with self.refused("tell"):
                self.job.amend(*key, label)
            return
        with self.call(crash):
            self.job.amend(*key, label, time=self.now)
            content = self.log.read_bytes()
            self.job.amend(*key, label)
            assert self.log.read_bytes() == content
            tally.votes[key] = label
            if label is None:
                del tally.votes[key]
                tally.deleted.add(key)

    @rule(amount=st.integers(1, 6), crash=crashes)
    def top_up(self, amount, crash):
        with self.call(crash):
            self.job.top_up(amount, time=self.now)
            self.tally.budget += amount

    @rule(name=st.sampled_from(["yes", "maybe", "other"]), crash=crashes)
    def add_class(self, name, crash):
        with self.call(crash):
            self.job.add_class(name, time=self.now)
            self.tally.classes = list(dict.fromkeys([*self.tally.classes, name]))

    @rule()
    def labels(self):
        labels, counts = self.job.labels(), Counter(task for task, _ in self.tally.votes)
        assert labels.classes == self.tally.classes
        assert [(row[0], row[3]) for row in labels] == [(t, counts[t]) for t in self.tally.tasks]

    @invariant()
    def books_agree(self):
        job, tally = self.job, self.tally
        assert (job.spent, job.budget, job.overrun) == (tally.spent, tally.budget, tally.overrun)
        assert sorted(job.votes()) == sorted((*key, label) for key, label in tally.votes.items())
        assert plain(job.open_assignments()) == Counter(tally.held)
        assert job.in_flight == len(tally.held)
        events = map(json.loads, self.log.read_bytes().splitlines())
        assert sum(event.get("cost", 0) for event in events) == tally.spent

    @rule()
    def reports_agree(self):
        run, tally = read_run(self.log), self.tally
        assert (run.outcome.spent, run.setup.budget) == (tally.spent, tally.budget)
        tallies = [
            step["tally"] for step in read_story(self.log, "a").summary["steps"] if "tally" in step
        ]
        counted = Counter(label for (task, _), label in tally.votes.items() if task == "a")
        assert [{}, *tallies][-1] == counted

    def teardown(self):
        if not hasattr(self, "log"):
            return
        try:
            self.job.finish()
            assert read_run(self.log).summary["overrun"] == max(
                self.tally.spent - self.tally.budget, 0
            )
        finally:
            self.job.close()
            shutil.rmtree(self.log.parent)


def one(things, pick):
    return things[pick % len(things)]


def plain(assignments):
    return Counter((row.task, row.worker, row.pool, row.time) for row in assignments)


@pytest.mark.filterwarnings("ignore:.*gold question")
@pytest.mark.parametrize("policy", POLICIES)
def test_the_books_hold(policy):
    machine = type("Job", (Job,), {"policy": policy})
    run_state_machine_as_test(machine, settings=settings(max_examples=12, stateful_step_count=40))
