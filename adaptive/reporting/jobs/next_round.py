"""What a round of votes buys, what is left for later ones, and whether it is worth its price."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from adaptive.reporting.document import Document, ResultTable
from adaptive.reporting.jobs import labels
from adaptive.reporting.jobs.labels import ModelScore
from adaptive.reporting.jobs.result import HIDDEN, IF_GIVEN, Result

Reason = Literal[
    "untested",
    "guesses",
    "pays",
    "pays_later",
    "does_not_pay",
    "unwanted",
    "spent",
    "known",
    "answered",
    "pending",
]

_AUDIT = "Stop buying votes: run aggregate, then audit."
_BUY: dict[Reason, str] = {
    "untested": "Buy it: the models are untested, so what votes will gain is unknown.",
    "guesses": "Buy it, as some labels are still guesses.",
    "pays": "Buy it.",
    "pays_later": "Buy it, though it pays only with the rounds after it.",
}
NOTHING_TO_BUY: dict[Reason, str] = {
    "spent": "The job's total is spent",
    "known": "Every open task has a known label",
    "answered": "Nobody is left to answer any open task",
    "pending": "No more votes can be used until the pending ones are in",
}


@dataclass(frozen=True, kw_only=True)
class Advice(Result):
    """A round's cost beside the expert's checks that it saves, each worth `expert_price`."""

    reason: Reason = field(metadata=HIDDEN)
    cost: float = 0
    labels_corrected: float = 0
    error_removed: float | None = field(default=None, metadata=IF_GIVEN)  # a share, on a scale
    checks_saved: float = 0
    expert_price: float
    expected_checks: int | None = None  # to certify the labels as they stand
    within_one: bool = field(default=False, metadata=HIDDEN)  # what a rating must be, to be right
    price_assumed: bool = field(default=False, metadata=HIDDEN)
    in_votes: bool = field(default=False, metadata=HIDDEN)  # as no price was given
    single_votes: bool = field(default=False, metadata=HIDDEN)  # on most tasks, and no model

    @property
    def action(self) -> Literal["buy", "audit", "wait"]:
        """What to do next."""
        return "buy" if self.reason in _BUY else "wait" if self.reason == "pending" else "audit"

    @property
    def text(self) -> str:
        """The advice and its figures, in words."""
        if self.reason in NOTHING_TO_BUY:
            return f"{NOTHING_TO_BUY[self.reason]}, so there is nothing to buy."
        if self.reason == "unwanted":
            return _AUDIT
        money = "{:,.0f} votes".format if self.in_votes else "{:,.2f}".format
        if self.reason == "untested":
            return f"{_BUY[self.reason]} This round costs {money(self.cost)}."
        gain = f"correct about {self.labels_corrected:,.0f} labels"
        if self.within_one:
            gain += ", where a rating within one step is right,"
        elif self.error_removed is not None:
            gain = f"cut the squared error by about {self.error_removed:.0%}"
        return (
            f"{_BUY.get(self.reason, _AUDIT)} This round costs {money(self.cost)}. It should "
            f"{gain} and save {self.checks_saved:,.0f} "
            f"expert checks, worth {money(self.checks_saved * self.expert_price)} at "
            f"{'an assumed ' * self.price_assumed}{self.expert_price:g} each."
        ) + " Most tasks have one vote, so the true gain may be far higher." * self.single_votes

    @property
    def summary(self) -> dict[str, Any]:
        """The figures, with the action and the words."""
        return {"action": self.action, "text": self.text} | super().summary


@dataclass(frozen=True)
class TotalLeft(Result):
    """The whole job's budget in ordinary votes, and how much of it is paid for."""

    votes: int
    spent: float
    left_after_round: float

    @property
    def text(self) -> str:
        """The same in words."""
        left = round(self.votes - self.spent, 6)
        start = f"Of the total of {self.votes:,} votes, {self.spent:,.10g} are paid for"
        if left < 0:
            return f"{start}: it is spent, and overrun by {-left:,.10g}."
        if left < 1:
            return f"{start}: it is spent."
        if self.left_after_round < 1:
            return f"{start}, and this round spends the rest."
        return f"{start}, and {self.left_after_round:,.10g} will be left after this round."

    @property
    def summary(self) -> dict[str, Any]:
        """The figures, with the words."""
        return super().summary | {"text": self.text}


@dataclass(frozen=True)
class Share:
    """A team member's `tasks` in this round."""

    worker: str
    tasks: int
    capacity: int | None
    pending: int
    votes_so_far: int


@dataclass(frozen=True, kw_only=True)
class RoundFigures(Result):
    """`votes` go to `tasks` of the open ones. Without an expert, `expert_tasks` is None."""

    policy: str
    votes: int
    tasks: int
    expert_tasks: int | None = field(metadata=IF_GIVEN)
    open_tasks: int
    votes_so_far: int
    total: TotalLeft | None = field(metadata=IF_GIVEN)
    team: list[Share] | None = field(default=None, metadata=IF_GIVEN)
    models: list[ModelScore]
    confidence_checked_on: int
    why_unchecked: str | None
    advice: Advice
    warnings: list[str]


def round_document(figures: RoundFigures, out: Path) -> Document:
    """What the round in `out` asks for, and whether to buy it."""
    text = (
        f"Wrote {out}: {figures.votes:,} votes for {figures.tasks:,} of the "
        f"{figures.open_tasks:,} open tasks"
    )
    if figures.expert_tasks is not None:
        text += f", and {figures.expert_tasks:,} for the expert"
    return Document(
        [
            f"{text}.\n{figures.total.text}" if figures.total else f"{text}.",
            *([_team_table(figures.team)] if figures.team else []),
            *labels.source_blocks(figures.models, {}),
            labels.confidence_note(figures.confidence_checked_on, figures.why_unchecked),
            figures.advice.text,
        ]
    )


def _team_table(team: list[Share]) -> ResultTable:
    counts = ((s.worker, s.tasks, s.capacity, s.pending, s.votes_so_far) for s in team)
    rows = [(name, *("any" if n is None else f"{n:,}" for n in rest)) for name, *rest in counts]
    return ResultTable(("Worker", "Tasks", "Capacity", "Pending", "Votes so far"), rows)
