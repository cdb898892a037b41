"""A live job with wages, due times and priorities."""

import numpy as np
import pytest

from adaptive import Campaign, InputError, Pool, Terms

HOUR = 3600
TEAM = Pool(name="team", size=2, wage=15, shifts=["Mon-Fri 09:00-17:00"])


def start(log=None, budget=1000, **terms):
    terms = Terms(budget=budget, pools=(TEAM,), **terms)
    return Campaign(["no", "yes"], terms, policy="fixed(overlap=1)", log=log)


def test_due_times_and_priorities_order_the_work_after_a_resume(tmp_path):
    with start(log := tmp_path / "log") as campaign:
        campaign.add_tasks(["plain"])
        campaign.add_tasks(["never", "late", "soon"], due=[None, 9000, 60.5])
        campaign.add_tasks(["soon", "urgent"], due=99_000, priority=np.array([0, 40_000]))
    with Campaign.resume(log) as campaign:
        order = [task for task, _ in campaign.ask("ann", 5)]
    assert order == ["urgent", "soon", "late", "plain", "never"]


@pytest.mark.parametrize(
    "given", [{"due": [1]}, {"due": "noon"}, {"due": float("nan")}, {"priority": [1, 0.5]}]
)
def test_bad_timing_is_refused_and_adds_nothing(given):
    campaign = start()
    with pytest.raises(InputError, match=next(iter(given))):
        campaign.add_tasks(["a", "b"], **given)
    assert campaign.ask("ann") == []


def test_wages_follow_the_clock_through_a_refused_call_and_a_resume(tmp_path):
    with start(log := tmp_path / "log") as campaign:
        campaign.add_tasks(["a", "b"])
        assert campaign.ask("ann", time=10 * HOUR) == [("a", "vote")]
        with pytest.raises(InputError):
            campaign.tell([("b", "bo", "no")], time=16 * HOUR)
        campaign.tell([("a", "ann", "no")], time=11 * HOUR)
        assert campaign.spent == 2 * 30
    with Campaign.resume(log) as campaign:
        assert campaign.spent == 2 * 30
        campaign.finish(time=34 * HOUR)
        assert campaign.spent == 9 * 30


@pytest.mark.parametrize(("on_top", "spent", "tasks"), [(False, 100, 0), (True, 210, 1)])
def test_wages_stop_at_the_budget_unless_they_are_on_top(on_top, spent, tasks):
    campaign = start(budget=100, wages_on_top=on_top)
    campaign.add_tasks(["a", "b"])
    assert (len(campaign.ask("ann", time=16 * HOUR)), campaign.spent) == (tasks, spent)
    campaign.top_up(50)
    assert len(campaign.ask("bo")) == 1
