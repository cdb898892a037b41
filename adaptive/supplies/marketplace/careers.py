"""How a pool's workers learn, tire and leave."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.supplies.draws import stream
from adaptive.supplies.marketplace.settings import PoolSettings
from adaptive.supplies.marketplace.timeline import HOUR, Timeline


class Seats:
    """A pool's places. Whoever leaves one is replaced at once, whatever any policy does."""

    def __init__(self, pool: PoolSettings, seed: int, timeline: Timeline) -> None:
        self._pool, self._seed = pool, seed
        self._most = max(era.size or 0 for _, era in timeline.of(pool))
        self._departures: dict[int, list[float]] = {}

    def holder(self, seat: int, time: float) -> tuple[int, float]:
        """The number of the worker who has this seat, and when that worker leaves."""
        pool = self._pool
        if pool.tenure_hours is None:
            return seat, math.inf
        departures = self._departures.get(seat, [])
        while not departures or departures[-1] <= time:
            rng = stream(self._seed, f"tenures of {pool.name}", seat)
            stays = rng.exponential(pool.tenure_hours * HOUR, 2 * len(departures) + 4)
            departures = self._departures[seat] = np.ceil(stays).cumsum().tolist()
        turn = bisect_right(departures, time)
        return seat + turn * self._most, departures[turn]


class Experience:
    """What each worker has done so far, and so how often they guess."""

    def __init__(self, pool: PoolSettings) -> None:
        self._pool = pool
        # By worker: the answers given, the seconds of work since a rest, and when that ended.
        self._so_far: dict[int, tuple[int, float, float]] = {}

    def add(self, workers: Sequence[int], ends: Floats, seconds: Floats) -> Floats:
        """Note answers in the order given, and return the chance that each is a guess.

        The answers of one page end together.
        """
        pool, given, worked = self._pool, [], []
        rows = zip(workers, ends.tolist(), seconds.tolist(), strict=True)
        for (worker, end), page in groupby(rows, lambda row: row[:2]):
            lengths = [length for _, _, length in page]
            answers, work, last = self._so_far.get(worker, (0, 0.0, 0.0))
            if end - sum(lengths) - last >= pool.rest_hours * 3600:
                work = 0.0
            for length in lengths:
                given.append(answers)
                worked.append(work)
                answers, work = answers + 1, work + length
            self._so_far[worker] = answers, work, end
        novice = pool.novice_guesses * 0.5 ** (np.array(given) / pool.learning_answers)
        tired = pool.tired_guesses * (1 - 0.5 ** (np.array(worked) / 3600 / pool.tiring_hours))
        return np.asarray(1 - (1 - novice) * (1 - tired))
