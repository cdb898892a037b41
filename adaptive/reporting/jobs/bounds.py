"""What Lee and Shah's theorems promise for a scenario, beside what is needed in fact."""

import math
from dataclasses import dataclass, field

from adaptive.reporting.document import Bullets, Document, ResultTable, Section
from adaptive.reporting.jobs.result import IF_GIVEN, Result


@dataclass(frozen=True)
class Promise:
    """A theorem's bound at the scenario's budget. It is None where it is infinite."""

    result: str
    of: str
    bound: float | None
    vacuous: bool


@dataclass(frozen=True)
class Prescription:
    """The batch width L and the workers W that a theorem asks for. None if nothing suffices."""

    result: str
    holds: str
    L: float | None
    W: float | None
    votes_per_task: float | None


@dataclass(frozen=True)
class Need:
    """The votes with which a policy met the error in simulation. None if it never did."""

    policy: str
    votes_per_task: float | None
    tasks: int
    tried_up_to: float | None = field(default=None, metadata=IF_GIVEN)
    out_of_votes: bool | None = field(default=None, metadata=IF_GIVEN)


@dataclass(frozen=True)
class Bounds(Result):
    """The theorems applied to a scenario, for a share `error` of wrong labels."""

    scenario: str
    error: float
    tasks: int
    L: float
    W: float
    p_obs: float
    smallest_delta: float
    median_delta: float
    assumptions: list[str]
    promises: list[Promise]
    prescriptions: list[Prescription]
    simulated: list[Need]
    warnings: list[str]


def bounds_document(bounds: Bounds) -> Document:
    """What is promised, what is prescribed, what is needed, and on which assumptions."""
    promises = [
        (p.result, p.of, ("unbounded" if p.bound is None else f"{p.bound:.3g}") + vacuous)
        for p in bounds.promises
        for vacuous in [", vacuous" * p.vacuous]
    ]
    prescribed = [
        (p.result, p.holds, *map(_size, (p.L, p.W, p.votes_per_task))) for p in bounds.prescriptions
    ]
    tasks = max((need.tasks for need in bounds.simulated), default=0)
    return Document(
        [
            f"{bounds.scenario}: {bounds.tasks:,} tasks, smallest δ {bounds.smallest_delta:.3f}, "
            f"median δ {bounds.median_delta:.3f}",
            Section(
                "Promised at the scenario's budget "
                f"(L = {bounds.L}, W = {bounds.W:.4g}, p_obs = {bounds.p_obs:g})",
                [ResultTable(("Result", "Bound on", "Is"), promises, left=3)],
            ),
            Section(
                f"Prescribed for an error of {bounds.error:g}",
                [ResultTable(("Result", "Holds", "L", "W", "Votes per task"), prescribed, left=2)],
            ),
            Section(
                f"Needed in simulation (one seed, {tasks:,} tasks)",
                [ResultTable(("Policy", "Votes per task"), [*map(_need, bounds.simulated)])],
            ),
            Section("Assumptions", [Bullets(bounds.assumptions)]),
        ]
    )


def _size(value: float | None) -> str:
    if value is None:
        return "none suffices"
    return f"{math.ceil(value):,}" if value < 1e9 else f"{value:.1e}"


def _need(need: Need) -> tuple[str, str]:
    if need.votes_per_task is None:
        return need.policy, f"not reached with {need.tried_up_to:,.0f}"
    return need.policy, f"{need.votes_per_task:.1f}"
