"""A plan: what to buy, what that should give, and what the forecast rests on."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from adaptive.data.errors import InputError
from adaptive.io.files import replacing
from adaptive.reporting.jobs.result import IF_GIVEN, Result

Recall = dict[str, float | None]  # by class; None for one that no task belongs to
Span = tuple[float, float | None]  # None where there is no upper end
Verdict = Literal["meets", "costs_more", "too_slow", "out_of_reach"]

_UNLUCKY = 0.8  # a sound plan seldom has a smaller share of successes


@dataclass(frozen=True)
class Way:
    """One policy at one budget, with its mean cost, time and accuracy."""

    policy: str
    votes_per_task: float
    budget: float
    cost: float
    hours: float
    accuracy: float


@dataclass(frozen=True)
class TriedWay(Way):
    """A way that the search tried, and why it was or was not good enough."""

    at_least: float  # nine times in ten
    verdict: Verdict


@dataclass(frozen=True)
class DoNothing:
    """The labels that cost nothing. `name` is that of the class or the model that gives them."""

    source: Literal["class", "model", "prelabels", "models"]
    name: str | None
    accuracy: float
    at_least: float
    recall: Recall
    may_be_enough: bool  # only the pilot's error keeps the target from being promised
    truths_needed: int | None
    agreement_by_label: Recall | None = field(default=None, metadata=IF_GIVEN)


@dataclass(frozen=True)
class Confirmation:
    """How often the plan met its target on seeds that the search never saw."""

    runs: int
    successes: int
    confirmed: bool
    successes_with_pilot_error: int | None


@dataclass(frozen=True)
class PoolShare:
    """What one pool answers and costs under the plan."""

    name: str
    role: str
    answers: int
    cost: float


@dataclass(frozen=True)
class Intervals:
    """Spans that hold a share `level` of jobs."""

    level: float
    accuracy: Span | None
    cost: Span | None
    hours: Span | None
    saving: Span | None


@dataclass(frozen=True)
class Ceiling:
    """The most that can be reached, where that is short of the target."""

    policy: str
    accuracy: float
    safe_accuracy: float  # nine times in ten
    unlimited_majority: float | None  # None for a scale, or several questions
    beyond_the_pilot: Way | None  # by simulation alone


@dataclass(frozen=True)
class Fastest:
    """The policy that misses the deadline by least."""

    policy: str
    hours: float


@dataclass(frozen=True)
class PilotFigures:
    """What the pilot's own votes give: all of them, replayed at the budget, and simulated."""

    truths: int
    truths_needed: int | None
    votes_per_task: float
    ceiling: float
    replayed: float
    simulated: float


@dataclass(frozen=True)
class Certification:
    """What an audit of the target adds, beside the cost of an expert's label for every task."""

    accuracy: float
    policy: str | None
    votes_per_task: float
    expected_checks: int
    cost: float
    total_cost: float
    experts_alone: float


@dataclass(frozen=True, kw_only=True)
class QuestionPlan:
    """One question's forecast. `within` is 0 where only the very answer is right."""

    within: int
    doing_nothing: float
    accuracy: float | None = None
    accuracy_at_least: float | None = None  # nine times in ten, by itself
    agreement: float | None = None
    agreement_at_least: float | None = None


@dataclass(frozen=True, kw_only=True)
class Plan(Result):
    """The cheapest way to an accuracy, or the best accuracy for a budget.

    The figures are None if the target is not `reachable`. `accuracy` is the forecast, and
    `accuracy_at_least` what the job reaches nine times in ten. A pilot that cannot measure accuracy
    gives `agreement` in their place. Where nothing need be spent, the budget is 0 and `policy` is
    None.
    """

    reachable: bool
    policy: str | None = None
    votes_per_task: float | None = None
    budget: float | None = None
    cost: float | None = None
    accuracy: float | None = None
    accuracy_at_least: float | None = None
    hours: float | None = None
    warnings: list[str] = field(default_factory=list)

    # The question.
    source: str
    question: Literal["accuracy", "budget"]
    measure: Literal["accuracy", "agreement"]
    tasks: int
    target_accuracy: float | None  # for a budget, what it can promise
    deadline_hours: float | None
    unknown: list[str] = field(default_factory=list)  # of "price" and "time"
    within: int | None = field(default=None, metadata=IF_GIVEN)  # steps of a scale

    # More about the answer.
    agreement: float | None = None
    agreement_at_least: float | None = None
    intervals: Intervals | None = None
    hours_at_most: float | None = None  # nine times in ten
    price: float | None = None  # of an ordinary vote, with the fee
    relies_on: list[str] = field(default_factory=list)  # models, by name
    recall: Recall | None = None
    agreement_by_label: Recall | None = field(default=None, metadata=IF_GIVEN)  # without truth
    by_question: dict[str, QuestionPlan] | None = field(default=None, metadata=IF_GIVEN)
    rounds: list[int] | None = None  # their votes; None if the job cannot be run by `next`
    split: list[PoolShare] | None = None
    certification: Certification | None = None

    # The other ways.
    do_nothing: DoNothing
    fixed: Way | None = None
    weighed_fixed: Way | None = None
    saving: float | None = None
    saving_at_least: float | None = None  # nine times in ten
    saving_over_weighed_fixed: float | None = None
    tried: list[TriedWay]

    # What it rests on, or why there is none.
    simulated_tasks: int
    most_votes_per_task: float
    includes_pilot_error: bool
    confirmation: Confirmation | None = None
    pilot: PilotFigures | None = None
    ceiling: Ceiling | None = None
    fastest: Fastest | None = None
    why_no_accuracy: str | None = None

    def __repr__(self) -> str:
        shown = ("reachable", "policy", "votes_per_task", "budget", "cost", "accuracy", "hours")
        return f"Plan({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @property
    def forecast(self) -> float:
        """The accuracy, or else the agreement."""
        return self.accuracy or self.agreement or 0

    @property
    def timed(self) -> bool:
        return "time" not in self.unknown

    @property
    def has_rival(self) -> bool:
        """Whether it is anything but the plain majority that savings are measured against."""
        return not (self.fixed and self.policy == self.fixed.policy)

    @property
    def successes(self) -> tuple[int, int]:
        """How many of how many fresh runs reached the target."""
        if not (check := self.confirmation):
            return 0, 0
        anyway = check.successes_with_pilot_error
        return check.successes if anyway is None else anyway, check.runs

    @property
    def failed(self) -> bool:
        """Whether those are too few to rely on it."""
        met, runs = self.successes
        return met < _UNLUCKY * runs

    def write(self, path: str | Path) -> None:
        """Save the plan as one page, to pass to whoever signs the budget."""
        from adaptive.reporting.jobs.plan_document import plan_document
        from adaptive.reporting.render.page import render

        with replacing(page_path(path)) as draft:
            draft.write_text(render(plan_document(self)), "utf-8", "replace")


def page_path(path: str | Path) -> Path:
    """The path of a plan's page, if its name is that of one."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a plan is a web page, so its name must end in .html.")
    return Path(path)
