"""A user's own accuracy function: condition 2.2(2a) of Lee and Shah."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import PluginError, blame
from adaptive.data.parts import import_object
from adaptive.data.settings import Flag, settings
from adaptive.supplies.marketplace.crowds.model import EvenErrors, grouped

_PROBES = np.linspace(0.01, 0.99, 5)
_ROUNDING = 1e-9


def ridge(t: Floats | float, w: float) -> Floats | float:
    """Workers are best on the tasks that lie near them."""
    return 0.5 + 0.45 * np.exp(-(((t - w) / 0.25) ** 2))


class _Named(str):
    """A function's name that carries the function, so that a table with a lambda in it can be
    both written as JSON and run."""

    function: Callable[..., Any]


def _read_function(value: Any) -> str:
    if callable(value):
        owner = value if hasattr(value, "__qualname__") else type(value)
        name = _Named(f"{getattr(owner, '__module__', None)}:{owner.__qualname__}")
        name.function = value
        return name
    if isinstance(value, str) and ":" in value:
        return value
    raise ValueError(f"write module:name, or pass a function from Python, not {value!r}.")


@settings
class Function(EvenErrors):
    """`f(t, w)` is the chance of a right answer, for t and w uniform between 0 and 1.

    It gets two floats, or with `vectorized` an array of t and one w.
    """

    f: Annotated[str, PlainValidator(_read_function)] = f"{__name__}:ridge"
    vectorized: Flag = False

    @cached_property
    def _function(self) -> Callable[..., Any]:
        found: Callable[..., Any]
        found = self.f.function if isinstance(self.f, _Named) else import_object(self.f)
        if not callable(found):
            raise PluginError(f"{self.f} must be a function of t and w.")
        return found

    def check(self, n_classes: int) -> None:
        # Most mistakes then show when the scenario is read, before any run starts.
        for w in _PROBES.tolist():
            self._accuracy(_PROBES, w)

    def task_traits(self, u: Floats) -> Floats:
        return u[:, :1]

    def worker_traits(self, u: Floats) -> Floats:
        return u[:, :1]

    def chance_right(self, truth: Ints, tasks: Floats, worker: Floats, n_classes: int) -> Floats:
        accuracy = np.empty(len(truth))
        for w, rows in grouped(worker[..., 0], len(truth)):
            accuracy[rows] = self._accuracy(tasks[rows, 0], w)
        return accuracy

    def _accuracy(self, t: Floats, w: float) -> Floats:
        f = self._function
        with blame(f), np.errstate(all="ignore"):
            result = f(t.copy(), w) if self.vectorized else [f(each, w) for each in t.tolist()]
        try:
            values = np.asarray(result).astype(float, casting="same_kind")
            accuracy = np.broadcast_to(values, t.shape)
        except (TypeError, ValueError):
            raise PluginError(
                f"{self.f} must return one number for each t, not {repr(result)[:80]}."
            ) from None
        valid = np.abs(accuracy - 0.5) <= 0.5 + _ROUNDING
        if not valid.all():
            first = valid.argmin()
            raise PluginError(
                f"{self.f} returned {accuracy[first]:g} for t = {t[first]:.4g}, w = {w:.4g}. "
                "An accuracy lies between 0 and 1."
            )
        return accuracy.clip(0, 1)
