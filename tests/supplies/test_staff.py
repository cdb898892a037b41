"""Staff on shifts, held to queueing theory and to the calendar."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive import Policy
from tests.support import events_of, named, summary_of

HOUR = 3600
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
OFFICE = ["Mon-Fri 09:00-17:00"]


def team(size, seconds=60, log_sd=0, **more):
    pace = {"seconds_log_sd_between": 0, "seconds_log_sd_within": log_sd}
    return {"size": size, "wage": 20, "seconds_per_answer": seconds, **pace, **more}


def job(count, per_hour=None, policy="fixed(overlap=1)", **pools):
    stream = {"arrival": "poisson", "per_hour": per_hour} if per_hour else {}
    return {"policy": policy, "tasks": {"count": count, **stream}, "pools": pools}


def stays(events):
    """When each task arrived, was started and was answered."""
    arrived = {event["task"]: event["time"] for event in named(events, "task_arrived")}
    started = {event["tasks"][0]: event["time"] for event in named(events, "page_assigned")}
    ended = {event["task"]: event["time"] for event in named(events, "vote")}
    return np.array([(arrived[task], started[task], ended[task]) for task in arrived]).T


@pytest.mark.parametrize(("log_sd", "load"), [(0, 0.7), (0.8, 0.5)])
def test_one_workers_queue_follows_pollaczek_khinchine(log_sd, load):
    mean, square = 60 * math.exp(log_sd**2 / 2), 60**2 * math.exp(2 * log_sd**2)
    rate = load / mean
    queue = job(15_000, rate * HOUR, team=team(1, log_sd=log_sd))
    runs = [summary_of(queue, {"seed": seed}) for seed in range(3)]
    wait = np.mean([run["turnaround_hours"]["mean"] for run in runs]) * HOUR - mean
    assert wait == pytest.approx(rate * square / (2 * (1 - load)), rel=0.06)
    assert np.mean([run["utilisation"] for run in runs]) == pytest.approx(load, rel=0.02)


@pytest.fixture(scope="module")
def two_shifts():
    day, night = (
        team(3, 200, 0.6, shifts=["06:00-18:00"]),
        team(1, 200, 0.6, shifts=["18:00-06:00"]),
    )
    return events_of(job(3000, 20, day=day, night=night))


def test_the_queue_obeys_littles_law(two_shifts):
    arrived, _, ended = stays(two_shifts)
    looks = np.random.default_rng(0).uniform(0, arrived[-1], 20_000)
    inside = np.searchsorted(arrived, looks) - np.searchsorted(np.sort(ended), looks)
    assert inside.mean() > 5
    stay = two_shifts[-1]["turnaround_hours"]["mean"]
    assert inside.mean() == pytest.approx(20 * stay, rel=0.05)


def test_each_task_starts_when_the_first_person_on_shift_is_free(two_shifts):
    def on_shift(time, opens):
        into = (time - opens * HOUR) % (24 * HOUR)
        return time if into < 12 * HOUR else time + 24 * HOUR - into

    free, opens = [0.0] * 4, [6, 6, 6, 18]
    people = {"day-0": 0, "day-1": 1, "day-2": 2, "night-0": 3}
    by = {vote["task"]: people[vote["worker"]] for vote in named(two_shifts, "vote")}
    for task, (arrived, started, ended) in enumerate(stays(two_shifts).T):
        first = min(
            on_shift(max(arrived, own), hour) for own, hour in zip(free, opens, strict=True)
        )
        assert started == pytest.approx(first, abs=1e-6)
        free[by[str(task)]] = ended


@st.composite
def rosters(draw):
    """A team's settings, and the hours of the week in which it works."""
    first, days = draw(st.integers(0, 6)), draw(st.integers(1, 7))
    start, length = draw(st.integers(0, 23)), draw(st.integers(1, 23))
    text = (
        f"{DAYS[first]}-{DAYS[(first + days - 1) % 7]} {start:02}:00-{(start + length) % 24:02}:00"
    )
    hours = {((first + d) * 24 + start + h) % 168 for d in range(days) for h in range(length)}
    terms = {"size": draw(st.integers(1, 3)), "wage": draw(st.sampled_from([0, 7.77, 20]))}
    return {**terms, "shifts": [text]}, hours


