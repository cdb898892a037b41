"""The tables of a scenario that describe the world. Defaults are those of public vote sets."""

from dataclasses import field, fields, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from adaptive.data.limits import MAX_CELLS, MAX_HOURS, MAX_TASKS
from adaptive.data.question import QuestionSpec
from adaptive.data.settings import (
    Count,
    FileName,
    Flag,
    Hours,
    NonNegative,
    Number,
    Positive,
    Price,
    Probability,
    settings,
)
from adaptive.data.terms import Fee, Pool
from adaptive.supplies.marketplace.rubric import (
    Asked,
    Classes,
    QuestionSettings,
    asked_in,
    check_names,
    own_keys,
)
from adaptive.supplies.marketplace.spread import check_shares

Rate = Annotated[float, Field(strict=True, ge=0, le=1e7)]
LogSd = Annotated[float, Field(strict=True, ge=0, le=3)]
_USUAL_PER_HOUR = 1000.0


def _profile(rates: tuple[float, ...]) -> tuple[float, ...]:
    if len(rates) not in (24, 168):
        raise ValueError(
            f"has {len(rates)} values. Give 24, one for each hour of the day, or 168, one for "
            "each hour of the week from Monday at 00:00."
        )
    if max(rates) < 1e-9:
        raise ValueError("every rate is 0, so no task would arrive. Raise at least one.")
    return rates


@settings
class PrioritySettings:
    """Some of the tasks. `share` is left out where a file gives each task's priority."""

    priority: Annotated[int, Field(strict=True, ge=-(10**6), le=10**6)] = 1
    share: Probability | None = None
    due_hours: Hours | None = None


@settings
class TaskSettings:
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_TASKS)] = 1000
    classes: Classes = ("0", "1")
    shares: tuple[Probability, ...] | None = None
    arrival: Literal["at-once", "poisson", "bursts", "file"] = "at-once"
    per_hour: Annotated[float, Field(strict=True, ge=1e-3, le=1e9)] = _USUAL_PER_HOUR
    burst_size: Count = 100
    profile: Annotated[tuple[NonNegative, ...], AfterValidator(_profile)] | None = None
    arrival_file: FileName | None = None
    due_hours: Hours | None = None
    priorities: Annotated[tuple[PrioritySettings, ...], Field(max_length=100)] = ()
    prelabel_accuracy: Probability | None = None
    # The scenario's own `[questions]`. With them, `classes` are the first one's.
    questions: dict[str, QuestionSettings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_names(self.classes, "classes")
        check_shares(self.shares, len(self.classes), "classes")
        if self.count * sum(len(spec.classes) for spec in self.rubric) > MAX_CELLS:
            raise ValueError(f"count × classes may be at most {MAX_CELLS:,}.")
        if len({group.priority for group in self.priorities}) < len(self.priorities):
            raise ValueError("each of the priorities needs a priority of its own, such as 2 and 1.")
        if (total := sum(group.share or 0 for group in self.priorities)) > 1 + 1e-9:
            raise ValueError(f"the shares of priorities add up to {total:g}, above 1.")

    @property
    def asked(self) -> list[Asked]:
        return asked_in(self.questions) or [Asked(QuestionSpec(self.classes), self.shares)]

    @property
    def rubric(self) -> list[QuestionSpec]:
        return [asked.spec for asked in self.asked]

    @property
    def is_rubric(self) -> bool:
        """Whether there is more to it than one unordered question, which the papers are about."""
        return len(rubric := self.rubric) > 1 or rubric[0].values is not None

    @property
    def states_rate(self) -> bool:
        """A stored scenario has every default written out, and those state nothing."""
        return self.per_hour != _USUAL_PER_HOUR

    @property
    def arrival_hours(self) -> float:
        return 0.0 if self.arrival == "at-once" else self.count / self.per_hour


@settings
class PlatformSettings:
    fee: Fee = 0.0
    page_size: Annotated[int, Field(strict=True, ge=1, le=10_000)] = 10
    expiry_minutes: Annotated[float, Field(strict=True, ge=0.001, le=1e6)] = 30.0


@settings
class PoolSettings(Pool):
    skill: dict[str, Any] = field(default_factory=dict)
    rating: dict[str, Any] = field(default_factory=dict)  # as `skill`, for ordered questions
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    shared_skill: Probability = 0.7
    visits_per_hour: Rate = 60.0
    burstiness: Annotated[float, Field(strict=True, ge=0.01, le=10)] = 1.4
    answers_per_visit: Annotated[float, Field(strict=True, ge=1, le=1e7)] = 10.0
    answers_log_sd: LogSd = 1.0
    seconds_per_answer: Annotated[float, Field(strict=True, ge=0.001, le=1e6)] = 20.0
    seconds_log_sd_between: LogSd = 0.8
    seconds_log_sd_within: LogSd = 0.6
    abandon_share: Probability = 0.02
    return_share: Annotated[float, Field(strict=True, ge=0, le=0.99)] = 0.3
    return_hours: Hours = 48.0
    pay_elasticity: Annotated[float, Field(strict=True, ge=0, le=10)] | None = None
    reference_price: Price | None = None
    novice_guesses: Probability = 0.0
    learning_answers: Positive = 100.0
    tired_guesses: Probability = 0.0
    tiring_hours: Hours = 4.0
    rest_hours: Hours = 0.5
    tenure_hours: Annotated[float, Field(strict=True, ge=0.1, le=MAX_HOURS)] | None = None

    @property
    def visit_rate(self) -> float:
        """Visits in an hour at this pay. Staff make none."""
        if self.is_staff:
            return 0.0
        pay = self.price / (self.reference_price or self.price)
        return float(self.visits_per_hour * pay ** (self.pay_elasticity or 0))

    def terms(self) -> Pool:
        """The part that a buyer knows."""
        return Pool(**{key.name: getattr(self, key.name) for key in fields(Pool)})


@settings
class ModelSettings:
    """A pool with `role = "model"`. At a price of 0, its answers come with the tasks."""

    name: str = "model"
    role: Literal["model"] = "model"
    price: Annotated[float, Field(strict=True, ge=0, le=1e6)] = 0.001
    accuracy: Probability = 0.8
    overconfidence: Annotated[float, Field(strict=True, ge=0.01, le=100)] = 1.0
    shared_errors: Probability = 0.5
    shared_with_crowd: Probability = 0.3
    labels_only: Flag = False
    delay_seconds: Annotated[float, Field(strict=True, ge=0, le=1e6)] = 2.0
    answers_per_minute: Annotated[float, Field(strict=True, ge=0.01, le=1e9)] = 600.0
    noise: NonNegative = 0.7  # these three are for scales, and in their steps
    bias: Number = 0.0
    slope: Number = 1.0
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if 0 < self.price < 1e-6:
            raise ValueError("price must be at least a millionth, or 0 if it is already paid for.")

    @property
    def paid_for(self) -> bool:
        return not self.price

    def on(self, spec: QuestionSpec) -> "ModelSettings":
        """With the keys that it has for this question."""
        tables = (self.questions[name] for name in own_keys(self.questions, spec))
        return replace(self, **{key: value for own in tables for key, value in own.items()})

    def terms(self) -> Pool:
        return Pool(name=self.name, price=self.price, role=self.role)
