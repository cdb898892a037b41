"""What a policy has to tell. The engine collects it, so the policy needs no way to the log."""

from typing import Any, Literal, NamedTuple

from adaptive.data.arrays import Ints
from adaptive.estimators.block import BlockEstimate

Action = Literal["buy", "batch", "filter", "correct_label", "stop"]


class Decision(NamedTuple):
    action: Action
    reason: str
    tasks: list[int]


class Adjustment(NamedTuple):
    reason: str
    values: dict[str, Any]


class ClosedBlock(NamedTuple):
    reason: str
    tasks: Ints
    workers: Ints
    votes: int
    p_obs: float
    estimate: BlockEstimate | None


Note = Decision | Adjustment | ClosedBlock
Outbox = list[Note]
