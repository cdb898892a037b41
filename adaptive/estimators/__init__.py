"""Estimators, one per file, and their names."""

from collections.abc import Mapping
from typing import Any

from adaptive.data.errors import InputError
from adaptive.data.parts import make_part, split_call
from adaptive.estimators.auto import Auto
from adaptive.estimators.blocks.block_model import BlockModel
from adaptive.estimators.blocks.neighbourhood import Neighbourhood
from adaptive.estimators.blocks.sort_and_smooth import SortAndSmooth
from adaptive.estimators.blocks.usvt import Usvt
from adaptive.estimators.classic.dawid_skene import DawidSkene
from adaptive.estimators.classic.kos import Kos
from adaptive.estimators.classic.majority import Majority
from adaptive.estimators.classic.one_coin import OneCoin
from adaptive.estimators.estimator import Estimator

ESTIMATORS: dict[str, type[Estimator]] = {
    "auto": Auto,
    "majority": Majority,
    "dawid-skene": DawidSkene,
    "one-coin": OneCoin,
    "kos": Kos,
    "usvt": Usvt,
    "neighbourhood": Neighbourhood,
    "sort-and-smooth": SortAndSmooth,
    "block-model": BlockModel,
}


def make_estimator(text: str, defaults: Mapping[str, Any] | None = None) -> Estimator:
    """From `usvt`, `usvt(threshold=1.5)` or `module:Class`."""
    name, values = split_call(text)
    values = {**(defaults or {}), **values}
    return make_part(Estimator, ESTIMATORS, name, values, f"estimators.{name}")  # type: ignore[type-abstract]


def as_estimator(given: Estimator | str) -> Estimator:
    estimator = make_estimator(given) if isinstance(given, str) else given
    if not isinstance(estimator, Estimator):
        raise InputError(f"estimator must be a name or an Estimator object, not {given!r}.")
    return estimator
