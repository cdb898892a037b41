"""The crowd models by name, and a scenario's table for each."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from adaptive.data.errors import InputError, suggestion
from adaptive.data.question import QuestionSpec
from adaptive.data.settings import build, values_of
from adaptive.supplies.marketplace.crowds.fitted import Fitted
from adaptive.supplies.marketplace.crowds.function import Function
from adaptive.supplies.marketplace.crowds.model import CrowdModel, MixedCrowd, MixIns
from adaptive.supplies.marketplace.crowds.rater import Rater
from adaptive.supplies.marketplace.crowds.standard import (
    Confusion,
    Difficulty,
    Gaussian,
    Labellers,
    Logistic,
    LowRank,
    Monotone,
    OneCoin,
    Types,
)
from adaptive.supplies.marketplace.rubric import own_keys
from adaptive.supplies.marketplace.settings import PoolSettings

CROWD_MODELS: dict[str, type[CrowdModel]] = {
    "difficulty": Difficulty,
    "labellers": Labellers,
    "one-coin": OneCoin,
    "confusion": Confusion,
    "types": Types,
    "monotone": Monotone,
    "gaussian": Gaussian,
    "logistic": Logistic,
    "low-rank": LowRank,
    "rater": Rater,
    "fitted": Fitted,
    "function": Function,
}
MIX_KEYS = tuple(field.name for field in fields(MixIns))


def make_crowd(table: Mapping[str, Any], n_classes: int | None, where: str) -> CrowdModel:
    """Without `n_classes`, it is not checked against any question."""
    values = dict(table)
    name = str(values.pop("model", "difficulty"))
    if name not in CROWD_MODELS:
        raise InputError(f"{where}.model: unknown model {name!r}. {suggestion(name, CROWD_MODELS)}")
    known = [field.name for field in fields(CROWD_MODELS[name])] + [*MIX_KEYS]  # type: ignore[arg-type]
    for key in values:
        if key not in known:
            raise InputError(f"{where}.{key}: unknown key. {suggestion(key, known)}")
    mix = build(MixIns, {key: values.pop(key) for key in MIX_KEYS if key in values}, where)
    model = build(CROWD_MODELS[name], values, where)
    if mix != MixIns():
        model = MixedCrowd(model, mix)
    try:
        if n_classes:
            model.check(n_classes)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    return model


def crowd_for(pool: PoolSettings, spec: QuestionSpec) -> CrowdModel:
    """Each table is laid over the one before. Another model keeps only the bad workers."""
    layers = {"skill": pool.skill}
    if spec.values:
        layers["rating"] = {"model": "rater", **pool.rating}
    layers |= {f"questions.{name}": pool.questions[name] for name in own_keys(pool.questions, spec)}
    table: dict[str, Any] = {}
    for layer in layers.values():
        if "model" in layer and layer["model"] != table.get("model"):
            table = {key: value for key, value in table.items() if key in MIX_KEYS}
        table |= layer
    return make_crowd(table, len(spec.classes), f"pools.{pool.name}.{[*layers][-1]}")


def crowd_table(model: CrowdModel) -> dict[str, Any]:
    """The table from which `make_crowd` makes this model again, with its defaults filled in."""
    if isinstance(model, MixedCrowd):
        return {**crowd_table(model.honest), **values_of(model.mix)}
    name = next(name for name, cls in CROWD_MODELS.items() if cls is type(model))
    return {"model": name, **values_of(model)}
