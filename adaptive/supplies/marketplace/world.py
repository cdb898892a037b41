"""The hidden state of one simulated job: its tasks, its workers and their answers."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from adaptive.data.arrays import Floats, Ints, chunks
from adaptive.supplies.draws import keys, pair_uniforms, stream, uniforms
from adaptive.supplies.marketplace.careers import Experience, Seats
from adaptive.supplies.marketplace.crowds import crowd_for
from adaptive.supplies.marketplace.crowds.model import TRAIT_DRAWS, MixedCrowd
from adaptive.supplies.marketplace.demand import draw_demand
from adaptive.supplies.marketplace.rubric import Asked
from adaptive.supplies.marketplace.settings import PoolSettings, TaskSettings
from adaptive.supplies.marketplace.spread import pick
from adaptive.supplies.marketplace.timeline import HOUR as HOUR
from adaptive.supplies.marketplace.timeline import STEADY, Timeline

_CHUNK = 256
_EFFORTS = 1024
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fill 0 to 1 evenly, however many are taken
_ENUMERATED = 512  # a pool up to this size is its own reference


class Tasks:
    """Each property has a stream of its own, so more tasks leave the first ones as they were.

    With several questions, `truth` has a column for each, and `parts` has each one's tasks.
    """

    def __init__(self, settings: TaskSettings, seed: int, timeline: Timeline = STEADY) -> None:
        count, n_classes, asked = settings.count, len(settings.classes), settings.asked
        self.classes = list(settings.classes)
        self.rubric = settings.rubric
        self.parts: list[Tasks] = []
        self.number: int | None = None  # of a part's question
        self.ids = [str(number) for number in range(count)]
        self.truth = pick(uniforms(stream(seed, "truth"), count), asked[0].shares, n_classes)
        self.draws = uniforms(stream(seed, "task traits"), count, TRAIT_DRAWS)
        self.keys = keys(stream(seed, "task keys"), count)
        demand = draw_demand(settings, seed, timeline)
        self.arrival, self.due, self.priority = demand.arrival, demand.due, demand.priority
        self.features: Floats | None = None
        self.prelabel: Ints | None = None
        if settings.prelabel_accuracy is not None:
            u = uniforms(stream(seed, "prelabels"), count, 2)
            wrong = (self.truth + 1 + (u[:, 1] * (n_classes - 1)).astype(int)) % n_classes
            self.prelabel = np.where(u[:, 0] < settings.prelabel_accuracy, self.truth, wrong)
        if len(asked) > 1:
            quality = stream(seed, "quality").standard_normal(count)
            self.parts = [self._part(n, own, quality, seed) for n, own in enumerate(asked)]
            self.truth = np.column_stack([part.truth for part in self.parts])

    def _part(self, number: int, asked: Asked, quality: Floats, seed: int) -> "Tasks":
        """A Gaussian copula ties the truth to the task's `quality`, and keeps its shares."""
        part, count, related = copy(self), len(quality), asked.related
        part.number, part.rubric, part.classes = number, [asked.spec], list(asked.spec.classes)
        own = stream(seed, "truth", number).standard_normal(count)
        rank = ndtr(related * quality + (1 - related**2) ** 0.5 * own)
        part.truth = pick(rank, asked.shares, len(part.classes))
        part.draws = uniforms(stream(seed, "task traits", number), count, TRAIT_DRAWS)
        part.keys = keys(stream(seed, "task keys", number), count)
        return part

    @property
    def each(self) -> list["Tasks"]:
        return self.parts or [self]

    def describe(self, features: Floats, truth: Ints) -> None:
        """Give two-class tasks features, and the truth that goes with them, before any answer."""
        if self.prelabel is not None:
            self.prelabel = np.where(self.prelabel == self.truth, truth, 1 - truth)
        self.features, self.truth = features, truth
        # Still uniform, but now a crowd model can tie its mistakes to a region of the space.
        first = features[:, 0]
        below, up_to = (np.searchsorted(np.sort(first), first, side) for side in ("left", "right"))
        self.draws[:, -1] = (below + up_to) / (2 * len(features))


@dataclass(slots=True)
class Worker:
    name: str
    key: int
    traits: list[float]
    pace: float  # median seconds for an answer
    stamina: float  # answers in a visit
    number: int = 0


def _skills(pool: PoolSettings) -> dict[str, Any]:
    return {"skill": pool.skill, "rating": pool.rating, "questions": pool.questions}


