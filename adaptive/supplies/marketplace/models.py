"""A model for hire: it gives each task a probability for each class."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from adaptive.data.answers import spread_evenly, spread_rating
from adaptive.data.arrays import Floats, Ints
from adaptive.supplies.draws import Keys, keys, pair_uniforms, stream
from adaptive.supplies.marketplace.settings import ModelSettings
from adaptive.supplies.marketplace.timeline import STEADY, Timeline
from adaptive.supplies.marketplace.world import Crowd, Tasks

_MOST_SIGNAL = 12.0  # no mistake in the largest job
_LEAST_SHARPNESS = 0.1  # a model that only guesses still favours a class


@lru_cache(maxsize=256)
def signal_for(accuracy: float, n_classes: int) -> float:
    """How far the right class's score must be lifted to top standard normal rivals that often."""
    from scipy.optimize import brentq  # slow to load, and only jobs with models need it

    noise, weights = np.polynomial.hermite_e.hermegauss(96)

    def excess(signal: float) -> float:
        right = np.average(ndtr(noise + signal) ** (n_classes - 1), weights=weights)
        return float(right - np.clip(accuracy, 1e-12, 1 - 1e-12))

    return float(brentq(excess, -_MOST_SIGNAL, _MOST_SIGNAL))


def sharpness_for(signal: float, overconfidence: float) -> float:
    """What turns scores into log-probabilities. By Bayes's rule it is the signal itself."""
    return overconfidence * max(abs(signal), _LEAST_SHARPNESS)


def _normals(tasks: Keys, seed: int, purpose: str, count: int) -> Floats:
    u = pair_uniforms(tasks[:, None], keys(stream(seed, purpose), count))
    return np.asarray(ndtri(u[:, 0])).reshape(len(tasks), count)


def hardness(crowd: Crowd, reference: Crowd, tasks: Tasks) -> Floats:
    """Standard normal: where each task ranks among the reference's, by how the crowd does on it."""
    ranked, gaps = np.sort(reference.true_gaps.round(9)), crowd.true_gaps.round(9)
    below, up_to = (np.searchsorted(ranked, gaps, side) for side in ("left", "right"))
    tie_break = ndtr(_normals(tasks.keys, crowd.seed, "ties in hardness", 1)[:, 0])
    return np.asarray(-ndtri((below + tie_break * (up_to - below + 1)) / (len(ranked) + 1)))


class Model:
    """Each class gets a standard normal score, and the right class a lift on top.

    Part of the noise is the same for all models, and part of that is the task's hardness. The
    probabilities are Bayes's for those scores, with the log-odds multiplied by `overconfidence`.
    On a scale it gives a rating, whose shared noise is partly how the task looks to people.
    """

    def __init__(
        self,
        settings: ModelSettings,
        tasks: Tasks,
        hardness: Sequence[Floats | None],
        seed: int,
        timeline: Timeline = STEADY,
    ) -> None:
        self.settings = settings
        self._tasks = tasks
        self._hardness = hardness
        self._seed = seed
        eras = timeline.of(settings)
        self._starts = [start / 1000 for start, _ in eras]
        self._eras = [[era.on(spec) for _, era in eras] for spec in tasks.rubric]

    @property
    def page_size(self) -> int:
        """Enough at once for the rate limit to bind, and not the delay."""
        settings = self.settings
        return max(1, int(settings.answers_per_minute * max(settings.delay_seconds / 60, 1)))

    def milliseconds(self, answers: int) -> int:
        settings = self.settings
        seconds = max(settings.delay_seconds, 60 * answers / settings.answers_per_minute)
        return max(1, round(1000 * seconds))

    def answers(self, tasks: Sequence[int] | Ints, times: Floats | float = 0.0) -> list[Floats]:
        """Tasks × classes for each question, at `times` in seconds. A task's noise is fixed."""
        rows, answers = np.asarray(tasks), []
        for world, eras, hard in zip(self._tasks.each, self._eras, self._hardness, strict=True):
            if len(eras) == 1:
                answers.append(self._answer(eras[0], world, hard, rows))
                continue
            era = np.searchsorted(self._starts, np.broadcast_to(times, len(rows)), "right") - 1
            answers.append(np.empty((len(rows), len(world.classes)), np.float32))
            for number in np.unique(era).tolist():
                then = era == number
                answers[-1][then] = self._answer(eras[number], world, hard, rows[then])
        return answers

    def answer(self, tasks: Sequence[int] | Ints, times: Floats | float = 0.0) -> Floats:
        """`answers`, side by side."""
        return np.hstack(self.answers(tasks, times))

    def _rate(self, settings: ModelSettings, world: Tasks, rows: Ints) -> Floats:
        steps, shared = np.arange(float(len(world.classes))), settings.shared_errors
        common, own = (
            _normals(world.keys[rows], self._seed, f"errors of {whom}", 1)[:, 0]
            for whom in ("all models", f"model {settings.name}")
        )
        part, looks = settings.shared_with_crowd, ndtri(world.draws[rows, 0])
        common = np.sqrt(part) * looks + np.sqrt(1 - part) * common
        error = settings.noise * (np.sqrt(shared) * common + np.sqrt(1 - shared) * own)
        middle = steps.mean()
        rating = middle + settings.slope * (world.truth[rows] - middle) + settings.bias + error
        return spread_rating(rating.round() if settings.labels_only else rating, steps)

    def _answer(
        self, settings: ModelSettings, world: Tasks, hardness: Floats | None, rows: Ints
    ) -> Floats:
        """A scale has no `hardness`."""
        if hardness is None:
            return self._rate(settings, world, rows)
        n_classes = len(world.classes)
        right = world.truth[rows, None] == np.arange(n_classes)
        common = _normals(world.keys[rows], self._seed, "errors of all models", n_classes)
        own = _normals(world.keys[rows], self._seed, f"errors of model {settings.name}", n_classes)
        # Hardness is mixed in along the one direction that favours the truth, which leaves the
        # noise standard normal, and so the accuracy as it was set.
        towards = (right - 1 / n_classes) / np.sqrt(1 - 1 / n_classes)
        luck, part = (common * towards).sum(axis=1), settings.shared_with_crowd
        mixed = np.sqrt(1 - part) * luck - np.sqrt(part) * hardness[rows]
        common += (mixed - luck)[:, None] * towards
        signal, shared = signal_for(settings.accuracy, n_classes), settings.shared_errors
        scores = signal * right + np.sqrt(shared) * common + np.sqrt(1 - shared) * own
        if settings.labels_only:
            return spread_evenly(scores.argmax(axis=1), n_classes)
        sharpness = sharpness_for(signal, settings.overconfidence)
        return np.asarray(softmax(sharpness * scores, axis=1), np.float32)
