"""Policies with teams, due times and priorities."""

from collections import defaultdict
from random import Random

import numpy as np
import pytest

from adaptive import Policy, Pool, Terms
from adaptive.data.answers import Answers
from adaptive.data.state import ANYONE
from adaptive.engine.engine import Engine
from adaptive.engine.planner import make_parts
from adaptive.policies import POLICIES
from adaptive.policies.turns import Turns
from benchmarks.service import MIXED, service
from tests.support import events_of, named, summary_of

HOUR = 3600.0
WATCH_THE_CLOCK = ("auto", "interleave")
THREE_SHIFTS = ("00:00-08:00", "08:00-16:00", "16:00-24:00")
DAY = Pool(name="day", wage=30, size=2, shifts=("08:00-16:00",))
NIGHT = Pool(name="night", wage=30, size=1, shifts=("16:00-08:00",))
CROWD = {"price": 0.05, "visits_per_hour": 30, "skill": MIXED}


class Thrifty(Policy):
    """Knows of money and prices only, and not of teams."""

    def fill(self, page):
        view = self.view
        assert view.budget >= view.money_left >= 0
        for task in sorted(range(view.n_tasks), key=view.asked):
            if page.pool == 0 and view.money_left // view.price() and view.asked(task) < 2:
                page.add(task)


def job(policy, pools=(DAY, NIGHT), tasks=0, **columns):
    terms = Terms(budget=100, pools=pools, wages_on_top=True)
    engine = Engine(["a", "b"], terms, *make_parts(policy, None))
    engine.add_tasks([*map(str, range(tasks))], **{k: np.array(v) for k, v in columns.items()})
    return engine


def work(engine, name, pool=0, seconds=60.0):
    """The task that this person answers next, if any."""
    worker = engine.table.worker(name, pool)
    if not (tasks := engine.deal(worker, 1).tasks):
        return None
    engine.state.time += seconds
    answers = Answers.of(tasks, worker, [0])
    answers.seconds = np.array([seconds])
    engine.receive(answers)
    return tasks[0]


def test_the_view_shows_the_queue_and_the_capacity_on_its_way():
    engine = job("fixed", tasks=4, due=[9.0, 8.0, np.inf, 7.0], priority=[0, 0, 1, 0])
    view = engine.planner.policy.view
    assert (view.backlog, view.priorities([2]), view.due_times([1])) == (4, [1], [8])
    assert work(engine, "ann", seconds=180) == 2
    assert (view.backlog, view.last_answers([2])) == (3, [180])
    # The presumed minute counts as one answer, so a team's usual pace is 120 s. The day's is 150 s.
    night, day = (8 * HOUR - 180) / 120, 2 * HOUR / 150
    assert view.capacity(9 * HOUR) == pytest.approx(night + day)


def test_teams_of_one_role_are_one_pool_and_each_keeps_its_own_answers():
    doctors = Pool(name="doctors", wage=90, size=1, role="expert")
    engine = job("fixed(overlap=5, pool=night)", (DAY, NIGHT, doctors), tasks=1)
    view = engine.planner.policy.view
    assert (view.pools, view.room(0), view.rooms([0], 1)) == ([0, 2], 3, [3])
    people = (("dr", 2), ("ann", 0), ("bo", 1), ("cy", 0))
    assert [work(engine, name, pool) for name, pool in people] == [None, 0, 0, 0]
    assert engine.answers_by_pool() == {"day": 2, "night": 1, "doctors": 0}
    assert (view.room(0), engine.spent) == (0, 0)


@pytest.mark.parametrize(
    ("policy", "order"),
    [
        ("fixed(overlap=2)", [2, 1, 0, 2, 1, 0]),
        ("fixed(overlap=2, in_turn=true)", [2, 2, 1, 1, 0, 0]),
        ("auto", [2, 1, 0]),
        ("interleave", [2, 1, 0]),
    ],
)
def test_priority_goes_first_and_then_the_due_time(policy, order):
    engine = job(policy, (Pool(),), 3, due=[2 * HOUR, HOUR, 3 * HOUR], priority=[0, 0, 1])
    assert [work(engine, f"w{n}") for n in range(len(order))] == order


@pytest.mark.parametrize("policy", ["fixed(overlap=3)", *WATCH_THE_CLOCK])
def test_a_new_task_gets_its_first_vote_before_an_old_one_its_second(policy):
    engine = job(policy, tasks=2)
    assert [work(engine, "ann"), work(engine, "bo")] == [0, 1]
    engine.add_tasks(["new"])
    assert work(engine, "cy") == 2


@pytest.mark.parametrize("policy", WATCH_THE_CLOCK)
@pytest.mark.parametrize(("due", "further"), [(100, None), (HOUR, 0)])
def test_a_further_vote_needs_time_to_land(policy, due, further):
    engine = job(policy, (Pool(wage=30, size=3),), 1, due=[float(due)])
    assert [work(engine, "ann"), work(engine, "bo")] == [0, further]


