"""The keys for teams, demand and changes: what they mean together, and what is refused."""

import json
import re
import shlex
import tomllib

import pytest

from adaptive.data.errors import InputError
from adaptive.experiments.grid import Grid
from adaptive.scenario.commands import command_for, parse_changes
from tests.support import scenario

HOUR = 3_600_000
TEAM = {"wage": 20, "size": 3}
POOLS = {"team": TEAM, "crowd": {"price": 0.1}, "llm": {"role": "model", "price": 0.01}}
CHANGING = """
tasks = { count = 50, per_hour = 10 }
pools.team = { wage = 20, size = 3 }
pools.crowd = { price = 0.1, pay_elasticity = 0.5, skill.worker = 0.9 }

[[changes]]
at_hours = 4
set.pools.crowd.price = 0.4
set.tasks.per_hour = 30

[[changes]]
at_hours = 2
set = { "pools.crowd.skill.spammers" = 0.3, "pools.team" = { size = 5, shifts = ["09:00-17:00"] } }
"""


def change(key, value):
    tasks = {"per_hour": 10}
    return {"tasks": tasks, "pools": POOLS, "changes": [{"at_hours": 5, "set": {key: value}}]}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"tasks": {"profile": [1] * 23}}, "tasks.profile: has 23 values. Give 24"),
        ({"tasks": {"profile": [0] * 24}}, "tasks.profile: every rate is 0"),
        ({"tasks": {"profile": [1] * 24, "arrival": "at-once"}}, "tasks.profile: arrival is"),
        ({"tasks": {"arrival_file": "a.csv", "per_hour": 5}}, "tasks.per_hour: arrival_file"),
        ({"tasks": {"priorities": [{"priority": 2}]}}, "priorities.0.share: this key is needed"),
        ({"tasks": {"priorities": [{"share": 0.6}, {"share": 0.6, "priority": 2}]}}, "above 1"),
        ({"pools": {"a": {**TEAM, "shifts": ["Mon-Fri 9-5"]}}}, "pools.a.shifts: cannot read"),
        ({"pools": {"a": {**TEAM, "price": 1}}}, "pools.a.price: this pool has a wage"),
        ({"pools": {"a": {**TEAM, "visits_per_hour": 9}}}, "pools.a.visits_per_hour: this key"),
        ({"pools": {"a": {"wage": 20}}}, "needs a size"),
        ({"pools": {"a": {"tenure_hours": 20}}}, "pools.a.tenure_hours: needs a size"),
        (change("tasks.count", 5), "at_hours = 5: tasks.count: cannot change in mid-run"),
        (change("budget.money", 5), "budget.money: cannot change in mid-run"),
        (change("pools.team.price", 5), "for this pool: wage, shifts, size, skill."),
        (change("pools.crowd.size", 5), "pools.crowd.size: cannot change"),
        (change("pools.teem.size", 5), "no such pool. Did you mean 'team'?"),
        (change("pools.team.shifts", ["25:00-26:00"]), "at_hours = 5: pools.team.shifts"),
        (change("pools.crowd.skill.spammers", 2), "pools.crowd.skill.spammers: should be"),
        (change("pools.llm.price", 0), "cannot become free"),
        ({**change("tasks.per_hour", 5), "tasks": {}}, "Give tasks.per_hour from the start"),
        ({"changes": {"at_hours": 1}}, "[[changes]]"),
        ({"changes": [{"set": {"tasks.per_hour": 1}}]}, "changes.0.at_hours: this key is needed"),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(InputError, match=re.escape(message)):
        scenario(table)


def test_a_rate_is_never_ignored_in_silence():
    assert scenario({"tasks": {"per_hour": 5}}).tasks.arrival == "poisson"
    stored = scenario({}).resolved()
    assert not scenario(stored).warnings
    assert scenario(stored, {"tasks.per_hour": 5}).tasks.arrival == "poisson"
    assert not scenario("marketplace", {"tasks.arrival": "at-once"}).warnings
    (warning,) = scenario({"tasks": {"per_hour": 5, "arrival": "at-once"}}).warnings
    assert "tasks.per_hour: is ignored" in warning


