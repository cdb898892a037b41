"""`dawid-skene` against crowd-kit's, on a million votes in a DataFrame, at equal iterations.

pip install '.[benchmarks]' && python -m benchmarks.crowd_kit
"""

import sys
import time

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from adaptive import aggregate
from benchmarks.common import print_table

TASKS, OVERLAP, WORKERS, TARGET = 200_000, 5, 2_000, 10
# Classes, iterations, and whether ids and labels are text. crowd-kit's default is 100 iterations.
CASES = ((2, 100, False), (2, 20, False), (4, 20, True))


def votes(n_classes, text):
    rng = np.random.default_rng(0)
    truth, task = rng.integers(n_classes, size=TASKS), np.repeat(np.arange(TASKS), OVERLAP)
    steps = rng.integers(1, WORKERS // OVERLAP, size=(TASKS, OVERLAP)).cumsum(axis=1)
    worker = ((rng.integers(WORKERS, size=(TASKS, 1)) + steps) % WORKERS).ravel()
    right = rng.random(len(task)) < rng.uniform(0.5, 0.95, WORKERS)[worker]
    label = (truth[task] + ~right * rng.integers(1, n_classes, size=len(task))) % n_classes
    frame = pd.DataFrame({"task": task, "worker": worker, "label": label})
    frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    return frame.astype(str) if text else frame


def ours(frame, iterations):
    result = aggregate(frame, estimator=f"dawid-skene(iterations={iterations}, tolerance=0)")
    return result.to_frame().set_index("task")["label"]


def theirs(frame, iterations):
    model = DawidSkene(n_iter=iterations, tol=-np.inf)
    labels = model.fit_predict(frame)
    if len(model.loss_history_) != iterations:
        sys.exit("crowd-kit stopped early, so the iterations are not equal.")
    return labels


def timed(method, frame, iterations):
    start = time.perf_counter()
    labels = method(frame, iterations)
    return time.perf_counter() - start, labels


if __name__ == "__main__":
    rows, least = [], np.inf
    for n_classes, iterations, text in CASES:
        frame = votes(n_classes, text)
        for method in (ours, theirs):
            method(frame.head(50_000), 2)  # so that neither pays for imports
        (quick, mine), (slow, other) = (timed(m, frame, iterations) for m in (ours, theirs))
        same = (mine == other.reindex(mine.index)).mean()
        case = (n_classes, "text" if text else "numbers", iterations)
        rows.append(
            (*case, f"{quick:.2f} s", f"{slow:.1f} s", f"{slow / quick:.0f}", f"{same:.2%}")
        )
        least = min(least, slow / quick)
    header = ("Classes", "Ids", "Iterations", "Ours", "crowd-kit", "Times as fast", "Same label")
    print_table(header, rows)
    if least < TARGET:
        sys.exit(f"Ours must be {TARGET} times as fast.")
