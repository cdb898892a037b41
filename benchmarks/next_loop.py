"""Rounds of `next` on the recorded votes of rte, against `run` at the same spend."""

import csv
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from typer.testing import CliRunner

from adaptive.cli.commands import app
from benchmarks.common import in_parallel, margin, print_table, recorded, replicate

VOTES_PER_TASK = 3
SEEDS = 20


def read(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))[1:]


def write(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)


def command(*words):
    result = CliRunner().invoke(app, [*map(str, words), "--overwrite"])
    if result.exit_code:
        raise RuntimeError(result.stderr) from result.exception


def loop(votes_path, truth_path, round_size, seed):
    """The accuracy at the end, and the votes that were bought."""
    rows, left = read(votes_path), defaultdict(list)
    for place in np.random.default_rng(seed).permutation(len(rows)):
        left[rows[place][0]].append(rows[place])
    budget, most, bought = VOTES_PER_TASK * len(left), min(map(len, left.values())), []
    with TemporaryDirectory() as folder:
        tasks, export, out = (Path(folder, f"{name}.csv") for name in ("tasks", "export", "out"))
        write(tasks, [["task"], *zip(left)])
        while True:
            write(export, [["task", "worker", "label"], *bought])
            if not (count := min(round_size, budget - len(bought))):
                break
            limits = ("--votes", count, "--max-votes-per-task", most)
            command("next", export, "--tasks", tasks, *limits, "--seed", seed, "--out", out)
            if not (orders := read(out)):
                break
            bought += [left[task].pop() for task, votes, _ in orders for _ in range(int(votes))]
        command("aggregate", export, "--out", out)
        labels = {task: label for task, label, *_ in read(out)}
    return np.mean([labels.get(task) == truth for task, truth in read(truth_path)]), len(bought)


def row(name, accuracies, votes):
    return name, f"{np.mean(votes):,.0f}", f"{np.mean(accuracies):.4f} ± {margin(accuracies):.4f}"


if __name__ == "__main__":
    source, changes = recorded("rte")
    runs = replicate(source, {**changes, "budget.votes_per_task": VOTES_PER_TASK}, SEEDS)
    rows = [row("`run`", *([run[key] for run in runs] for key in ("accuracy", "votes")))]
    for size in (100, 200, 400, 800):
        jobs = [(source, changes["replay.truth"], size, seed) for seed in range(SEEDS)]
        rows.append(row(f"`next --votes {size}`", *zip(*in_parallel(loop, jobs), strict=True)))
    print_table(("Command", "Votes", "Accuracy"), rows)
