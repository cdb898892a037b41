"""Sparing the tests slow work: results that they share, and runs that add nothing to a check."""

import hashlib
import io
import pickle
from functools import wraps

import pytest

from adaptive.experiments import processes
from adaptive.scenario.scenario import Scenario
from adaptive.theory import audit


class _Key(pickle.Pickler):
    def persistent_id(self, value):
        """A scenario counts by its settings, whichever test's folder it came from."""
        return {**value.resolved(), "name": ""} if isinstance(value, Scenario) else None


def _remembering(function, unless=lambda *arguments: False):
    results = {}

    @wraps(function)
    def call(*arguments):
        if unless(*arguments):
            return function(*arguments)
        _Key(given := io.BytesIO()).dump(arguments)
        if (key := hashlib.sha256(given.getvalue()).digest()) not in results:
            results[key] = pickle.dumps(function(*arguments))
        return pickle.loads(results[key])

    return call


def _is_a_replication(function, _):
    return not function.__module__.startswith("adaptive.workflows.")  # which writes a log


_trial = _remembering(processes._call, unless=_is_a_replication)
_design = _remembering(audit._cheapest)


@pytest.fixture
def shared_results(monkeypatch):
    """For the trials of `plan` and `calibrate`, and an audit's design.

    Not for a test of repeatability, nor for one that alters what a trial does.
    """
    monkeypatch.setattr(processes, "_call", _trial)
    monkeypatch.setattr(audit, "_cheapest", _design)


def use_few_seeds(monkeypatch):
    for name, value in {
        "planning.forecast.SEEDS": range(2),
        "planning.summary.SEEDS": range(4),
        "planning.summary.FRESH_RUNS": 3,
        "planning.summary._FRESH_RUNS_AFTER_A_PILOT": 3,
        "planning.anchor._MOST_SEEDS": 2,
        "planning.model._TIMED_ROUNDS": 2,
        "calibrate._MOST_SEEDS": 1,
    }.items():
        monkeypatch.setattr(f"adaptive.workflows.{name}", value)


@pytest.fixture
def few_seeds(monkeypatch):
    """`plan` and `calibrate` take every step, but roughly. Not for a test of their figures."""
    use_few_seeds(monkeypatch)
