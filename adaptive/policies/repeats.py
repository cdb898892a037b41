"""How the votes of one round are shared out, when a task may get several before any is seen."""

from collections.abc import Callable

import numpy as np

from adaptive.data.arrays import Floats, Ints

_LOOK_AHEAD = 12  # votes for one task; any more are dealt in turns, once every task has these


def share_round(
    count: int, scores: Floats, allowed: Ints, repeat_share: Callable[[Ints, int], Floats]
) -> Ints:
    """The best `count` votes, best first, each as its task's place in `scores`.

    `repeat_share(places, unseen)` is the share of their scores that these tasks keep after so many
    votes. A vote never ranks above the one before it, and no task gets more than it is `allowed`.
    """
    rising = places = np.flatnonzero(allowed > 0)
    last = worth = scores[places]
    for unseen in range(1, _LOOK_AHEAD):
        cutoff = np.partition(worth, -count)[-count] if len(worth) >= count else -1
        going_on = (last > cutoff) & (allowed[rising] > unseen)
        if not len(rising := rising[going_on]):
            break
        last = np.minimum(last[going_on], scores[rising] * repeat_share(rising, unseen))
        places, worth = np.append(places, rising), np.append(worth, last)
    best = places[np.argsort(-worth, kind="stable")[:count]]
    return np.append(best, _in_turns(count - len(best), allowed - _LOOK_AHEAD))


def _in_turns(count: int, allowed: Ints) -> Ints:
    turns = [np.empty(0, int)]
    while count > 0 and len(places := np.flatnonzero(allowed > 0)):
        times = min(int(allowed[places].min()), -(-count // len(places)))
        turns.append(np.tile(places, times)[:count])
        count, allowed = count - len(turns[-1]), allowed - times
    return np.concatenate(turns)
