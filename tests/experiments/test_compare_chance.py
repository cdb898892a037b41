"""A policy against a reseeded copy of itself: every winner is a false one."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr

from adaptive.experiments.compare import run_grid
from adaptive.experiments.grid import Grid
from adaptive.reporting.statistics.paired import find_contests, next_look
from tests.support import scenario

LEVEL, SEEDS, TRIALS = 0.9, 60, 500
# The share allowed, and two standard errors for the draw of the trials.
MOST = (1 - LEVEL) + 2 * (LEVEL * (1 - LEVEL) / TRIALS) ** 0.5


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Real runs, from which each trial draws a comparison's seeds."""
    plan = {"policies": ["fixed"], "copies": 2, "replications": SEEDS, "level": LEVEL}
    table = {"tasks": {"count": 60}, "budget": {"votes_per_task": 1}, "compare": plan}
    table["platform"] = {"page_size": 30}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("adaptive.experiments.compare.write_report", lambda folder, _: folder)
        return run_grid(Grid(scenario(table)), tmp_path_factory.mktemp("copies")).results


def contests(results, rivals, seeds, precision=None):
    settings = [replace(s, runs=[s.runs[i] for i in seeds]) for s in results.settings[:rivals]]
    sample = replace(results, settings=settings)
    vars(sample)["design"] = replace(results.design, precision=precision)
    return find_contests(sample)


def orders():
    rng = np.random.default_rng(0)
    return [rng.permutation(SEEDS).tolist() for _ in range(TRIALS)]


@pytest.mark.parametrize(("rivals", "replications"), [(2, 2), (2, 5), (3, 5)])
def test_a_copy_wins_no_more_often_than_the_level_allows(results, rivals, replications):
    found = [contests(results, rivals, seeds[:replications])[0] for seeds in orders()]
    wrong = np.mean([any(d.clear for d in contest.differences) for contest in found])
    assert 0.02 < wrong <= MOST


def test_adding_replications_until_a_precision_makes_no_more_winners(results):
    precision, winners, lengths = 0.09, 0, set()
    for seeds in orders():
        wanted = 3
        while wanted:
            count = wanted
            found = contests(results, 2, seeds[:count], precision)
            wanted = next_look(found, count, precision)
        winners += found[0].clear
        lengths.add(count)
    assert len(lengths) > 3
    assert winners / TRIALS <= MOST


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_the_level_holds_wherever_a_precision_stops(results, level):
    """Normal differences, judged after every replication: the worst case for stopping early."""
    counts = np.arange(3, 151)
    # The spread of normal values is independent of their mean, so only it needs drawing.
    squares = np.random.default_rng(0).chisquare(1, (4000, counts[-1] - 1)).cumsum(axis=1)[:, 1:]
    spreads = np.sqrt(squares / (counts - 1))

    def worst(plan):
        reach = spreads * [plan.standard_errors(count, 1) for count in counts]
        narrow = (reach / np.sqrt(counts) <= precision for precision in np.geomspace(0.4, 8, 8))
        stops = (reach[np.arange(len(reach)), met.argmax(axis=1)] for met in narrow)
        return max(2 * ndtr(-stop).mean() for stop in stops)

    plain = replace(results.design, level=level)
    assert worst(replace(plain, precision=0.01)) <= 1 - level < worst(plain)