@st.composite
def services(draw):
    """A scenario, and for each team its terms from each of some hours on."""
    eras, pools, changes = {}, {}, []
    for name in ["a", "b"][: draw(st.integers(1, 2))]:
        eras[name] = [(0, *draw(rosters()))]
        pools[name] = team(1, draw(st.sampled_from([60, 1800])), 0.5) | eras[name][0][1]
        if hour := draw(st.sampled_from([0, 9, 30])):
            eras[name].append((hour, *draw(rosters())))
            values = {f"pools.{name}.{key}": value for key, value in eras[name][1][1].items()}
            changes.append({"at_hours": hour, "set": values})
    if draw(st.booleans()):
        pools["model"] = {"role": "model", "price": 0.5}
        pools["experts"] = {"role": "expert", "price": 2, "visits_per_hour": 0.5}
    policy = draw(st.sampled_from(["fixed(overlap=2)", "auto", "entropy", "interleave"]))
    budget = draw(st.sampled_from([{"money": 55.5}, {"money": 900}, {"votes_per_task": 2}]))
    budget = budget | draw(st.sampled_from([{}, {"deadline_hours": 40}]))
    table = job(20, draw(st.sampled_from([None, 0.4, 5])), policy, **pools)
    table["tasks"] |= draw(st.sampled_from([{}, {"due_hours": 3}]))
    return table | {"budget": budget, "changes": changes, "seed": draw(st.integers(0, 9))}, eras


def terms_at(eras, hour):
    return next((terms, hours) for start, terms, hours in reversed(eras) if start <= hour)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(services())
