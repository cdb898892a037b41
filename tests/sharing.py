"""Results that are slow to work out, and the same every time, are shared between tests."""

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
