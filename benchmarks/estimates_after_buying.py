"""How often `estimate`'s 90% intervals hold after `auto` has bought the votes.

Each run replays 300 random tasks of a set. The truth is the mean over those tasks of all their
recorded votes. A refused job takes the draw that it is offered. Give a number of seeds to run more.
"""

import sys
from collections import defaultdict

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.table import Form
from adaptive.data.terms import Terms
from adaptive.engine.engine import Engine
from adaptive.engine.planner import make_parts
from adaptive.estimators.fair_votes import Order
from adaptive.estimators.totals import Sample, Sampler, draw_order
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.supplies.replay import Replay
from adaptive.theory.estimates import mean_of
from benchmarks.common import CROWDS, in_parallel, print_table

JUDGED = CROWDS.parent / "judged"
SETS = ("summeval", "stars", "relevance", "stance", "bias-team", "llmfao", "claims", "pandalm")
TASKS, DRAWN, LEVEL = 300, 100, 0.9
BUDGETS = (0.5, 1.7)


def recording(name):
    reading = ReadOptions(
        ordered=name in SETS[:3], question="coherence" if name == SETS[0] else None
    )
    return load(JUDGED / name / "label.csv", reading, model=sorted(JUDGED.glob(f"{name}/model-*")))


def shares(question):
    """Each task's, and NaN where it has no vote."""
    rows = np.zeros(question.support.values.shape)
    np.add.at(rows, tuple(question.votes.values[:, ::2].T), 1)
    return rows / np.where(question.counts.values, question.counts.values, np.nan)[:, None]


def held(numbers, truth):
    return np.mean([n.low <= right <= n.high for n, right in zip(numbers, truth, strict=True)])


def covered(table, order, truth):
    """The share of the intervals that hold, or None for a refusal."""
    sample, values = Sampler(table).sample(0, order), table.question.values
    if not isinstance(sample, Sample):
        return None
    total = sample.of_shares() if values is None else sample.of_mean(values)
    return held(total.numbers(LEVEL), truth)


def vote_on(tasks, table, full, rng):
    """One of each task's recorded votes."""
    rows = rng.permutation(full.purchases)
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    rows = rows[[full.task_index[task] for task in table.ids(tasks.tolist())]]
    table.add(Answers.of(tasks, [table.worker(full.sources[n]) for n in rows[:, 1]], rows[:, 2]))


def trial(data, budget, seed):
    full, rng = data.table, np.random.default_rng(seed)
    scores = np.eye(len(full.classes)) if full.question.values is None else full.question.values
    truth = np.atleast_1d(shares(full.question).mean(axis=0) @ scores)
    engine = Engine(
        full.rubric, Terms(budget=int(budget * TASKS)), *make_parts("auto", None), seed=seed
    )
    Replay(data, seed).run(engine, None)
    table = engine.table
    rows = table.question.votes.values
    means = (shares(table.question) @ scores).reshape(TASKS, -1).T
    bounds, nothing = (scores.min(), scores.max()), np.empty((TASKS, 0))
    found = {"mean": held([mean_of(own, nothing, bounds, LEVEL) for own in means], truth)}
    found["refused"] = covered(table, Order(rows, True), truth) is None
    if found["refused"]:
        order = draw_order(table.tasks, 0)
        vote_on(order[table.counts[order] == 0][:DRAWN], table, full, rng)
        rows = table.question.votes.values
    orders = {
        "times": Order(rows, True),
        "rows": Order(rows, False),
        "shuffled": Order(rng.permutation(rows), False),
        "by worker": Order(rows[np.argsort(rows[:, 1], stable=True)], False),
    }
    # A second refusal counts as a miss.
    return found | {name: covered(table, order, truth) or 0 for name, order in orders.items()}


def trials(name, seeds):
    data, found = recording(name), defaultdict(list)
    for seed in range(seeds):
        for number, (models, budget) in enumerate((m, b) for m in (0, 1) for b in BUDGETS):
            rng = np.random.default_rng([seed, number])
            tasks = rng.choice(np.flatnonzero(data.table.counts), TASKS, replace=False)
            part = data.part(tasks, (Form.PERSON, Form.MODEL)[: 1 + models])
            found[models, budget].append(trial(part, budget, 4 * seed + number))
    refused = []
    for seed in range(10 * seeds):
        rng, table = np.random.default_rng(seed), data.table.part(forms=(Form.MODEL,))
        vote_on(rng.choice(len(table.tasks), DRAWN, replace=False), table, data.table, rng)
        refused.append(not isinstance(Sampler(table).sample(0), Sample))
    return found, refused


def row(runs):
    keys = ("refused", "times", "rows", "shuffled", "by worker", "mean")
    return [len(runs), *(f"{np.mean([run[key] for run in runs]):.1%}" for key in keys)]


def main(seeds=6):
    if not JUDGED.is_dir():
        sys.exit("This benchmark needs the public sets in ../shared/judged.")
    found, refused = zip(*in_parallel(trials, [(name, seeds) for name in SETS]), strict=True)
    header = ["Runs", "Refused", "With times", "Rows in order", "Shuffled", "By worker"]
    header.append("Mean of votes")
    print_table(
        ["Models", "Votes a task", *header],
        [
            [("no", "yes")[key[0]], key[1], *row([run for own in found for run in own[key]])]
            for key in found[0]
        ],
    )
    by_set = [[run for runs in own.values() for run in runs] for own in found]
    rows = [[name, *row(runs)] for name, runs in zip(SETS, by_set, strict=True)]
    print_table(["Set", *header], [*rows, ["All", *row([r for runs in by_set for r in runs])]])
    print(f"Random samples of {DRAWN} that were refused: {np.sum(refused)} of {np.size(refused)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
