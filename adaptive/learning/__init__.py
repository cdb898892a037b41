"""Hypothesis classes with their consistency oracles, one per file, and their names."""

from collections.abc import Callable

from adaptive.data.errors import InputError, PluginError, blame, suggestion
from adaptive.data.plug_ins import import_object
from adaptive.learning.halfspace import Halfspace
from adaptive.learning.learner import Learner
from adaptive.learning.rectangle import Rectangle
from adaptive.learning.threshold import Threshold

HYPOTHESES: dict[str, Callable[[], Learner]] = {
    "threshold": Threshold,
    "rectangle": Rectangle,
    "halfspace": Halfspace,
}


def make_learner(name: str) -> Learner:
    """An unfitted learner, from a built-in name or `module:Class`."""
    if name in HYPOTHESES:
        return HYPOTHESES[name]()
    if ":" not in name:
        raise InputError(
            f"unknown hypothesis class {name!r}. {suggestion(name, HYPOTHESES)} "
            "Write your own as module:Class."
        )
    factory = import_object(name)
    if not callable(factory):
        raise PluginError(f"{name} must be a class, or a function that returns a learner.")
    with blame(factory):
        learner: Learner = factory()
    for method in ("fit", "predict"):
        if not callable(getattr(learner, method, None)):
            raise PluginError(f"{name} has no {method}(). Give it fit(X, y) and predict(X).")
    return learner


def vc_dimension(name: str, features: int) -> int:
    """A user's class is taken to be as rich as halfspaces."""
    return {"threshold": 2, "rectangle": 2 * features}.get(name, features + 1)
