"""The one way, other than its page, in which a policy changes the job."""

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import blame
from adaptive.data.state import JobState
from adaptive.data.votes import count_pairs
from adaptive.estimators.block import Block, BlockEstimate
from adaptive.estimators.estimator import Estimator
from adaptive.policies.outbox import ClosedBlock, Outbox


def _renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers in order, and the place of each number among them."""
    distinct = np.array(sorted(set(numbers.tolist())))
    return distinct, distinct.searchsorted(numbers)


class BlockCloser:
    def __init__(self, state: JobState, estimator: Estimator, outbox: Outbox) -> None:
        self._state, self._estimator, self._outbox = state, estimator, outbox
        self._last: BlockEstimate | None = None

    def close(self, answers: Ints, p_obs: float, reason: str) -> None:
        """Have the estimator denoise one block's rows of task, worker and label."""
        state = self._state
        task, worker, label = answers.T
        if type(self._estimator).estimate_block is Estimator.estimate_block:  # nothing to denoise
            tasks, workers = (np.fromiter({*ids.tolist()}, int) for ids in (task, worker))
            self._outbox.append(ClosedBlock(reason, tasks, workers, len(answers), p_obs, None))
            return
        (tasks, row), (workers, column) = _renumber(task), _renumber(worker)
        block = Block(
            row, column, label, (len(tasks), len(workers)), len(state.table.classes), p_obs
        )
        with blame(self._estimator):
            self._last = result = self._estimator.estimate_block(block, self._last)
        if result and not result.fallback:
            raw = count_pairs(row, label, (len(tasks), block.n_classes))
            state.table.question.support.values[tasks] += result.support - raw
        self._outbox.append(ClosedBlock(reason, tasks, workers, len(answers), p_obs, result))
