import pytest

from adaptive import PluginError, Policy, Terms, load_scenario, run
from adaptive.engine.driven import DrivenCampaign

DAY = 86_400.0


class Silent(Policy):
    """Waits on the clock without saying so."""

    until = 3600.0

    def fill(self, page):
        if self.view.time >= self.until:
            page.add_all(range(self.view.n_tasks))


class Sleeper(Silent):
    until = 2 * DAY

    def wake_at(self):
        return min(self.view.time + DAY, self.until)


class LongSleeper(Sleeper):
    def wake_at(self):
        return self.until


def campaign_of(policy, expected=1):
    campaign = DrivenCampaign(["a", "b"], Terms(budget=9, expected_tasks=expected), policy=policy)
    campaign.add_tasks(["x"])
    return campaign


def test_the_clock_moves_to_the_times_that_a_policy_names():
    campaign = campaign_of(Sleeper())
    assert campaign.ask_anyone(1) == [("x", "vote")]
    assert campaign.time == 2 * DAY


def test_a_batch_policy_is_woken_when_it_has_gathered_for_long_enough():
    campaign = campaign_of("static(gather_minutes=7)", expected=3)
    assert campaign.ask_anyone(1) == [("x", "batch")]
    assert campaign.time == pytest.approx(7 * 60, abs=0.01)


def test_a_policy_that_waits_without_saying_so_is_still_served():
    assert campaign_of(Silent()).ask_anyone(1) == [("x", "vote")]


def test_a_policy_that_always_wants_more_time_is_given_up():
    policy = Sleeper()
    policy.until = float("inf")
    assert campaign_of(policy).ask_anyone(1) == []


@pytest.mark.parametrize("time", ["soon", float("nan")])
def test_a_time_that_is_no_number_is_refused(time):
    policy = Silent()
    policy.wake_at = lambda: time
    with pytest.raises(PluginError, match="wake_at"):
        campaign_of(policy).wake_at()


def test_the_marketplace_outwaits_a_long_sleep():
    changes = {"policy": f"{__name__}:LongSleeper", "tasks.count": 5, "budget.votes_per_task": 1}
    changes |= {"pools.crowd.visits_per_hour": 5}
    assert run(load_scenario("spammer-hammer", changes)).summary["votes"] == 5
