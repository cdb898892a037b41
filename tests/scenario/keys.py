"""Every scenario key, found in the settings classes, with the values to try in it."""

import math
from dataclasses import is_dataclass
from itertools import product
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from adaptive.estimators import ESTIMATORS
from adaptive.policies import POLICIES
from adaptive.scenario import tables
from adaptive.supplies.marketplace.concepts import LearningSettings
from adaptive.supplies.marketplace.crowds import CROWD_MODELS
from adaptive.supplies.marketplace.crowds.model import MixIns
from adaptive.supplies.marketplace.rubric import QuestionSettings
from adaptive.supplies.marketplace.settings import (
    ModelSettings,
    PlatformSettings,
    PoolSettings,
    TaskSettings,
)

# Few visits and a plain policy keep some 700 runs quick.
TINY = {
    "policy": "fixed",
    "tasks.count": 12,
    "budget.votes_per_task": 3,
    "pools.crowd.visits_per_hour": 4,
}
LEARNING = {**TINY, "learning.test_examples": 20, "learning.dimensions": 2}
VOTES = "votes.csv"  # in the current folder
_FOR_RUBRICS = ("rating", "questions", "shared_skill", "noise", "bias", "slope")
_NEEDED = {"fitted": {"pools.crowd.skill.matrices": [[[0.8, 0.2], [0.3, 0.7]]]}}


class Key(NamedTuple):
    """`beside` holds the other keys of a tiny scenario in which this one has an effect."""

    name: str
    schema: dict[str, Any]
    beside: dict[str, Any]
    part: str

    def __str__(self):
        return f"{self.name} {self.part}".strip()

    def set_to(self, value):
        return {**self.beside, self.name: value}


def _tables():
    yield "", tables.Heading, TINY, ""
    yield "tasks.", TaskSettings, {**TINY, "tasks.arrival": "bursts", "tasks.burst_size": 5}, ""
    yield "budget.", tables.BudgetSettings, {"tasks.count": 12, "policy": "fixed"}, ""
    yield "platform.", PlatformSettings, {**TINY, "pools.crowd.abandon_share": 0.3}, ""
    yield "pools.crowd.", PoolSettings, TINY, ""
    hired = {**TINY, "pools": {"crowd": {"visits_per_hour": 4}, "m": {"role": "model"}}}
    yield "pools.m.", ModelSettings, {**hired, "policy": "threshold"}, ""
    yield "questions.q.", QuestionSettings, {**TINY, "questions.q.scale": [1, 2]}, ""
    yield "gold.", tables.GoldSettings, TINY, ""
    yield "learning.", LearningSettings, LEARNING, ""
    yield "replay.", tables.ReplaySettings, {"replay.votes": VOTES, "policy": "fixed"}, ""
    yield "compare.", tables.CompareSettings, TINY, ""
    skill = "pools.crowd.skill."
    yield skill, MixIns, TINY, ""
    for name, model in CROWD_MODELS.items():
        yield skill, model, {**TINY, f"{skill}model": name, **_NEEDED.get(name, {})}, name
    for name, policy in POLICIES.items():
        world = LEARNING if name.startswith("pac-") else TINY
        yield f"policies.{name}.", policy, {**world, "policy": name}, ""
    for name, estimator in ESTIMATORS.items():
        yield f"estimators.{name}.", estimator, {**TINY, "policy": "static", "estimator": name}, ""


def _keys():
    for prefix, cls, beside, part in _tables():
        if is_dataclass(cls):
            whole = TypeAdapter(cls).json_schema()
            for name, schema in whole["properties"].items():
                scale = {"questions.q.scale": [1, 2, 3], "questions.r.classes": 2, "policy": "auto"}
                more = (
                    scale if cls in (PoolSettings, ModelSettings) and name in _FOR_RUBRICS else {}
                )
                yield Key(prefix + name, schema, beside | more, part)
    # What is read before any settings class: the tables themselves, and the names of parts.
    for name in ("tasks", "budget", "platform", "gold", "learning", "replay", "compare"):
        yield Key(name, {}, TINY, "")
    for name in ("questions", "pools", "policies", "estimators", "pools.crowd.skill.model"):
        yield Key(name, {}, TINY, "")
    for name in ("policies.mine.base", "policies.fixed.estimator", "estimators.mine.base"):
        yield Key(name, {}, TINY, "")


KEYS = list(_keys())


def shaped(schema, value):
    """`value` as the key itself, and at each depth of the lists and tables that the key takes."""
    yield value
    for option in schema.get("anyOf", [schema]):
        if "items" in option:
            yield from ([inner, inner] for inner in shaped(option["items"], value))
        elif "$ref" in option:
            yield from ({"mean": value, "sd": 0.1}, {"mean": 0.5, "sd": value})
            yield from ({"low": value, "high": value}, {"values": [value]})
            yield {"values": [0.5], "shares": [value]}
        elif names := option.get("propertyNames"):
            yield from ({name: value} for name in names["enum"])


def ends(schema):
    """The least and the most that the key's own type allows, or each of its few choices."""
    for option in schema.get("anyOf", [schema]):
        yield from option.get("enum", ())
        yield from (False, True) if option.get("type") == "boolean" else ()
        yield from (option[end] for end in ("minimum", "maximum") if end in option)
        for end, inward in (("exclusiveMinimum", math.inf), ("exclusiveMaximum", -math.inf)):
            if end in option:
                yield math.nextafter(option[end], inward)
        if "items" in option:
            yield from map(list, product(ends(option["items"]), repeat=2))
        elif "$ref" in option:
            low, high = (0, 1) if "Probability" in option["$ref"] else (-1e9, 1e9)
            yield from (low, 0, high, {"low": low, "high": high})
            for mean, sd in ((low, 0), (high, 0), (1e-9, 3e-5), (0.5, 0.499999), (high, high)):
                yield {"mean": mean, "sd": sd}
        elif names := option.get("propertyNames"):
            for value in ends(option["additionalProperties"]):
                yield dict.fromkeys(names["enum"], value)
