"""Lee and Shah's measures, which need the crowd's hidden parameters."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.engine.labels import Labels
from adaptive.estimators.block import BlockEstimate
from adaptive.policies.outbox import ClosedBlock, Note
from adaptive.supplies.marketplace.crowds.standard import Difficulty, OneCoin
from adaptive.supplies.marketplace.world import Crowd, Tasks, Worker

_WORKERS = 128
_TASKS = 20_000
_BLOCKS = 32  # after so many blocks every second is measured, then every third, and so on


def collective_intelligence(tasks: Tasks, crowd: Crowd, rows: Ints) -> Floats:
    """σ² of equation 10, which equation 5 takes as a task's weight θ."""
    size, guess = crowd.settings.size, 1 / len(tasks.classes)
    if size is not None and size <= 4 * _WORKERS:
        traits = np.array([crowd.worker(number).traits for number in range(size)])
    else:
        traits = crowd.model.typical_workers(_WORKERS)
    total = np.zeros(len(rows))
    for worker, count in zip(*np.unique(traits, axis=0, return_counts=True), strict=True):
        answers = crowd.probabilities(Worker("", 0, worker.tolist(), 0, 0), rows)
        right = answers[np.arange(len(rows)), tasks.truth[rows]]
        total += count * np.square((right - guess) / (1 - guess))
    return total / len(traits)


def majority_warnings(crowd: Crowd) -> list[str]:
    share = float((crowd.true_gaps <= 1e-9).mean())
    if not share:
        return []
    return [
        f"On {100 * share:.3g}% of the tasks, the right answer does not lead among the workers of "
        f"{crowd.settings.name!r}. More votes will not fix those, and the theorems exclude them."
    ]


def identical_workers(tasks: Tasks, crowd: Crowd) -> dict[str, list[float]] | None:
    """The mix of task accuracies, if a task's two counts say all that this pool's votes can."""
    model = crowd.model
    if len(tasks.classes) != 2 or tasks.features is not None:
        return None
    if not isinstance(model, Difficulty | OneCoin) or len(set(model.worker.values or ())) != 1:
        return None
    worker = float(model.worker.quantile(np.array([0.5]))[0])
    if isinstance(model, OneCoin):
        return {"accuracies": [worker], "shares": [1.0]}
    if model.task.values is None:
        return None
    shares = np.array(model.task.shares or np.ones(len(model.task.values)))
    accuracies = 0.5 + (np.array(model.task.values) - 0.5) * (2 * worker - 1)
    return {"accuracies": accuracies.round(12).tolist(), "shares": (shares / shares.sum()).tolist()}


def paper_measures(labels: Labels, tasks: Tasks, crowd: Crowd) -> dict[str, Any]:
    """Over the tasks that have arrived."""
    wrong = np.flatnonzero(labels.label_index != tasks.truth[: len(labels)])
    gaps = crowd.true_gaps[: len(labels)]
    loss, weight = len(wrong) / len(labels), 0.0
    if len(wrong):
        weight = collective_intelligence(tasks, crowd, wrong[:: len(wrong) // _TASKS + 1]).mean()
    errors = (labels.delta - np.abs(gaps))[labels.votes > 0]
    return {
        "loss": loss,
        "weighted_loss": float(loss * weight),
        "mean_true_delta": float(np.abs(gaps).mean()),
        "mean_estimated_delta": float(labels.delta.mean()),
        "delta_rmse": float(np.sqrt(np.square(errors).mean())) if len(errors) else None,
        "majority_wrong_share": float((gaps <= 1e-9).mean()),
        "identical_workers": identical_workers(tasks, crowd),
        "warnings": majority_warnings(crowd),
    }


class BlockError:
    """The mean of (Ĝ − G)² over the cells of a run's blocks: equation 1."""

    def __init__(self, crowds: Sequence[Crowd]) -> None:
        self._crowds = {crowd.settings.name: crowd for crowd in crowds}
        self._blocks = 0
        self._squares = 0.0
        self._cells = 0

    @property
    def mean(self) -> float | None:
        return self._squares / self._cells if self._cells else None

    def watcher(self, names: list[str]) -> Callable[[Note], None]:
        """For the engine's journal. `names` are the sources', and may still grow."""

        def watch(note: Note) -> None:
            if isinstance(note, ClosedBlock) and note.estimate:
                self._add(note.tasks, (names[n] for n in note.workers.tolist()), note.estimate)

        return watch

    def _add(self, tasks: Ints, workers: Iterable[str], estimate: BlockEstimate) -> None:
        stride = self._blocks // _BLOCKS + 1
        self._blocks += 1
        if self._blocks % stride:
            return
        block = estimate.block
        # When many workers share a block, it is sparser than was planned.
        density = (
            len(block.label) / (len(tasks) * block.shape[1]) if estimate.fallback else block.p_obs
        )
        for column, name in enumerate(workers):
            pool, _, number = name.rpartition("-")
            crowd = self._crowds[pool]
            answers = crowd.probabilities(crowd.worker(int(number)), tasks).T
            expected = density * (block.n_classes * answers - 1) / (block.n_classes - 1)
            self._squares += stride * float(
                np.square(estimate.g_hat[:, :, column] - expected).sum()
            )
        self._cells += stride * estimate.g_hat.size
