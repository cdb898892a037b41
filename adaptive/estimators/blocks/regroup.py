"""Blocks for votes that were not bought in blocks: tasks that share voters, with those voters."""

from collections.abc import Iterator

import numpy as np
import scipy

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import blame
from adaptive.data.limits import MAX_BLOCK_SIDE
from adaptive.data.votes import Votes
from adaptive.estimators.block import Block, BlockEstimate
from adaptive.estimators.estimator import Estimator

_TASKS = 128  # the most in one block


def denoised_support(estimator: Estimator, votes: Votes) -> tuple[Floats, int]:
    """`votes.support` after denoising, and the number of tasks that were denoised."""
    support, denoised = votes.support.copy(), 0
    previous: BlockEstimate | None = None
    for part in _blocks(votes):
        tasks, row = np.unique(votes.task[part], return_inverse=True)
        workers, column = np.unique(votes.worker[part], return_inverse=True)
        shape = (len(tasks), len(workers))
        if min(shape) < 2 or max(shape) > MAX_BLOCK_SIDE:
            continue
        density = len(part) / (shape[0] * shape[1])
        block = Block(row, column, votes.label[part], shape, votes.n_classes, density)
        with blame(estimator):
            previous = estimator.estimate_block(block, previous)
        if previous is not None and not previous.fallback:
            support[tasks] = previous.support
            denoised += len(tasks)
    return support, denoised


def _blocks(votes: Votes) -> Iterator[Ints]:
    """The votes of each block. Every task is in one block, with all of its votes."""
    n_tasks, size = votes.n_tasks, votes.n_tasks + votes.n_workers
    edges = (np.ones(len(votes.task), bool), (votes.task, votes.worker + n_tasks))
    graph = scipy.sparse.coo_array(edges, (size, size))
    group = scipy.sparse.csgraph.connected_components(graph, directed=False)[1][:n_tasks]
    # Tasks with the same busiest and least busy voters are likely to share the rest.
    rank = np.argsort(np.argsort(-np.bincount(votes.worker), kind="stable"))[votes.worker]
    busiest, idlest = np.full(n_tasks, size), np.zeros(n_tasks, int)
    np.minimum.at(busiest, votes.task, rank)
    np.maximum.at(idlest, votes.task, rank)
    order = np.lexsort((idlest, busiest, group))
    block, count = np.empty(n_tasks, int), 0
    for members in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        for tasks in np.array_split(members, -(-len(members) // _TASKS)):
            block[tasks], count = count, count + 1
    by_block = np.argsort(block[votes.task], kind="stable")
    yield from np.split(by_block, np.bincount(block[votes.task]).cumsum()[:-1])