def test_no_work_starts_off_shift_and_nobody_has_two_tasks(service):
    table, eras = service
    free_at = defaultdict(float)
    for event in events_of(table):
        if event["event"] == "page_assigned" and event["pool"] in eras:
            terms, hours = terms_at(eras[event["pool"]], hour := event["time"] // HOUR)
            assert hour % 168 in hours
            assert int(event["worker"].partition("-")[2]) < terms["size"]
            assert len(event["tasks"]) == 1
        elif event["event"] == "vote" and event["pool"] in eras:
            assert free_at[event["worker"]] <= event["time"] - event["seconds"] + 1e-6
            free_at[event["worker"]] = event["time"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(services())
def test_wages_add_up_in_the_ledger_the_log_and_the_calendar(service):
    table, eras = service
    *events, summary = events_of(table)
    paid = defaultdict(float)
    for event in named(events, "wages_paid"):
        paid[event["pool"]] += event["cost"]
    assert sum(event.get("cost", 0) for event in events) == pytest.approx(summary["spent"])
    assert sum(paid.values()) == pytest.approx(summary["spent_by_kind"].get("wages", 0))
    money = table["budget"].get("money", math.inf)
    assert summary["spent"] <= money
    kinds = ("vote", "model_answer", "task_arrived", "pool_changed")
    news = (event["time"] for event in events if event["event"] in kinds)
    end = (summary["time"] if summary["stop_reason"] == "deadline" else max(news)) / HOUR
    for name, own in eras.items():
        assert paid[name] == pytest.approx(summary["spent_by_pool"].get(name, 0))
        earned = 0
        for hour in range(math.ceil(end)):
            terms, hours = terms_at(own, hour)
            earned += (hour % 168 in hours) * min(end - hour, 1) * terms["size"] * terms["wage"]
        if summary["spent"] < money - 2:  # or the money ran out, but for an expert's label
            assert paid[name] == pytest.approx(earned, abs=1e-3)
        else:
            assert paid[name] <= earned + 1e-3


@pytest.mark.parametrize("others", [{}, {"crowd": {"role": "expert"}}, {"m": {"role": "model"}}])
def test_a_weekend_is_no_reason_to_give_up(others):
    summary = summary_of(job(45, team=team(1, HOUR, shifts=OFFICE), **others))
    assert (summary["stop_reason"], summary["votes"]) == ("finished", 45)
    assert summary["duration"] == (7 * 24 + 14) * HOUR
    assert summary["spent"] == 45 * 20


def test_a_job_ends_with_its_last_answer_even_after_the_shift():
    *_, summary = events_of(job(3, team=team(1, 3 * HOUR, shifts=OFFICE)))
    assert summary["duration"] == 18 * HOUR
    assert (summary["stop_reason"], summary["spent"]) == ("finished", 8 * 20)


def test_a_team_stops_when_wages_have_used_up_the_money():
    summary = summary_of(job(100, team=team(2, 600)), {"budget.money": 100})
    assert (summary["stop_reason"], summary["spent"]) == ("budget", 100)
    assert (summary["votes"], summary["tasks_unserved"]) == (2.5 * 2 * 6, 70)


def test_staff_who_are_paid_by_the_piece_get_no_wages():
    staff = {key: value for key, value in team(2, shifts=OFFICE).items() if key != "wage"}
    summary = summary_of(job(10, team=staff | {"price": 0.5}))
    assert (summary["spent"], summary["duration"]) == (5, 9 * HOUR + 300)
    assert summary["utilisation"] == 1


def test_work_in_hand_keeps_its_price_and_a_hidden_change_is_not_told():
    table = job(300, crowd={"price": 1, "seconds_per_answer": 120, "visits_per_hour": 10})
    changes = [
        {"at_hours": 0.5, "set": {"pools.crowd.visits_per_hour": 8}},
        {"at_hours": 1, "set": {"pools.crowd.price": 0.25}},
    ]
    events = events_of(table | {"changes": changes})
    assert [event["time"] for event in named(events, "pool_changed")] == [HOUR]
    began = {t: page["time"] for page in named(events, "page_assigned") for t in page["tasks"]}
    seen = {(began[v["task"]] < HOUR, v["time"] < HOUR, v["cost"]) for v in named(events, "vote")}
    assert seen == {(True, True, 1), (True, False, 1), (False, False, 0.25)}


class Patient(Policy):
    """Wants one vote on each task, `pause` seconds after the last."""

    pause = 11 * HOUR

    def start(self):
        self.next, self.time = 0, self.pause

    def fill(self, page):
        if self.next < self.view.n_tasks and self.view.time >= self.time and page.add(self.next):
            self.next, self.time = self.next + 1, self.view.time + self.pause

    def wake_at(self):
        return self.time if self.next < self.view.n_tasks else None


class NeverReady(Policy):
    def fill(self, page):
        pass

    def wake_at(self):
        return self.view.time + 600


def test_idle_staff_are_woken_when_the_policy_asks_and_never_polled():
    events = events_of(job(3, policy=f"{__name__}:Patient", team=team(1, shifts=OFFICE)))
    assert [page["time"] / HOUR for page in named(events, "page_assigned")] == [11, 33, 57]
    assert len(named(events, "worker_turned_away")) <= 6


def test_a_policy_that_always_waits_is_given_up_at_no_cost():
    events = events_of(job(3, policy=f"{__name__}:NeverReady", team=team(1, shifts=OFFICE)))
    assert (events[-1]["stop_reason"], events[-1]["spent"]) == ("no_eligible_workers", 0)
    assert events[-1]["time"] < 48 * HOUR


def test_a_job_does_not_wait_for_a_pool_from_which_nobody_comes():
    absent = {"role": "expert", "size": 2, "visits_per_hour": 0}
    events = events_of(job(1, 10, "quorum", team=team(5, shifts=OFFICE), absent=absent))
    assert events[-1]["votes"] > 0
    assert events[-1]["time"] < 24 * HOUR


def test_the_others_work_on_when_one_is_at_the_limit():
    table = job(30, 10, team=team(3)) | {"budget": {"max_tasks_per_worker": 8}}
    events = events_of(table)
    assert set(Counter(vote["worker"] for vote in named(events, "vote")).values()) == {8}
    assert events[-1]["stop_reason"] == "no_eligible_workers"


def test_a_newcomer_takes_the_seat_of_whoever_leaves():
    votes = named(events_of(job(200, team=team(1, 600, tenure_hours=5))), "vote")
    assert len({vote["worker"] for vote in votes}) > 2
    assert {later["time"] - vote["time"] for vote, later in pairwise(votes)} == {600}
