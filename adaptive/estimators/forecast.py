"""What models and features say of each task's score: a Bayesian regression on their ratings."""

from collections.abc import Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import Votes
from adaptive.estimators.estimator import FEATURES
from adaptive.estimators.features import Neighbours
from adaptive.estimators.scores import places_of, ratings_of

# Priors, as deviations. Before any vote, the forecast is the mean of the models' ratings.
_LEVEL = 0.3  # of the mean score about the models' mean, on a scale from 0 to 1
_TOTAL = 0.5  # of the sum of the models' weights, about 1
_SHARE = 0.15  # of one model's weight about the mean
_OTHERS = 0.15  # of the weight of a model's mean rating on the other questions
_OF_FEATURES = 0.5  # of their weight, about 1
_BEND = 0.3  # of the weight of the square of their mean rating
_ALIKE = 0.7  # the correlation between a weight on one question and on another


class Forecast:
    """One question's. Its terms are 1, each source's rating, and those of the other questions.

    Ratings are centred, so a model that is on the wrong level throughout loses nothing by it.
    """

    def __init__(self, votes: Votes, neighbours: Neighbours | None) -> None:
        assert votes.values is not None
        self._places = places = places_of(votes.values)
        said = {name: ratings_of(rows, places) for name, rows in votes.models.items()}
        self._centres = {n: float(np.nanmean(r)) for n, r in said.items() if not np.isnan(r).all()}
        self.said = {name: said[name] - centre for name, centre in self._centres.items()}
        self.level = float(np.mean([*self._centres.values()] or [0.5]))
        self._fixed: dict[tuple[str, str], Floats] = {}  # terms that only a refit can renew
        if neighbours:
            self._fixed["own", FEATURES] = neighbours.scores(votes) @ places / len(places)

    def meet(self, others: Sequence["Forecast"]) -> None:
        """Take in what the models said of the other questions."""
        if self.said:  # people's scale may be bent against the models', as at a ceiling
            bend = np.square(np.nansum([*self.said.values()], axis=0) / len(self.said))
            self._fixed["bend", ""] = (bend - bend.mean()).astype(np.float32)
        for name in self.said:
            if rated := [other.said[name] for other in others if name in other.said]:
                total = sum(np.nan_to_num(ratings) for ratings in rated)
                self._fixed["others", name] = np.asarray(total / len(rated), np.float32)
        self.keys = [("level", ""), *(("own", name) for name in self._centres), *self._fixed]
        n_models = len(self._centres)
        self.presumed = np.array([self.level, *[1 / max(n_models, 1)] * n_models])
        self.presumed = np.append(self.presumed, [kind == "own" for kind, _ in self._fixed])
        spreads = [
            {"own": _OF_FEATURES, "others": _OTHERS, "bend": _BEND}[kind] for kind, _ in self._fixed
        ]
        self.spread = np.diag(np.square([_LEVEL, *[_SHARE] * n_models, *spreads]))
        if n_models:
            own = slice(1, n_models + 1)
            self.spread[own, own] += (_TOTAL / n_models) ** 2 - _SHARE**2 / n_models
        self.weights: Floats = self.presumed
        self.doubt: Floats = self.spread  # the covariance of the weights

    def terms(self, votes: Votes, tasks: Ints) -> tuple[Floats, Floats]:
        """Tasks × terms, and for each task whether the models are all silent."""
        terms, n_models = np.zeros((len(tasks), len(self.keys)), np.float32), len(self._centres)
        terms[:, 0], said = 1, terms[:, 1 : n_models + 1]
        for place, (name, centre) in enumerate(self._centres.items()):
            said[:, place] = ratings_of(votes.models[name][tasks], self._places) - centre
        silent = np.isnan(said)
        # A model that is silent is taken to agree with the rest.
        rest = np.nansum(said, axis=1) / np.maximum((~silent).sum(axis=1), 1)
        np.copyto(said, rest[:, None], where=silent)
        for place, column in enumerate(self._fixed.values(), n_models + 1):
            seen = tasks < len(column)
            terms[seen, place] = column[tasks[seen]]
        return terms, np.asarray(silent.all(axis=1) & (n_models > 0), float)

    def weight_of(self, name: str) -> float:
        key = ("own", name)
        return float(self.weights[self.keys.index(key)]) if key in self.keys else 0.0


def forecasts_for(questions: Sequence[Votes], neighbours: Neighbours | None) -> list[Forecast]:
    forecasts = [Forecast(votes, neighbours) for votes in questions]
    for forecast in forecasts:
        forecast.meet([other for other in forecasts if other is not forecast])
    for forecast in forecasts:
        forecast.said = {}
    return forecasts


def learn_weights(forecasts: Sequence[Forecast], sums: Sequence[tuple[Floats, Floats]]) -> None:
    """From each question's normal equations. A weight is drawn to the same on other questions."""
    keys = [*dict.fromkeys(key for forecast in forecasts for key in forecast.keys)]
    shared, precision, pull = np.zeros((len(keys),) * 2), np.zeros((len(keys),) * 2), 0.0
    parts = []
    for forecast, (gram, moment) in zip(forecasts, sums, strict=True):
        pick = np.array([[key == other for other in keys] for key in forecast.keys], float)
        common = pick.T @ forecast.spread @ pick * _ALIKE
        shared += common / len(forecasts)
        own = np.linalg.inv(forecast.spread - pick @ common @ pick.T)
        doubt, left = np.linalg.inv(gram + own), moment - gram @ forecast.presumed
        passed = doubt @ own @ pick
        precision += pick.T @ gram @ passed
        pull = pull + passed.T @ left
        parts.append((doubt, left, passed))
    common_doubt = np.linalg.solve(np.eye(len(keys)) + shared @ precision, shared)
    for forecast, (doubt, left, passed) in zip(forecasts, parts, strict=True):
        forecast.weights = forecast.presumed + doubt @ left + passed @ common_doubt @ pull
        forecast.doubt = doubt + passed @ common_doubt @ passed.T
