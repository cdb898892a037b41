"""Crowd models, one per file, and their names."""

from collections.abc import Mapping
from typing import Any

from adaptive.core.errors import InputError, suggestion
from adaptive.core.settings import build, values_of
from adaptive.simulation.crowds.difficulty import Difficulty
from adaptive.simulation.crowds.model import CrowdModel

CROWD_MODELS: dict[str, type[CrowdModel]] = {"difficulty": Difficulty}


def make_crowd(table: Mapping[str, Any], n_classes: int, where: str) -> CrowdModel:
    values = dict(table)
    name = str(values.pop("model", "difficulty"))
    if name not in CROWD_MODELS:
        raise InputError(f"{where}.model: unknown model {name!r}. {suggestion(name, CROWD_MODELS)}")
    model = build(CROWD_MODELS[name], values, where)
    try:
        model.check(n_classes)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    return model


def crowd_table(model: CrowdModel) -> dict[str, Any]:
    """The table from which `make_crowd` makes this model again, with its defaults filled in."""
    name = next(name for name, cls in CROWD_MODELS.items() if cls is type(model))
    return {"model": name, **values_of(model)}
