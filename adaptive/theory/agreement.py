"""How far workers agree with each other, beyond what chance would give."""

import numpy as np
from scipy.sparse import csr_array

from adaptive.data.arrays import Ints


def krippendorff_alpha(task: Ints, label: Ints) -> float | None:
    """Nominal alpha, from each vote's task and label, both numbered from 0.

    Only tasks with two or more votes count. It is None unless those hold two different labels.
    """
    paired = np.bincount(task)[task] > 1
    task, label = task[paired], label[paired]
    totals = np.bincount(label).astype(float)
    if np.count_nonzero(totals) < 2:
        return None
    # Sparse, as tasks × classes may be far more than the votes.
    table = csr_array((np.ones(len(task)), (task, label))).tocoo()
    counts, size = table.data, np.bincount(task)[table.row]
    observed = (counts * (size - counts) / (size - 1)).sum()
    expected = (totals * (len(task) - totals)).sum() / (len(task) - 1)
    return float(1 - observed / expected)
