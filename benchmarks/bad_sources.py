"""What a useless or hostile model costs, and what a poor crowd does to a good model."""

from dataclasses import replace

import numpy as np

from adaptive.data.answers import Answers
from adaptive.experiments.run import simulate
from adaptive.io.loader import load
from adaptive.io.votes.in_memory import Columns
from adaptive.scenario.inputs import Inputs, read_inputs
from adaptive.scenario.scenario import Scenario
from adaptive.scenario.sources import load_scenario
from benchmarks.assisted import ASSISTED, SEEDS, WITH_MODELS, files_of, rows
from benchmarks.common import print_table, recorded

CROWD_SETS = ("bluebird", "dog", "rte", "weather")


def replayed(recording, seed, votes):
    scenario = Scenario({"replay": {"votes": "made"}, "budget": {"votes_per_task": votes}}, "made")
    return simulate(scenario.changed({"seed": seed}), inputs=Inputs(recording)).summary


def right_with(chance, truth, n_classes, rng):
    wrong = (truth + rng.integers(1, n_classes, truth.shape)) % n_classes
    return np.where(rng.random(truth.shape) < chance, truth, wrong)


def with_one_more(name, seed, votes, kind):
    """A made-up model that is right by chance, or never, joins whatever the set has."""
    source = (
        (ASSISTED / name / "label.csv", files_of(name)) if name in WITH_MODELS else recorded(name)
    )
    job = read_inputs(load_scenario(*source)).recording
    if kind:
        table, size = job.table.part(), len(job.table.classes)
        rng = np.random.default_rng(seed)
        labels = right_with((kind == "useless") / size, job.truth, size, rng)
        table.add(Answers.of(range(len(labels)), table.model(kind), labels))
        job = replace(job, table=table)
    return replayed(job, seed, votes)["accuracy"]


def made_up(seed, n_classes, *, model=0.93, consensus=0.7, worker=0.85, known=50, tasks=1500):
    """The whole crowd sees the right class with the chance `consensus`."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=tasks)
    seen = right_with(consensus, truth, n_classes, rng).repeat(10)
    workers = rng.random((tasks, 50)).argsort(axis=1)[:, :10].ravel()
    guesses = right_with(model, truth, n_classes, rng)
    votes = Columns(np.arange(tasks).repeat(10), workers, right_with(worker, seen, n_classes, rng))
    model, known, truth = (dict(enumerate(n.tolist())) for n in (guesses, truth[:known], truth))
    return load(votes, model=model, known=known, truth=truth)


def poor_crowd(n_classes, seed, votes, known):
    return replayed(made_up(seed, n_classes, known=known), seed, votes)["accuracy"]


def tables(seeds=SEEDS):
    for sets, budgets in ((WITH_MODELS, (0.25, 2)), (CROWD_SETS, (1, 3))):
        found = [
            row
            for kind in (None, "useless", "hostile")
            for row in rows(
                f"And a {kind} model" if kind else "As it is",
                with_one_more,
                sets,
                budgets,
                kind,
                seeds=seeds,
            )
        ]
        print_table(("", "Votes", *sets, "Mean"), found)
    found = [
        row
        for known in (50, 0)
        for row in rows(
            f"{known} known labels", poor_crowd, (2, 4, 10), (0.25, 1, 2), known, seeds=seeds
        )
    ]
    print_table(("A model at 93%, a crowd at 70%", "Votes", "2 classes", "4", "10", "Mean"), found)


if __name__ == "__main__":
    tables()
