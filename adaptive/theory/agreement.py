"""How far workers agree with each other, beyond what chance would give."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from adaptive.data.arrays import Floats, Ints

Metric = Literal["nominal", "ordinal", "interval"]


def krippendorff_alpha(
    task: Ints, label: Ints, metric: Metric = "nominal", values: Floats | None = None
) -> float | None:
    """Alpha from each vote's task and label, both numbered from 0.

    Beyond `nominal`, labels are numbered in rising order. For `interval` they lie at `values`, or
    else evenly. Only tasks with two or more votes count, and it is None unless those hold two
    different labels.
    """
    paired = np.bincount(task)[task] > 1
    task, label = task[paired], label[paired]
    totals, sizes = np.bincount(label).astype(float), np.bincount(task)
    if np.count_nonzero(totals) < 2:
        return None
    if metric == "nominal":
        # Sparse, as tasks × classes may be far more than the votes.
        table = csr_array((np.ones(len(task)), (task, label))).tocoo()
        counts, size = table.data, sizes[table.row]
        observed = (counts * (size - counts) / (size - 1)).sum()
        expected = (totals * (len(task) - totals)).sum() / (len(task) - 1)
        return float(1 - observed / expected)
    if metric == "ordinal":  # its distance is that between the labels' middle ranks
        values = totals.cumsum() - totals / 2
    said, size = (label if values is None else np.asarray(values)[label]), sizes[task]
    apart = said - np.bincount(task, said)[task] / size
    return float(1 - (apart**2 * size / (size - 1)).mean() / said.var(ddof=1))
