"""A policy can read its job, but can neither write to it nor find the truth."""

import gc
import io
from types import FunctionType, ModuleType

import numpy as np
import pytest

from adaptive import Campaign, Policy, Terms, load_scenario
from adaptive.experiments.run import simulate
from adaptive.log.writing import EventLog
from adaptive.policies.blocks.static import Static
from adaptive.policies.pac.pac_policy import PacPolicy

SEED = 918_273_645
HIDDEN_PACKAGES = (
    "adaptive.supplies",
    "adaptive.engine",
    "adaptive.scenario",
    "adaptive.log",
    "simpy",
)


def reachable(*roots):
    found, waiting = {}, list(roots)
    while waiting:
        thing = waiting.pop()
        if id(thing) in found or isinstance(thing, type | ModuleType):
            continue
        found[id(thing)] = thing
        if isinstance(thing, FunctionType):
            waiting += [thing.__closure__, thing.__defaults__, thing.__kwdefaults__]
        elif isinstance(thing, np.ndarray):
            waiting.append(thing.base)
        else:
            waiting += gc.get_referents(thing)
    return list(found.values())


def leaks(*roots):
    return [
        thing
        for thing in reachable(*roots)
        if type(thing).__module__.startswith(HIDDEN_PACKAGES)
        or isinstance(thing, io.IOBase)
        or (type(thing) is int and thing == SEED)
    ]


def test_the_walk_follows_closures_and_bound_methods():
    log = EventLog(None, header={"seed": SEED})
    write = log.write
    assert {log, SEED} <= set(leaks([lambda: write]))


@pytest.mark.parametrize("driver", ["marketplace", "learning", "replay"])
def test_nothing_that_a_policy_holds_leads_to_the_truth(driver, monkeypatch, tmp_path):
    kind = PacPolicy if driver == "learning" else Static
    held, fill = [], kind.fill

    def spy(policy, page):
        held[:] = policy, page
        fill(policy, page)
        if len(page) and not seen:
            seen.append(leaks(policy, page))

    seen = []
    monkeypatch.setattr(kind, "fill", spy)
    changes = {"policy": "static", "budget.votes_per_task": 3}
    if driver == "replay":
        votes, truth = tmp_path / "votes.csv", tmp_path / "truth.csv"
        rows = [f"t{t},w{w},{'ab'[t % 2]}" for t in range(20) for w in range(5)]
        votes.write_text("\n".join(["task,worker,label", *rows]))
        truth.write_text("\n".join(["task,truth", *(f"t{t},{'ab'[t % 2]}" for t in range(20))]))
        source = tmp_path / "replay.toml"
        source.write_text('[replay]\nvotes = "votes.csv"\ntruth = "truth.csv"\n')
    elif driver == "learning":
        source, changes = "halfspace", {}
    else:
        source, changes = "spammer-hammer", changes | {"tasks.count": 40}
    simulate(load_scenario(source, changes | {"seed": SEED}), io.BytesIO())
    assert seen == [[]]
    assert leaks(*held) == []


class Everything(Policy):
    def fill(self, page):
        page.add_all(range(self.view.n_tasks))


def voted_on(estimator):
    policy = Everything()
    campaign = Campaign(["a", "b"], Terms(budget=1000), policy=policy, estimator=estimator)
    campaign.add_tasks([str(task) for task in range(30)])
    answers = []
    for worker in range(20):
        labels = [task % 2 if worker % 2 else (task * worker // 7) % 2 for task in range(30)]
        campaign.ask(str(worker), 30)
        campaign.tell([(str(task), str(worker), "ab"[n]) for task, n in enumerate(labels)])
        answers += [(task, worker, label) for task, label in enumerate(labels)]
    return policy, answers


@pytest.mark.parametrize("estimator", ["majority", "auto", "dawid-skene", "usvt"])
def test_writing_to_what_the_view_gives_changes_nothing(estimator):
    view = voted_on(estimator)[0].view
    before = view.probabilities()
    given = [view.support(), view.prelabels(), view.vote_counts(), view.probabilities()]
    given += [view.leads(), *vars(view.votes()).values(), *vars(view.estimate()).values()]
    support = view.support().copy()
    for array in given:
        if isinstance(array, np.ndarray) and array.flags.writeable:
            array[...] = 0
    view.estimate().log_weights = np.zeros((30, 2))
    assert np.array_equal(view.probabilities(), before)
    assert np.array_equal(view.support(), support)
    assert view.estimate().log_weights.any()
