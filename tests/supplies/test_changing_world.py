"""Demand that varies, and workers who change, held to their exact expectations."""

from collections import defaultdict
from itertools import takewhile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from adaptive.supplies.marketplace.careers import Experience
from adaptive.supplies.marketplace.settings import PoolSettings
from adaptive.supplies.marketplace.timeline import HOUR, times_of
from adaptive.supplies.marketplace.visits import visits
from adaptive.supplies.marketplace.world import Crowd, Tasks
from tests.support import events_of, named, scenario

PERFECT = {"model": "one-coin", "worker": 1.0}
STEADY_PACE = {"seconds_log_sd_between": 0, "seconds_log_sd_within": 0}


def tasks_of(table):
    job = scenario(table)
    return Tasks(job.tasks, 0, job.timeline)


def at(hours, **values):
    return {"at_hours": hours, "set": values}


def assert_poisson(counts, means):
    counts, means = np.array(counts), np.array(means, float)
    assert not counts[means == 0].any()
    squares = (counts - means)[means > 0] ** 2 / means[means > 0]
    assert stats.chi2.sf(squares.sum(), len(squares)) > 0.001


def assert_share(hits, chances):
    chances = np.broadcast_to(chances, len(hits))
    assert abs(np.sum(hits) - chances.sum()) <= 3.5 * np.sqrt((chances * (1 - chances)).sum())


