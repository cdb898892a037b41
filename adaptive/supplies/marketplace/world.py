"""The hidden state of one simulated job: its tasks, its workers and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, exp

import numpy as np
from scipy.special import ndtri

from adaptive.data.arrays import Floats, Ints
from adaptive.supplies.draws import keys, pair_uniforms, stream, uniforms
from adaptive.supplies.marketplace.crowds import make_crowd
from adaptive.supplies.marketplace.crowds.model import TRAIT_DRAWS
from adaptive.supplies.marketplace.settings import PoolSettings, TaskSettings
from adaptive.supplies.marketplace.spread import pick

HOUR = 3_600_000  # the clock counts whole milliseconds, so that ties are exact
_CHUNK = 256
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fill 0 to 1 evenly, however many are taken
_ENUMERATED = 512  # a pool up to this size is its own reference


class Tasks:
    """Each property has a stream of its own, so more tasks leave the first ones as they were."""

    def __init__(self, settings: TaskSettings, seed: int) -> None:
        count, n_classes = settings.count, len(settings.classes)
        self.classes = list(settings.classes)
        self.ids = [str(number) for number in range(count)]
        self.truth = pick(uniforms(stream(seed, "truth"), count), settings.shares, n_classes)
        self.draws = uniforms(stream(seed, "task traits"), count, TRAIT_DRAWS)
        self.keys = keys(stream(seed, "task keys"), count)
        self.arrival = _arrival_times(settings, seed)
        self.features: Floats | None = None
        self.prelabel: Ints | None = None
        if settings.prelabel_accuracy is not None:
            u = uniforms(stream(seed, "prelabels"), count, 2)
            wrong = (self.truth + 1 + (u[:, 1] * (n_classes - 1)).astype(int)) % n_classes
            self.prelabel = np.where(u[:, 0] < settings.prelabel_accuracy, self.truth, wrong)

    def describe(self, features: Floats, truth: Ints) -> None:
        """Give two-class tasks features, and the truth that goes with them, before any answer."""
        if self.prelabel is not None:
            self.prelabel = np.where(self.prelabel == self.truth, truth, 1 - truth)
        self.features, self.truth = features, truth
        # Still uniform, but now a crowd model can tie its mistakes to a region of the space.
        first = features[:, 0]
        below, up_to = (np.searchsorted(np.sort(first), first, side) for side in ("left", "right"))
        self.draws[:, -1] = (below + up_to) / (2 * len(features))


def _arrival_times(settings: TaskSettings, seed: int) -> Ints:
    gap = HOUR / settings.per_hour
    if settings.arrival == "poisson":
        times = stream(seed, "task arrivals").exponential(gap, settings.count).cumsum()
    elif settings.arrival == "bursts":
        times = np.arange(settings.count) // settings.burst_size * settings.burst_size * gap
    else:
        times = np.zeros(settings.count)
    return times.round().astype(np.int64)


@dataclass(slots=True)
class Worker:
    name: str
    key: np.uint64
    traits: Floats
    pace: float  # median seconds for an answer
    stamina: float  # answers in a visit


class Crowd:
    """One pool. Its workers are numbered, and made when they are first needed."""

    def __init__(self, settings: PoolSettings, tasks: Tasks, seed: int) -> None:
        self.settings = settings
        self.seed = seed
        self.model = make_crowd(settings.skill, len(tasks.classes), f"pools.{settings.name}.skill")
        self._tasks = tasks
        self._chunks: dict[int, tuple[np.ndarray, Floats, list[float], list[float]]] = {}

    @cached_property
    def _task_traits(self) -> Floats:
        return self.model.task_traits(self._tasks.draws)

    def worker(self, number: int) -> Worker:
        chunk, place = divmod(number, _CHUNK)
        settings = self.settings
        if chunk not in self._chunks:
            rng = stream(self.seed, f"workers of {settings.name}", chunk)
            normal = rng.standard_normal((2, _CHUNK))
            pace = settings.seconds_per_answer * np.exp(settings.seconds_log_sd_between * normal[0])
            stamina = settings.answers_per_visit * np.exp(settings.answers_log_sd * normal[1])
            draws = uniforms(rng, _CHUNK, TRAIT_DRAWS)
            if self.model.evenly_hired:
                draws[:, 0] = (draws[0, 0] + np.arange(_CHUNK) * _GOLDEN_RATIO) % 1
                # Only the pool's members are shuffled, so that they keep the even spread.
                members = _CHUNK if settings.size is None else settings.size - chunk * _CHUNK
                stream(self.seed, f"kinds of {settings.name}", chunk).shuffle(draws[:members, 0])
            traits = self.model.worker_traits(draws)
            self._chunks[chunk] = (keys(rng, _CHUNK), traits, pace.tolist(), stamina.tolist())
        key, traits, paces, staminas = self._chunks[chunk]
        name = f"{settings.name}-{number}"
        return Worker(name, key[place], traits[place], paces[place], staminas[place])

    def probabilities(self, worker: Worker, tasks: Ints) -> Floats:
        truth, n_classes = self._tasks.truth[tasks], len(self._tasks.classes)
        return self.model.probabilities(truth, self._task_traits[tasks], worker.traits, n_classes)

    def answer(self, worker: Worker, tasks: Sequence[int]) -> tuple[list[int], list[int]]:
        """Labels, and milliseconds of work. A pair gives the same whenever it is asked."""
        rows, world = np.array(tasks), self._tasks
        u = pair_uniforms(world.keys[rows], worker.key)
        truth, traits = world.truth[rows], self._task_traits.take(rows, axis=0)
        labels = self.model.answers(truth, traits, worker.traits, len(world.classes), u[:, 0])
        pace, spread = worker.pace, self.settings.seconds_log_sd_within
        return labels, [ceil(pace * exp(spread * z) * 1000) for z in ndtri(u[:, 1]).tolist()]

    def labels(self, workers: Ints, tasks: Ints) -> Ints:
        """`answer` for many pairs at once, with one step for all the workers who are alike."""
        numbers, who = np.unique(workers, return_inverse=True)
        people = [self.worker(number) for number in numbers.tolist()]
        alike: dict[bytes, int] = {}
        kind = np.array([alike.setdefault(p.traits.tobytes(), n) for n, p in enumerate(people)])
        world, labels = self._tasks, np.empty(len(tasks), np.int64)
        u = pair_uniforms(world.keys[tasks], np.array([p.key for p in people], np.uint64)[who])
        for first in alike.values():
            rows = tasks[own := kind[who] == first]
            asked = (world.truth[rows], self._task_traits[rows], people[first].traits)
            labels[own] = self.model.answers(*asked, len(world.classes), u[own, 0])
        return labels

    @cached_property
    def true_gaps(self) -> Floats:
        """For each task, the right answer's share of this pool's votes less its best rival's."""
        size, tasks = self.settings.size, self._tasks
        if size is not None and size <= _ENUMERATED:
            workers = np.array([self.worker(number).traits for number in range(size)])
        else:
            workers = self.model.reference_workers()
        shares = self.model.population(tasks.truth, self._task_traits, workers, len(tasks.classes))
        rows = np.arange(len(shares))
        right = shares[rows, tasks.truth]
        shares[rows, tasks.truth] = 0
        gaps: Floats = right - shares.max(axis=1)
        return gaps
