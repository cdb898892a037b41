"""100,000 tasks with three models and 384 features: at most 2 GB, and 12 times 10,000's time."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from adaptive.data.arrays import softmax
from benchmarks.commands import measure
from benchmarks.common import print_table
from benchmarks.wide_jobs import right_with

CLASSES, FEATURES, MOST_BYTES, MOST_GROWTH = 4, 384, 2e9, 12


def write_job(folder, tasks):
    """The arguments of a command that reads it."""
    rng, ids = np.random.default_rng(0), np.arange(tasks)
    truth = rng.integers(CLASSES, size=tasks)

    def write(name, header, task, *columns, form="%d"):
        table = np.column_stack([task, *columns])
        forms = ["%d"] + [form] * (table.shape[1] - 1)
        np.savetxt(
            folder / name, table, forms, ",", header=",".join(["task", *header]), comments=""
        )
        return folder / name

    task = ids.repeat(3)
    worker = (rng.integers(300, size=tasks)[:, None] + [0, 300, 600]).ravel()
    words = [
        write(
            "votes.csv",
            ["worker", "label"],
            task,
            worker,
            right_with(0.75, truth[task], CLASSES, rng),
        )
    ]
    for name in "abc":
        answers = softmax(2 * np.eye(CLASSES)[truth] + rng.normal(size=(tasks, CLASSES)))
        words += [
            "--model",
            write(f"{name}.csv", [f"p_{n}" for n in range(CLASSES)], ids, answers, form="%.4f"),
        ]
    rows = rng.normal(size=(CLASSES, FEATURES))[truth] / 10 + rng.normal(size=(tasks, FEATURES))
    return [
        *words,
        "--features",
        write("features.csv", [f"f{n}" for n in range(FEATURES)], ids, rows, form="%.4f"),
    ]


if __name__ == "__main__":
    found = {"aggregate": [], "run": []}
    for tasks in (10_000, 100_000):
        with TemporaryDirectory() as name:
            job = write_job(Path(name), tasks)
            found["aggregate"].append(measure("aggregate", *job, "--out", Path(name, "out.csv")))
            found["run"].append(
                measure("run", *job, "--votes-per-task", 1, "--out", Path(name, "out"))
            )
    figures = {
        n: (large.seconds / small.seconds, large.peak_bytes) for n, (small, large) in found.items()
    }
    rows = [
        (f"`{n}`", f"{found[n][1].seconds:.0f}", f"{growth:.1f}", f"{peak / 1e9:.2f} GB")
        for n, (growth, peak) in figures.items()
    ]
    print_table(("Command", "Seconds", "Times as long as 10,000 tasks", "Peak memory"), rows)
    if any(growth > MOST_GROWTH or peak > MOST_BYTES for growth, peak in figures.values()):
        sys.exit("Over the limit.")
