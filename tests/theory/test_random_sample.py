import numpy as np
import pytest

from adaptive.theory.random_sample import imbalance, vote_traits


def test_random_samples_fail_no_more_often_than_the_level():
    rng, failed = np.random.default_rng(0), 0
    for _ in range(100):
        # Rare and skewed traits, for which a normal approximation fails too many.
        traits = {str(n): 1.0 * (rng.random(60) < 0.05) for n in range(20)}
        traits["skewed"] = np.where(rng.random(60) < 0.3, np.nan, rng.lognormal(0, 2, 60))
        failed += bool(imbalance(traits, rng.permutation(60) < 10, level=0.2))
    assert 8 <= failed <= 30


@pytest.mark.parametrize("sign", [1, -1])
def test_the_test_is_as_strict_as_the_exact_chance(sign):
    # The three chosen are the three marked in 1 of the 56 ways to choose three of eight.
    chosen = np.arange(8) < 3
    traits = {"flat": np.ones(8), "unknown": np.full(8, np.nan), "marked": 1.0 * sign * chosen}
    assert imbalance(traits, chosen, level=0.01) is None
    assert imbalance(traits, chosen, level=0.03) == ("marked", sign, 0)


def test_a_few_odd_tasks_left_out_of_thousands_do_not_matter():
    values = np.sort(np.random.default_rng(0).random(3000))
    assert imbalance({"ease": values}, np.arange(3000) >= 15) is None
    assert imbalance({"ease": values}, np.arange(3000) >= 300)
    assert imbalance({"ease": values}, np.ones(3000, bool)) is None


def test_the_traits_of_votes():
    traits = vote_traits(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]), 3, ["a", "b"])
    expected = [[1 / 3, np.nan, np.nan], [3, 1, 0], [2 / 3, 0, np.nan], [1 / 3, 1, np.nan]]
    np.testing.assert_allclose([*traits.values()], expected)
