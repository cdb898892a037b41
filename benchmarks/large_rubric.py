"""100,000 tasks with ten questions must fit in 2 GB, and take at most 12 times as long as 10,000.

Each size runs `aggregate` on a file with three votes on every task and question.

python -m benchmarks.large_rubric
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import print_table

TASKS, QUESTIONS, EACH = 10_000, 10, 3
MOST_TIMES, MOST_MEGABYTES = 12, 2048


def write_votes(path, n_tasks):
    rng, n_workers = np.random.default_rng(0), n_tasks // 50
    hidden = 3 + 0.7 * (rng.normal(size=(n_tasks, 1)) + rng.normal(size=(n_tasks, QUESTIONS)))
    task = np.repeat(np.arange(n_tasks), EACH)
    worker = (rng.integers(n_workers, size=(n_tasks, 1)) + np.arange(EACH)).ravel() % n_workers
    said = rng.normal(hidden[task] + rng.normal(0, 0.4, (n_workers, 1))[worker], 0.7)
    pd.DataFrame(
        {
            "task": task.repeat(QUESTIONS),
            "question": [f"q{n}" for n in range(QUESTIONS)] * len(task),
            "worker": worker.repeat(QUESTIONS),
            "label": said.round().clip(1, 5).astype(int).ravel(),
        }
    ).to_csv(path, index=False)


def cost(votes, flags):
    """The CPU seconds and the peak megabytes of one command."""
    out = votes.with_name(f"{votes.stem}-labels{len(flags)}.csv")
    command = [sys.executable, "-m", "adaptive", "aggregate", str(votes), "--out", str(out), *flags]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(
        os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
    )
    if status:
        sys.exit("aggregate failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    rows, missed = [], False
    with TemporaryDirectory() as folder:
        small, large = (Path(folder) / name for name in ("small.csv", "large.csv"))
        write_votes(small, TASKS)
        write_votes(large, 10 * TASKS)
        for name, flags in (("ordered", ["--ordered"]), ("unordered", [])):
            (base, _), (seconds, peak) = cost(small, flags), cost(large, flags)
            rows.append(
                (name, f"{base:.1f}", f"{seconds:.1f}", f"{seconds / base:.1f}", f"{peak:.0f}")
            )
            missed |= seconds > MOST_TIMES * base or peak > MOST_MEGABYTES
    print_table(("Questions", "10,000 tasks, s", "100,000, s", "Ratio", "Peak MB"), rows)
    if missed:
        sys.exit("A limit was passed.")
