import numpy as np

from adaptive import load_scenario
from adaptive.supplies.marketplace.world import Crowd, Tasks

SKILL = {
    "model": "fitted",
    "matrices": [[[0.9, 0.1], [0.1, 0.9]], [[0.5, 0.5], [0.5, 0.5]]],
    "shares": [0.7, 0.3],
}


def kinds(size, seed):
    pool = {"size": size, "skill": SKILL}
    scenario = load_scenario("spammer-hammer", {"pools": {"crowd": pool}, "tasks.count": 2})
    crowd = Crowd(scenario.pools[0], Tasks(scenario.tasks, seed), seed)
    return np.array([crowd.worker(number).traits[0] for number in range(size)])


def test_a_small_fitted_pool_has_each_kind_in_its_share():
    # Independent draws would miss by more than one in almost half of the pools.
    assert all(abs(kinds(20, seed).sum() - 6) <= 1 for seed in range(20))


def test_a_fitted_workers_kind_does_not_follow_its_id():
    drawn = kinds(1000, 0)
    correlations = [np.corrcoef(drawn[lag:], drawn[:-lag])[0, 1] for lag in range(1, 35)]
    assert np.abs(correlations).max() < 4 / 1000**0.5