def test_turns_give_each_worker_the_best_entry_that_they_have_not_had():
    rng, live, had = Random(0), set(), defaultdict(set)
    turns = Turns(live.__contains__)
    for task in range(3000):
        if rng.random() < 0.5:
            live.add(entry := (rng.random(), task))
            turns.push(entry)
            for worker in rng.sample(range(4), rng.randrange(4)):
                had[worker].add(entry)
            continue
        worker = rng.randrange(4)
        best, before = min(live - had[worker], default=None), live.copy()

        def take(entry, worker=worker):
            return entry not in had[worker] and not live.remove(entry)

        while live == before and turns.offer(worker, take):
            pass
        assert before - live == {best} - {None}
        assert (bool(turns), turns.peek(ANYONE)) == (bool(live), min(live, default=None))


@pytest.mark.parametrize("tasks", [{"due_hours": 8}, {"due_hours": None}, None])
@pytest.mark.parametrize(
    "policy",
    [*(name for name in POLICIES if not name.startswith("pac-")), f"{__name__}:Thrifty"],
)
def test_every_policy_serves_every_task_with_three_teams_and_ends(policy, tasks):
    scenario = service(people=3, tasks=60, shifts=THREE_SHIFTS)
    given = {"count": 60} if tasks is None else scenario["tasks"] | tasks
    scenario["tasks"] = {key: value for key, value in given.items() if value is not None}
    summary = summary_of(scenario, {"policy": policy})
    assert summary["tasks_unserved"] == 0
    assert 60 <= summary["votes"] <= 300


@pytest.mark.parametrize("policy", ["pac-baseline", "pac-interleave"])
def test_a_team_trains_a_classifier(policy):
    changes = {"pools.crowd.wage": 20, "pools.crowd.size": 200, "tasks.count": 1000}
    assert summary_of("halfspace", changes | {"policy": policy})["accuracy"] > 0.8


@pytest.mark.parametrize("policy", WATCH_THE_CLOCK)
def test_spare_hands_add_accuracy_and_the_peak_gets_fewer_votes(policy):
    scenario = service(tasks=1500)
    events = events_of(scenario, {"policy": policy})
    one = summary_of(scenario, {"policy": "fixed(overlap=1)"})
    assert events[-1]["on_time_share"] >= 0.99
    assert events[-1]["accuracy"] >= one["accuracy"] + 0.03
    hour = {event["task"]: event["time"] / HOUR % 24 for event in named(events, "task_arrived")}
    voted = [hour[vote["task"]] for vote in named(events, "vote")]
    by_hour = np.histogram(voted, 6, (0, 24))[0] / np.histogram([*hour.values()], 6, (0, 24))[0]
    assert by_hour[3] < 1.6 < 2.5 < by_hour[0]


def test_an_even_share_of_a_teams_time_keeps_to_the_due_times():
    fixed = summary_of("moderation", {"policy": "fixed"})
    assert fixed["on_time_share"] >= 0.99
    assert fixed["votes"] > 1.8 * fixed["tasks"]


def test_an_overload_does_not_make_every_task_late():
    scenario = service(tasks=1000, votes=0.8)
    one, auto = (summary_of(scenario, {"policy": name}) for name in ("fixed(overlap=1)", "auto"))
    assert one["on_time_share"] < 0.3 < 0.6 < auto["on_time_share"]


@pytest.mark.parametrize("policy", WATCH_THE_CLOCK)
@pytest.mark.parametrize(
    "helper",
    [CROWD, CROWD | {"price": 2.0}, {"role": "model", "price": 0.005}],
    ids=["a cheap crowd", "a dear crowd", "a model"],
)
def test_another_pool_covers_the_hours_that_a_team_is_away(policy, helper):
    scenario = service(people=2, tasks=200, shifts=("09:00-17:00",))
    scenario["pools"]["helper"] = helper
    summary = summary_of(scenario, {"policy": policy, "budget.money": 1300})
    assert summary["tasks_unserved"] == 0
    assert summary["on_time_share"] >= 0.95


@pytest.mark.parametrize("policy", [*WATCH_THE_CLOCK, "fixed(overlap=1)"])
def test_a_change_of_staff_loses_no_task(policy):
    changes = [
        {"at_hours": hours, "set": {"pools.team0.size": n}} for hours, n in ((9, 9), (30, 7))
    ]
    summary = summary_of(service(tasks=600) | {"changes": changes}, {"policy": policy})
    assert (summary["stop_reason"], summary["tasks_unserved"]) == ("finished", 0)
    assert summary["on_time_share"] >= 0.98


def test_experts_do_not_use_up_the_money_of_tasks_that_wait_for_the_morning():
    office = {"shifts": ["09:00-17:00"], "size": 5, "price": 0.1}
    experts = {"role": "expert", "price": 2.0, "size": 2, "visits_per_hour": 2}
    tasks = {"count": 40, "due_hours": 12}
    scenario = {"format": 1, "tasks": tasks, "pools": {"office": office, "experts": experts}}
    assert summary_of(scenario, {"policy": "auto"})["on_time_share"] == 1


@pytest.mark.parametrize("policy", WATCH_THE_CLOCK)
def test_idle_hands_share_a_task_that_has_no_time_for_votes_in_turn(policy):
    scenario = service(people=56, due=0.5, tasks=300, skill={"worker": 0.85, "task": 1.0})
    scenario["pools"]["team0"] |= {"seconds_per_answer": 600, "seconds_log_sd_within": 0}
    summary = summary_of(scenario, {"policy": policy})
    assert summary["on_time_share"] == 1
    assert summary["accuracy"] > 0.95  # two votes in turn give 85%, and five give 97.3%
