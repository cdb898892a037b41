from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest

from adaptive.learning import majority_of_three, make_learner, train


def labellings(name, points):
    """Every labelling that the class can give to points in general position in the plane."""
    if name == "threshold":
        return [sign * points[:, 0] >= sign * cut for cut in points[:, 0] for sign in (1, -1)]
    if name == "rectangle":
        spans = [combinations_with_replacement(sorted(column), 2) for column in points.T]
        boxes = (np.array(box).T for box in product(*spans))
        return [((low <= points) & (points <= high)).all(axis=1) for low, high in boxes]
    found = []
    for a, b in combinations(range(len(points)), 2):
        side = (points - points[a]) @ ((points[b] - points[a])[::-1] * (1, -1)) > 0
        for on_line in product((False, True), repeat=2):
            side[[a, b]] = on_line
            found += [side.copy(), ~side]
    return found


@pytest.mark.parametrize("name", ["threshold", "rectangle", "halfspace"])
def test_an_oracle_is_consistent_exactly_when_brute_force_is(name):
    points = np.random.default_rng(0).standard_normal((7, 2))
    possible = np.array([*labellings(name, points), [False] * 7])
    for labels in map(np.array, product((0, 1), repeat=7)):
        fewest = (possible != labels).sum(axis=1).min()
        mistakes = (train(make_learner(name), points, labels)(points) != labels).sum()
        assert mistakes == fewest if name == "threshold" else (mistakes == 0) == (fewest == 0)


def test_the_boosting_bound_holds_and_is_reached():
    # Each row is one way for the three to be right (0) or wrong (1).
    cells = np.array(list(product((0, 1), repeat=3)))
    first, second, third = cells.T
    wrong = majority_of_three(*(lambda x, n=n: x[:, n] for n in range(3)))(cells)
    for mass in np.random.default_rng(0).dirichlet(0.25 ** cells.sum(axis=1) * 30, 2000):
        on_d2 = np.mean([np.average(second, weights=mass * (first == s)) for s in (0, 1)])
        p = max(mass @ first, on_d2, np.average(third, weights=mass * (first != second)))
        assert p >= 0.5 or mass @ wrong <= 3 * p**2 - 2 * p**3 + 1e-12
    independent = np.where(cells, 0.1, 0.9).prod(axis=1)
    assert independent @ wrong == pytest.approx(0.028)