PROFILES = st.none() | st.lists(st.integers(0, 4), min_size=24, max_size=24).filter(any)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 60), st.integers(0, 5), PROFILES), min_size=1, max_size=4))
def test_times_match_a_sum_over_half_hours(eras):
    paces, rates = [], []
    for halves, per_hour, profile in eras:
        paces.append((len(rates) * HOUR // 2, per_hour, profile))
        shape = np.array(profile or [1] * 24)
        hours = (len(rates) + np.arange(halves)) // 2 % 24
        rates += [*(per_hour * shape[hours] / shape.mean() / 2)]
    rates = np.array(rates)
    open_halves = np.flatnonzero(rates)
    middles = (rates.cumsum() - rates / 2)[open_halves]
    assert times_of(middles, paces) == pytest.approx((open_halves + 0.5) * HOUR / 2, abs=1)


@pytest.mark.parametrize("length", [24, 168])
def test_arrivals_follow_the_profile_and_a_change_of_rate(length):
    profile = np.arange(length) % 5
    tasks = {"count": 40_000, "per_hour": 60, "profile": profile.tolist()}
    arrival = tasks_of({"tasks": tasks, "changes": [at(200, tasks={"per_hour": 120})]}).arrival
    hours = np.arange(400)
    means = np.where(hours < 200, 60, 120) * profile[hours % length] / profile.mean()
    assert_poisson(np.bincount(arrival // HOUR)[:400], means)
    steady = tasks_of({"tasks": tasks}).arrival
    assert np.array_equal(arrival[arrival < 200 * HOUR], steady[steady < 200 * HOUR])


def test_priorities_have_their_shares_and_due_times():
    groups = [{"share": 0.1, "priority": 2, "due_hours": 0.5}, {"share": 0.3}]
    table = {"count": 10_000, "per_hour": 100, "due_hours": 2, "priorities": groups}
    tasks = tasks_of({"tasks": table, "changes": [at(50, tasks={"due_hours": 3})]})
    assert_share(tasks.priority == 2, 0.1)
    assert_share(tasks.priority == 1, 0.3)
    allowed = np.where(tasks.priority == 2, 0.5, np.where(tasks.arrival < 50 * HOUR, 2, 3))
    assert np.array_equal(tasks.due, tasks.arrival + allowed * HOUR)


def visits_until(hours, pool, changes):
    job = scenario({"pools": {"crowd": pool}, "changes": changes})
    return list(takewhile(lambda v: v.time < hours * HOUR, visits(job.pools[0], 0, job.timeline)))


def test_visits_follow_pay_rate_and_size():
    pool = {"price": 0.1, "pay_elasticity": 0.5, "burstiness": 1, "size": 3}
    steps = [{"price": 0.9}, {"visits_per_hour": 0}, {"visits_per_hour": 10, "size": 5}]
    changes = [at(20 * n, pools={"crowd": step}) for n, step in enumerate(steps, 1)]
    came = visits_until(80, pool, changes)
    assert_poisson(np.bincount([v.time // (20 * HOUR) for v in came]), [1200, 3600, 0, 600])
    assert {v.worker for v in came if v.time < 60 * HOUR} == {0, 1, 2}
    assert {v.worker for v in came if v.time > 60 * HOUR} == {0, 1, 2, 3, 4}


def test_nobody_returns_to_a_closed_pool():
    rates = {5: 0, 100: 60}
    changes = [at(hours, pools={"crowd": {"visits_per_hour": n}}) for hours, n in rates.items()]
    hours = np.array([visit.time / HOUR for visit in visits_until(101, {}, changes)])
    assert hours.max() > 100
    assert not ((hours > 5) & (hours < 100)).any()


def test_members_stay_an_exponential_time_and_never_come_back():
    job = scenario({"pools": {"team": {"wage": 1, "size": 4, "tenure_hours": 30}}})
    crowd, names, stays = Crowd(job.pools[0], Tasks(job.tasks, 0), 0), set(), []
    for seat in range(4):
        now = 0
        for _ in range(200):
            worker, leaves = crowd.member(seat, now)
            assert crowd.member(seat, leaves - 1)[0] == worker
            names.add(worker.name)
            stays.append((leaves - now) / HOUR)
            now = leaves
    assert len(names) == 800
    assert stats.kstest(stays, "expon", (0, 30)).pvalue > 0.001


def test_the_chance_of_a_guess_by_hand():
    pool = PoolSettings(novice_guesses=0.4, learning_answers=1, tired_guesses=0.5, tiring_hours=1)
    experience, hour = Experience(pool), np.full(3, 3600.0)
    # Worker 0 hands in a page of two at hour 2, goes straight on, and then rests.
    first = experience.add([0, 0, 1], 2 * hour, hour)
    later = experience.add([0, 0], np.array([3, 4.5]) * 3600, hour[:2])
    assert first == pytest.approx([0.4, 1 - 0.8 * 0.75, 0.4])
    assert later == pytest.approx([1 - 0.9 * 0.625, 0.05])


def votes_of(table):
    events = events_of({"policy": "fixed", "estimator": "majority", **table})
    truth = {task["task"]: task["truth"] for task in named(events, "task_arrived")}
    return [
        vote | {"right": vote["label"] == truth[vote["task"]]} for vote in named(events, "vote")
    ]


def test_a_team_learns_and_tires_through_its_shifts():
    team = {"wage": 1, "size": 8, "shifts": ["09:00-17:00"], "seconds_per_answer": 360}
    team |= {"novice_guesses": 0.8, "learning_answers": 40, "tired_guesses": 0.6}
    table = {"tasks": {"count": 3200, "classes": 4}, "budget": {"votes_per_task": 1}}
    by_worker = defaultdict(list)
    for vote in votes_of(table | {"pools": {"team": team | STEADY_PACE | {"skill": PERFECT}}}):
        by_worker[vote["worker"]].append(vote["right"])
    right, given = np.array([*by_worker.values()]), np.arange(400)  # 80 answers a day
    sure = (1 - 0.8 * 0.5 ** (given / 40)) * (1 - 0.6 * (1 - 0.5 ** (given % 80 / 40)))
    for part in (given < 40, (given >= 160) & (given % 80 < 10), given % 80 >= 60):
        assert_share(right[:, part].ravel(), np.tile(sure[part] + (1 - sure[part]) / 4, 8))


def test_spammers_come_at_the_stated_time():
    crowd = {"skill": PERFECT, "return_share": 0, "visits_per_hour": 600}
    votes = votes_of(
        {
            "tasks": {"count": 2000, "per_hour": 200},
            "budget": {"votes_per_task": 1},
            "platform": {"page_size": 1},
            "pools": {"crowd": crowd | {"answers_per_visit": 1, "answers_log_sd": 0}},
            "changes": [at(4, **{"pools.crowd.skill.spammers": 0.5})],
        }
    )
    assert all(vote["right"] for vote in votes if vote["time"] < 4 * 3600)
    assert_share([vote["right"] for vote in votes if vote["time"] >= 4 * 3600], 0.75)


@pytest.mark.parametrize("price", [0, 0.001])
def test_a_model_gets_worse_at_the_stated_time(price):
    events = events_of(
        {
            "policy": "threshold",
            "tasks": {"count": 1500, "per_hour": 1500},
            "pools": {"crowd": {}, "llm": {"role": "model", "accuracy": 0.95, "price": price}},
            "budget": {"votes_per_task": 0.1},
            "changes": [at(0.5, pools={"llm": {"accuracy": 0.6}})],
        }
    )
    truth = {task["task"]: task["truth"] for task in named(events, "task_arrived")}
    answers = named(events, "model_answer")
    assert len(answers) > 1400
    for late, accuracy in ((False, 0.95), (True, 0.6)):
        own = [answer for answer in answers if (answer["time"] >= 1800) == late]
        right = [answer["probabilities"][int(truth[answer["task"]])] > 0.5 for answer in own]
        assert_share(right, accuracy)


def test_every_policy_meets_the_same_changing_world():
    team = {"wage": 1, "size": 3, "tenure_hours": 4, "skill": {"worker": 0.7}}
    table = {
        "tasks": {"count": 300, "per_hour": 40, "profile": [1, 2] * 12, "due_hours": 1},
        "budget": {"votes_per_task": 2.5},
        "pools": {"team": team},
        "changes": [
            at(3, pools={"team": {"size": 4, "skill": {"spammers": 0.5}}}, tasks={"per_hour": 60})
        ],
    }
    arrivals, answers = [], []
    for policy in ("fixed", "auto"):
        events = events_of(table | {"policy": policy})
        arrivals.append([(e["time"], e["due"], e["truth"]) for e in named(events, "task_arrived")])
        votes = named(events, "vote")
        answers.append(
            {
                (v["task"], v["worker"], v["time"] < 3 * 3600): (v["label"], v["seconds"])
                for v in votes
            }
        )
    assert arrivals[0] == arrivals[1]
    shared = answers[0].keys() & answers[1].keys()
    assert 200 < len(shared) < len(answers[0])
    assert len({worker for _, worker, _ in shared}) > 4
    assert all(answers[0][pair] == answers[1][pair] for pair in shared)


def test_experience_moves_the_odds_and_not_the_draw():
    def labels(**pool):
        job = scenario({"pools": {"crowd": {"skill": PERFECT, **pool}}})
        tasks = Tasks(job.tasks, 0)
        crowd, rows = Crowd(job.pools[0], tasks, 0), np.arange(1000)
        return crowd.answer([crowd.worker(0)], 0 * rows, rows, 1.0 * rows) == tasks.truth

    quick, slow = (labels(novice_guesses=0.9, learning_answers=n) for n in (100, 400))
    assert slow.sum() < quick.sum() < labels().sum() == 1000
    assert (quick >= slow).all()
