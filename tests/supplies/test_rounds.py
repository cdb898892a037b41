"""The driver on arrays, against the SimPy marketplace and against `next`."""

import numpy as np
import pytest

from adaptive.io.loader import load
from adaptive.io.votes.in_memory import Columns
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.replay import Replay
from adaptive.supplies.rounds import Bought, SimulatedSupply, buy_in_rounds
from adaptive.workflows.planning.model import ScaleModel
from tests.support import scenario, summary_of


def market_of(job):
    return Marketplace(job.tasks, job.pools, job.platform, None, job.heading.seed)


def in_rounds(job, supply, totals):
    terms = job.terms(len(supply.truth))
    return buy_in_rounds(supply, terms, job.make_parts, [*totals, 0], 0, Bought())


@pytest.mark.parametrize("name", ["spammer-hammer", "mixed-difficulty"])
def test_when_everybody_answers_everything_it_equals_the_marketplace(name):
    changes = {"tasks.count": 150, "pools.crowd.size": 5, "policy": "fixed"}
    job = scenario(name, changes)
    stages, bought = in_rounds(job, SimulatedSupply(market_of(job)), [150, 400, 900])
    online = summary_of(name, changes | {"budget.votes_per_task": 5})
    assert [stage.votes for stage in stages] == [0, 150, 400, online["votes"]]
    assert len({(task, worker) for task, worker, _ in bought.votes.tolist()}) == 750
    assert stages[-1].right.mean() == online["accuracy"]


@pytest.mark.parametrize(("policy", "lost"), [("fixed(estimator=auto)", 0), ("auto", 0.01)])
def test_its_mean_accuracy_is_the_marketplaces_less_a_little_for_rounds(policy, lost):
    changes = {"tasks.count": 1000, "policies.auto.pickiness": 0.0, "policy": policy}
    runs = ScaleModel(scenario("mixed-difficulty", changes)).runs(policy, range(4), 5)
    changes |= {"budget.votes_per_task": 5}
    online = [summary_of("mixed-difficulty", changes | {"seed": seed}) for seed in range(4)]
    assert [run.cost for run in runs] == pytest.approx([run["spent"] for run in online])
    expected = np.mean([run["accuracy"] for run in online]) - lost
    assert np.mean([run.accuracy for run in runs]) == pytest.approx(expected, abs=0.015)


def test_a_recording_gives_each_of_its_votes_once_at_most():
    rows = np.array(
        [(task, w, (task + (w == 2)) % 2) for task in range(8) for w in range(task % 4)]
    )
    truth = {task: task % 2 for task in range(8)}
    supply = Replay(load(Columns(*rows.T), tasks=range(8), truth=truth, under_way=True), 0)
    stages, bought = in_rounds(scenario("mixed-difficulty", {"policy": "fixed"}), supply, [8, 40])
    assert sorted(bought.votes.tolist()) == rows.tolist()
    assert stages[-1].right.all()
