"""A job's numbers with their intervals, and what they rest on."""

from dataclasses import dataclass, field
from typing import Any, Literal

from adaptive.reporting.jobs.result import HIDDEN, Result

Kind = Literal["share", "mean", "win_rate"]


@dataclass(frozen=True, kw_only=True)
class Figure(Result):
    """`value` is None for a group with no sampled task. `worth` is a vote's, in plain ones."""

    question: str | None
    group: str | None
    label: Any
    kind: Kind
    value: float | None
    low: float
    high: float
    sampled: int
    worth: float | None


@dataclass(frozen=True, kw_only=True)
class Difference(Figure):
    """The `group`'s number less the `other`'s."""

    other: str


@dataclass(frozen=True, kw_only=True)
class Evidence(Result):
    """One question's sample. `models_worth` is how many more tasks it would need without models."""

    question: str | None
    target: Literal["votes", "known"] | None = None
    basis: Literal["all", "random", "drawn", "nearly_all", "no_answers", "chosen"]
    votes_used: Literal["all", "first", "reweighted"] | None = None
    sampled: int = 0
    worth: float | None = None
    models_worth: int | None = None
    is_tag: bool = field(default=False, metadata=HIDDEN)


@dataclass(frozen=True, kw_only=True)
class EstimateFigures(Result):
    """`more_needed` is None if no `precision` was given, or no draw can reach it."""

    estimates: list[Figure]
    differences: list[Difference] = field(repr=False)
    samples: list[Evidence]
    level: float
    tasks: int
    by: str | None
    cluster: str | None
    models: list[str]
    precision: float | None
    more_needed: int | None
    drawn: list[Any] | None = field(repr=False)
    warnings: list[str]
    for_expert: bool = field(metadata=HIDDEN, repr=False)  # whom a draw must go to