class Crowd:
    """One pool. Its workers are numbered, and made when they are first needed.

    With several questions, `parts` are the same people on each, and only they have odds.
    """

    def __init__(
        self, settings: PoolSettings, tasks: Tasks, seed: int, timeline: Timeline = STEADY
    ) -> None:
        self.settings = settings
        self.seed = seed
        self.model = crowd_for(settings, tasks.rubric[0])
        self.parts = [Crowd(settings, part, seed) for part in tasks.parts]
        self._tasks = tasks
        self._chunks: dict[int, tuple[list[Any], ...]] = {}
        self._timeline = timeline
        self._seats = Seats(settings, seed, timeline)
        learns_or_tires = settings.novice_guesses or settings.tired_guesses
        self._experience = Experience(settings) if learns_or_tires else None
        # After a change of skill, the same people are born of the same draws under another model.
        self._later = [
            (start / 1000, Crowd(replace(settings, **_skills(new)), tasks, seed))
            for (_, old), (start, new) in pairwise(timeline.of(settings))
            if _skills(new) != _skills(old)
        ]

    def on(self, tasks: Tasks) -> "Crowd":
        """The same people, with the same experience, on other tasks."""
        crowd = Crowd(self.settings, tasks, self.seed, self._timeline)
        crowd._experience = self._experience
        return crowd

    def member(self, seat: int, time: float) -> tuple[Worker, float]:
        """Who has this one of the pool's places at a time in milliseconds, and until when."""
        number, leaves = self._seats.holder(seat, time)
        return self.worker(number), leaves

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
            born = draws.copy()
            if self.model.evenly_hired:
                draws[:, 0] = (draws[0, 0] + np.arange(_CHUNK) * _GOLDEN_RATIO) % 1
                # Only the pool's members are shuffled, so that they keep the even spread.
                members = _CHUNK if settings.size is None else settings.size - chunk * _CHUNK
                stream(self.seed, f"kinds of {settings.name}", chunk).shuffle(draws[:members, 0])
            traits = self._traits(draws, born, chunk)
            columns = keys(rng, _CHUNK), traits, pace, stamina
            self._chunks[chunk] = tuple(column.tolist() for column in columns)
        key, own, paces, staminas = self._chunks[chunk]
        name = f"{settings.name}-{number}"
        return Worker(name, key[place], own[place], paces[place], staminas[place], number)

    def _traits(self, draws: Floats, born: Floats, chunk: int) -> Floats:
        """On one of several questions, a worker's draws are partly new. A spammer stays one."""
        model, number, shared = self.model, self._tasks.number, self.settings.shared_skill
        if number is None:
            return model.worker_traits(draws)
        rng = stream(self.seed, f"skills of {self.settings.name}", chunk, number)
        own = rng.standard_normal(draws.shape)
        mixed = ndtr(shared**0.5 * ndtri(draws) + (1 - shared) ** 0.5 * own)
        traits = model.worker_traits(mixed.clip(1e-12, 1 - 1e-12))
        if isinstance(model, MixedCrowd):
            traits[:, 0] = model.worker_traits(born)[:, 0]
        return traits

    def probabilities(self, worker: Worker, tasks: Ints) -> Floats:
        truth, n_classes = self._tasks.truth[tasks], len(self._tasks.classes)
        traits = np.array(worker.traits)
        return self.model.probabilities(truth, self._task_traits[tasks], traits, n_classes)

    @cached_property
    def _efforts(self) -> tuple[Floats, list[float]]:
        """Multiples of a worker's pace, in a table small enough for the processor's cache."""
        normal = ndtri((stream(self.seed, "efforts").permutation(_EFFORTS) + 0.5) / _EFFORTS)
        efforts = np.exp(self.settings.seconds_log_sd_within * normal)
        return efforts, efforts.tolist()

    def milliseconds(self, worker: Worker, tasks: Sequence[int]) -> int:
        """The work on a page of tasks."""
        efforts, offset, total = self._efforts[1], worker.key % _EFFORTS, 0.0
        for task in tasks:
            total += efforts[(task + offset) % _EFFORTS]
        return ceil(1000 * worker.pace * total)

    def seconds(self, workers: Sequence[Worker], who: Ints, tasks: Ints) -> Floats:
        """The work of `workers[who]` on each task. A pair takes the same whenever it is asked."""
        offsets = np.array([worker.key % _EFFORTS for worker in workers], int)
        paces = np.array([worker.pace for worker in workers])
        efforts = self._efforts[0][(offsets[who] + tasks) % _EFFORTS]
        return np.asarray(np.ceil(1000 * paces[who] * efforts) / 1000)

    def answer(self, workers: Sequence[Worker], who: Ints, tasks: Ints, times: Floats) -> Ints:
        """The labels that are handed in at `times`, in seconds. Ask once for each, in order.

        The draws still belong to the pair. Time and experience only move the odds that they meet.
        """
        labels = self.labels(workers, who, tasks)
        if self._later:
            era = np.searchsorted([start for start, _ in self._later], times, "right")
            for number in np.unique(era[era > 0]).tolist():
                crowd, rows = self._later[number - 1][1], era == number
                changed = [crowd.worker(worker.number) for worker in workers]
                labels[rows] = crowd.labels(changed, who[rows], tasks[rows])
        if self._experience:
            numbers = np.array([worker.number for worker in workers])[who].tolist()
            chance = self._experience.add(numbers, times, self.seconds(workers, who, tasks))
            own = np.array([worker.key for worker in workers], np.uint64)[who]
            lapsed = pair_uniforms(self._tasks.keys[tasks], ~own)[:, 0] < chance
            columns = labels.T if self.parts else [labels]
            for world, said in zip(self._tasks.each, columns, strict=True):
                guess = pair_uniforms(world.keys[tasks], ~own)[:, 1]
                said[lapsed] = guess[lapsed] * len(world.classes)
        return labels

    def labels(self, workers: Sequence[Worker], who: Ints, tasks: Ints) -> Ints:
        """What `workers[who]` says of each task, when practised and fresh, before any change.

        With several questions there is a column for each.
        """
        if self.parts:
            people = ([part.worker(worker.number) for worker in workers] for part in self.parts)
            pairs = zip(self.parts, people, strict=True)
            return np.column_stack([part.labels(own, who, tasks) for part, own in pairs])
        world, labels = self._tasks, np.empty(len(tasks), np.int64)
        keys = np.array([worker.key for worker in workers], np.uint64)
        traits = np.array([worker.traits for worker in workers])
        for part in chunks(len(tasks)):
            rows, by = tasks[part], who[part]
            asked = world.truth[rows], self._task_traits[rows], traits[by], len(world.classes)
            edges = self.model.probabilities(*asked).T[:-1].cumsum(axis=0)
            labels[part] = (edges <= pair_uniforms(world.keys[rows], keys[by])[:, 0]).sum(axis=0)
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
