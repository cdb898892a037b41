"""Know what crowd labels will cost before you buy them, then buy fewer.

The Python API is what `__all__` lists. Each name is imported on first use, so that the command
line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adaptive.data.errors import AdaptiveCrowdError, InputError, PluginError
    from adaptive.data.terms import Gold, Pool, Terms
    from adaptive.data.votes import Votes
    from adaptive.engine.campaign import Campaign
    from adaptive.estimators.blocks.matrix import estimate_matrix
    from adaptive.estimators.estimator import Estimate, Estimator
    from adaptive.experiments.compare import compare
    from adaptive.experiments.run import run
    from adaptive.io.options import ReadOptions
    from adaptive.log.frames import read_log
    from adaptive.policies.page import Page
    from adaptive.policies.policy import Policy
    from adaptive.policies.view import News, View
    from adaptive.scenario.sources import load_scenario
    from adaptive.workflows.aggregate import aggregate
    from adaptive.workflows.audit import audit
    from adaptive.workflows.calibrate import calibrate
    from adaptive.workflows.estimate import estimate
    from adaptive.workflows.inspect import inspect
    from adaptive.workflows.judge import judge
    from adaptive.workflows.label_studio import label_studio
    from adaptive.workflows.next_round import next_round
    from adaptive.workflows.plan import plan

__all__ = [
    "AdaptiveCrowdError",
    "Campaign",
    "Estimate",
    "Estimator",
    "Gold",
    "InputError",
    "News",
    "Page",
    "PluginError",
    "Policy",
    "Pool",
    "ReadOptions",
    "Terms",
    "View",
    "Votes",
    "aggregate",
    "audit",
    "calibrate",
    "compare",
    "estimate",
    "estimate_matrix",
    "inspect",
    "judge",
    "label_studio",
    "load_scenario",
    "next_round",
    "plan",
    "read_log",
    "run",
]

_HOMES = {
    "engine.campaign": ("Campaign",),
    "data.errors": ("AdaptiveCrowdError", "InputError", "PluginError"),
    "estimators.estimator": ("Estimate", "Estimator"),
    "policies.page": ("Page",),
    "policies.policy": ("Policy",),
    "data.terms": ("Gold", "Pool", "Terms"),
    "policies.view": ("News", "View"),
    "data.votes": ("Votes",),
    "estimators.blocks.matrix": ("estimate_matrix",),
    "workflows.aggregate": ("aggregate",),
    "experiments.compare": ("compare",),
    "experiments.run": ("run",),
    "scenario.sources": ("load_scenario",),
    "io.options": ("ReadOptions",),
    "log.frames": ("read_log",),
    "workflows.audit": ("audit",),
    "workflows.calibrate": ("calibrate",),
    "workflows.estimate": ("estimate",),
    "workflows.inspect": ("inspect",),
    "workflows.judge": ("judge",),
    "workflows.label_studio": ("label_studio",),
    "workflows.next_round": ("next_round",),
    "workflows.plan": ("plan",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("adaptive-crowd")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"adaptive.{module}"), name)
    raise AttributeError(f"module 'adaptive' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
