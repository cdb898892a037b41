"""Votes that repeat another worker's, and so are no second opinion.

Independent workers agree only through the truth. So the rest of the crowd shows how good two
workers are, and with that how often they should agree. This is Spearman's tetrad test.
"""

from dataclasses import replace

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import NO_LABEL, Votes, count_pairs

_BUSIEST = 24  # workers are compared, since only the busy can sway a job
_SAMPLE, _FEWEST = 1_000, 30  # tasks with two more votes beside the pair's
_COPIED = 0.7  # of the disagreement that a pair should have is missing
_ERRORS = 3.0  # standard errors, by which each measure is moved in the pair's favour


def without_copies(votes: Votes) -> Votes:
    """Where two workers copy each other, the less busy one's votes are left out."""
    while pair := _copying_pair(votes):
        first, second = (votes.worker == worker for worker in pair)
        copies = second & np.isin(votes.task, votes.task[first])
        shape = votes.n_tasks, votes.n_classes
        gone = count_pairs(votes.task[copies], votes.label[copies], shape)
        task, worker, label = (rows[~copies] for rows in (votes.task, votes.worker, votes.label))
        support = np.maximum(votes.support - gone, 0)
        votes = replace(votes, task=task, worker=worker, label=label, support=support)
    return votes


def _copying_pair(votes: Votes) -> tuple[int, int] | None:
    """The closest pair is tried first, as copiers among the rest make honest pairs look odd."""
    crowded = np.flatnonzero(np.bincount(votes.task) >= 4)
    load = np.bincount(votes.worker)
    busy = np.argsort(-load, kind="stable")[: min(_BUSIEST, np.count_nonzero(load >= _FEWEST))]
    if len(crowded) < _FEWEST or len(busy) < 2:
        return None
    sample = crowded[:: len(crowded) // _SAMPLE + 1]
    column, row = np.full(votes.n_tasks, -1, np.int32), np.full(len(load), len(busy))
    column[sample], row[busy] = np.arange(len(sample)), np.arange(len(busy))
    kept = np.flatnonzero(column[votes.task] >= 0)
    task, label = column[votes.task[kept]], votes.label[kept]
    said = np.full((len(busy) + 1, len(sample)), NO_LABEL, np.int16)  # the last row is spare
    said[row[votes.worker[kept]], task] = label
    voted = (said[:-1] != NO_LABEL).astype(np.float32)
    shared = np.triu(voted @ voted.T, 1)
    first, second = np.nonzero(shared >= _FEWEST)
    same = ((said[first] == said[second]) & (said[first] != NO_LABEL)).sum(axis=1)
    counts = count_pairs(task, label, (len(sample), votes.n_classes))
    for place in np.argsort(-same / shared[first, second], kind="stable")[:_BUSIEST].tolist():
        both = (voted[first[place]] * voted[second[place]]) > 0
        if _too_alike(said[:-1, both], first[place], second[place], counts[both]):
            return busy.item(first[place]), busy.item(second[place])
    return None


def _too_alike(said: Ints, first: int, second: int, counts: Floats) -> bool:
    """On the pair's tasks, `said` has the busy workers' labels and `counts` everybody's.

    Agreement is taken as a covariance, so that a common class adds none.
    """
    size, n_classes = counts.shape
    voted = said != NO_LABEL
    differ = ((said != said[first]) & voted).sum(axis=1) / np.maximum(voted.sum(axis=1), 1)
    apart = differ[second] + _ERRORS / size
    shares = np.bincount(said[[first, second]].ravel(), minlength=n_classes) / (2 * size)
    by_chance = 1 - shares @ shares
    if apart >= (1 - _COPIED) * by_chance:
        return False
    # Whoever is nearly as close may be copying too, and cannot speak for the pair.
    close = voted & (differ <= 1.5 * apart)[:, None]
    rest = counts - count_pairs(np.nonzero(close)[1], said[close], (size, n_classes))
    judged = rest.sum(axis=1) >= 2
    if (size := int(judged.sum())) < _FEWEST:
        return False
    rest, voters = rest[judged], rest[judged].sum(axis=1)
    usual = (mean := rest / voters[:, None]).mean(axis=0)
    alike = (rest * (rest - 1)).sum(axis=1) / (voters * (voters - 1))
    among = alike - 2 * mean @ usual + usual @ usual
    between = (mean - usual)[np.arange(size), said[first, judged]] - (mean - usual) @ shares
    least = among.mean() - _ERRORS * among.std() / np.sqrt(size)
    most = abs(between.mean()) + _ERRORS * between.std() / np.sqrt(size)
    return bool(least > 0 and apart < (1 - _COPIED) * (by_chance - most**2 / least))
