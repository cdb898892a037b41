import pytest

from adaptive import Campaign, PluginError, Policy, Terms, load_scenario, run
from adaptive.supplies.rounds import ask_anyone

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


def engine_of(policy, expected=1):
    campaign = Campaign(["a", "b"], Terms(budget=9, expected_tasks=expected), policy=policy)
    campaign.add_tasks(["x"])
    return campaign.engine


def test_the_clock_moves_to_the_times_that_a_policy_names():
    engine = engine_of(Sleeper())
    assert ask_anyone(engine, 1).tasks == [0]
    assert engine.state.time == 2 * DAY


def test_a_batch_policy_is_woken_when_it_has_gathered_for_long_enough():
    engine = engine_of("static(gather_minutes=7)", expected=3)
    assert ask_anyone(engine, 1).kinds == ["batch"]
    assert engine.state.time == pytest.approx(7 * 60, abs=0.01)


def test_the_clock_stands_still_for_a_policy_that_names_no_time():
    engine = engine_of(Silent())
    assert (ask_anyone(engine, 1).tasks, engine.state.time) == ([], 0)


def test_a_policy_that_always_wants_more_time_is_given_up():
    policy = Sleeper()
    policy.until = float("inf")
    assert ask_anyone(engine_of(policy), 1).tasks == []


@pytest.mark.parametrize("time", ["soon", float("nan")])
def test_a_time_that_is_no_number_is_refused(time):
    policy = Silent()
    policy.wake_at = lambda: time
    with pytest.raises(PluginError, match="wake_at"):
        engine_of(policy).planner.wake_at()


def test_the_marketplace_outwaits_a_long_sleep():
    changes = {"policy": f"{__name__}:LongSleeper", "tasks.count": 5, "budget.votes_per_task": 1}
    changes |= {"pools.crowd.visits_per_hour": 5}
    assert run(load_scenario("spammer-hammer", changes)).summary["votes"] == 5
