"""The one way, other than its page, in which a policy changes the job."""

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import blame
from adaptive.data.question import Question
from adaptive.data.state import JobState
from adaptive.data.votes import NO_LABEL, count_pairs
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
        self._last: dict[Question, BlockEstimate | None] = {}

    def close(self, answers: Ints, p_obs: float, reason: str) -> None:
        """Have the estimator denoise one block's rows of task, worker and each question's label."""
        task, worker, *labels = answers.T
        results = []
        if type(self._estimator).estimate_block is Estimator.estimate_block:  # nothing to denoise
            tasks, workers = (np.fromiter({*ids.tolist()}, int) for ids in (task, worker))
        else:
            (tasks, row), (workers, column) = _renumber(task), _renumber(worker)
            for question, label in zip(self._state.table.questions, labels, strict=True):
                # Denoising knows no distance, and would move a scale's mean.
                if question.values is None and (own := label != NO_LABEL).any():
                    shape, classes = (len(tasks), len(workers)), len(question.classes)
                    block = Block(row[own], column[own], label[own], shape, classes, p_obs)
                    results.append(self._denoise(question, tasks, block))
        result = results[0] if results and len(labels) == 1 else None
        self._outbox.append(ClosedBlock(reason, tasks, workers, len(answers), p_obs, result))

    def _denoise(self, question: Question, tasks: Ints, block: Block) -> BlockEstimate | None:
        with blame(self._estimator):
            result = self._estimator.estimate_block(block, self._last.get(question))
        self._last[question] = result
        if result and not result.fallback:
            raw = count_pairs(block.row, block.label, (len(tasks), block.n_classes))
            question.support.values[tasks] += result.support - raw
        return result