def test_changes_add_up_in_order_of_time():
    job = scenario(tomllib.loads(CHANGING))
    team, crowd = job.pools
    eras = [(t / HOUR, p.visit_rate, p.skill.get("spammers")) for t, p in job.timeline.of(crowd)]
    assert eras == [(0, 60, None), (2, 60, 0.3), (4, 120, 0.3)]
    assert [job.timeline.at(team, time).size for time in (2 * HOUR - 1, 2 * HOUR)] == [3, 5]
    assert job.arrival_hours == pytest.approx(4 + 10 / 30)


def test_a_change_of_skill_keeps_what_still_has_a_meaning():
    steps = [{"worker": {"mean": 0.7, "sd": 0.1}}, {"worker": {"mean": 0.6}}, {"model": "logistic"}]
    changes = [{"at_hours": n, "set": {"pools.crowd.skill": s}} for n, s in enumerate(steps, 1)]
    pools = {"crowd": {"skill": {"worker": 0.9, "spammers": 0.2}}}
    timeline = scenario({"pools": pools, "changes": changes}).timeline
    _, moved, swapped = (pool.skill for _, pool in timeline.pools)
    assert (moved["worker"]["mean"], moved["worker"]["sd"]) == (0.6, 0.1)
    assert (swapped["model"], swapped["spammers"]) == ("logistic", 0.2)


def test_changes_survive_storing_and_set():
    job = scenario(tomllib.loads(CHANGING))
    again = scenario(json.loads(json.dumps(job.resolved())))
    assert again.resolved() == job.resolved()
    assert again.timeline.pools == job.timeline.pools
    moved = job.changed({"changes.1.at_hours": 1, "changes.1.set.pools.team.size": 7})
    assert moved.timeline.at(moved.pools[0], HOUR).size == 7
    with pytest.raises(InputError, match="2 is not there"):
        job.changed({"changes.2.at_hours": 1})
    typed = job.changed({"changes": job.resolved()["changes"][1:]})
    read_back = parse_changes(shlex.split(command_for("run", typed))[-1:])
    assert job.changed(read_back).resolved() == typed.resolved() != job.resolved()


def test_set_can_turn_a_crowd_into_a_team():
    job = scenario("marketplace", {"pools.crowd.wage": 20, "pools.crowd.size": 4})
    assert job.terms(10).pools[0].is_team
    with pytest.raises(InputError, match="has a wage"):
        job.changed({"pools.crowd.price": 0.5})


@pytest.mark.parametrize(
    ("names", "budget", "expected"),
    [
        (["team"], {}, (0, True, None)),
        (["team"], {"votes_per_task": 2.3}, (0, True, 230)),
        (["team"], {"money": 500}, (500, False, None)),
        (["team", "llm"], {}, (1, True, None)),
        (["team", "crowd"], {"votes_per_task": 2}, (20, True, 200)),
        (["crowd", "team"], {}, (50, True, None)),
        (["crowd"], {}, (50, False, None)),
    ],
)
def test_the_budget_with_a_team(names, budget, expected):
    job = scenario({"pools": {name: POOLS[name] for name in names}, "budget": budget})
    for terms in (job.terms(100), scenario(job.resolved()).terms(100)):
        assert (terms.budget, terms.wages_on_top, terms.team_votes) == expected


def test_a_sweep_over_price_moves_the_visits_or_says_that_it_does_not():
    sweep = {"policies": ["fixed"], "sweep": {"pools.crowd.price": [0.1, 0.4]}}
    job = scenario({"pools": {"crowd": {"price": 0.1}}, "compare": sweep})
    assert not job.warnings
    (warning,) = set(Grid(job).warnings)
    assert "give pools.crowd.pay_elasticity" in warning
    for elasticity, rates in ((0, [60, 60]), (0.5, [60, 120])):
        grid = Grid(job.changed({"pools.crowd.pay_elasticity": elasticity}))
        assert [variant.scenario.pools[0].visit_rate for variant in grid.variants] == rates
        assert not grid.warnings
