"""The rounds in which a job is bought: `plan` forecasts them, and `next` follows them."""

import math
from itertools import pairwise

# The votes per task at which rounds end. Late rounds are larger, as few tasks are still open.
ROUNDS = (1, 1.5, 2, 2.5, 3, 4, 5, 7, 9, 12, 15, 20, 27, 36, 48, 64)
_EARLY_ROUNDS = (0.25, 0.5)  # where a model has labelled every task already


def round_ends(assisted: bool) -> tuple[float, ...]:
    """In votes per task, starting from none."""
    return (0, *_EARLY_ROUNDS * assisted, *ROUNDS)


def round_size(spent: float, tasks: int, assisted: bool) -> int:
    """The votes to the end of the present round. One that is over half bought joins the next."""
    for start, end in pairwise(round_ends(assisted)):
        if spent <= tasks * (start + end) / 2:
            return math.ceil(tasks * end - spent)
    return math.ceil(tasks * (ROUNDS[-1] - ROUNDS[-2]))
