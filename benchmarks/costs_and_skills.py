"""What `aggregate` gains on real votes from a cost for a miss, and from earlier skills."""

import warnings

import numpy as np

import adaptive
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from benchmarks.common import REPLAY_SETS, margin, print_table, recorded

SEEDS = 10


def real_set(name):
    """Rows of task, worker and label, and the truth."""
    path, changes = recorded(name)
    votes = read_votes(path)
    parts = (votes.tasks, votes.task), (votes.workers, votes.worker), (votes.classes, votes.label)
    rows = np.column_stack([np.array(names)[codes] for names, codes in parts])
    return rows, read_column(changes["replay.truth"], "truth")[0]


def cost_rows(rows, truth, rare, costs):
    for cost in costs:
        scored = adaptive.aggregate(*rows.T, truth=truth, miss_cost={rare: cost}).summary
        shares = [scored["by_class"][rare][key] for key in ("recall", "precision")]
        yield cost, *(f"{share:.3f}" for share in (scored["accuracy"], *shares))


def two_jobs(rows, votes_per_task, seed):
    """Half of the tasks with all their votes, and the other half with a few each."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows)
    task = np.unique(rows[:, 0], return_inverse=True)[1]
    order = np.argsort(task, kind="stable")
    rows, task = rows[order], task[order]
    earlier = (rng.permutation(task[-1] + 1) % 2 == 0)[task]
    place = np.arange(len(task)) - np.searchsorted(task, task)
    return rows[earlier], rows[~earlier & (place < votes_per_task)]


def accuracies(rows, truth, votes_per_task, seed):
    """Without the earlier job's skills, and with them. Neither job sees any truth."""
    earlier, later = two_jobs(rows, votes_per_task, seed)
    return [
        adaptive.aggregate(*later.T, truth=truth, skills=skills).summary["accuracy"]
        for skills in (None, adaptive.aggregate(*earlier.T).workers)
    ]


def skill_cells(rows, truth):
    for votes_per_task in (1, 2, 3):
        runs = [accuracies(rows, truth, votes_per_task, seed) for seed in range(SEEDS)]
        without, carried = np.transpose(runs)
        gain = carried - without
        yield f"{without.mean():.3f}, {gain.mean():+.3f} ± {margin(gain):.3f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)  # the truth covers both halves
    print_table(
        ("Cost", "Accuracy", "Recall", "Precision"),
        cost_rows(*real_set("product"), "1", (1, 2, 5)),
    )
    print_table(
        ("Set", "1 vote", "2 votes", "3 votes"),
        ((name, *skill_cells(*real_set(name))) for name in (*REPLAY_SETS, "product")),
    )
