"""What a policy has to tell. The campaign collects it, so the policy needs no way to the log."""

from typing import Any, Literal, NamedTuple

from adaptive.data.arrays import Floats, Ints
from adaptive.estimators.block import BlockEstimate
from adaptive.estimators.estimator import Estimate

Action = Literal["buy", "batch", "filter", "correct_label", "stop"]


class Decision(NamedTuple):
    time: float
    action: Action
    reason: str
    tasks: list[int]
    votes: list[int]
    estimate: Estimate | None
    evidence: Floats  # as `Beliefs.peek` gives it


class Adjustment(NamedTuple):
    time: float
    reason: str
    values: dict[str, Any]


class ClosedBlock(NamedTuple):
    time: float
    reason: str
    tasks: Ints
    workers: Ints
    votes: int
    p_obs: float
    estimate: BlockEstimate | None


class Outbox(list[Decision | Adjustment | ClosedBlock]):
    wants_decisions = False  # their evidence takes time to copy
