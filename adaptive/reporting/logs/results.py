"""The runs under a folder, grouped into settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any, Literal

import orjson

from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.log.reading import LOG_NAME, find_logs
from adaptive.reporting.logs.criteria import (
    ACCURACY,
    AGREEMENT,
    DISTANCES,
    HOURS,
    SERVICE,
    SPENT,
    VOTES,
    Criterion,
    usual_criterion,
)
from adaptive.reporting.logs.runs import ComparisonDesign, Limit, LoggedRun, Setup, read_run
from adaptive.theory.intervals import Interval, mean_interval

AuditStanding = Literal[
    "holds", "rehearsal", "unfinished", "other_labels", "no_labels", "altered", "void"
]


@dataclass(frozen=True)
class FoundAudit:
    """An audit, and whether its promise applies to the labels that are reported on."""

    name: str
    standing: AuditStanding
    certificate: Mapping[str, Any] = field(default_factory=dict)  # if it holds, or was a rehearsal


@dataclass(frozen=True)
class Setting:
    """The replications of one policy at one budget and one point of the sweep."""

    policy: str
    votes_per_task: float | None
    sweep: dict[str, Any]
    runs: list[LoggedRun]
    criterion: Criterion = ACCURACY  # on which it is compared

    @property
    def limit(self) -> Limit:
        return self.runs[0].setup.limit

    @cached_property
    def counted(self) -> list[LoggedRun]:
        """The runs behind the means. Partial ones would drag them down, so finished ones win."""
        finished = [run for run in self.runs if not run.partial]
        # Runs cut off at different points are not replications of each other.
        return finished or [max(self.runs, key=lambda run: run.outcome.spent)]

    @property
    def partial(self) -> bool:
        """Whether the figures come from a run that did not finish."""
        return self.counted[0].partial

    @cached_property
    def by_seed(self) -> dict[int, LoggedRun]:
        """The finished, scored runs, under the seed by which they pair with other settings'."""
        scored = (run for run in self.runs if not run.partial and run.outcome.score is not None)
        return {run.setup.design.paired_seed: run for run in scored}

    def figure(self, criterion: Criterion) -> Interval:
        if criterion == SPENT:
            return self.spent
        return mean_interval((run.figure(criterion) for run in self.counted), 0, criterion.ceiling)

    @property
    def scored(self) -> Criterion:
        """Accuracy, or agreement where there is no truth."""
        return ACCURACY if self.runs[0].setup.measure == "accuracy" else AGREEMENT

    @property
    def basis(self) -> Criterion:
        """The figure of the labels that money buys, on which costs are matched."""
        setup = self.runs[0].setup
        basis = self.criterion if self.criterion.of_labels else usual_criterion(setup.rubric)
        return self.scored if setup.design.target or basis == ACCURACY else basis

    @cached_property
    def score(self) -> Interval:
        return self.figure(self.basis)

    @property
    def by_question(self) -> dict[str, list[Criterion]]:
        """The figures that each of several questions has."""
        rubric = self.runs[0].setup.rubric
        return {
            question.name: [c.on_question(question.name) for c in self._figures([question])]
            for question in rubric * (len(rubric) > 1)
        }

    def _figures(self, questions: Sequence[QuestionSpec]) -> list[Criterion]:
        return [self.scored, *DISTANCES * any(question.values for question in questions)]

    @cached_property
    def result(self) -> Interval:
        return self.figure(self.criterion)

    @property
    def rank(self) -> tuple[bool, float, float, float]:
        """The best comes first. Ties go to the better labels, and then to the cheaper."""
        behind = inf if self.result.mean is None else -self.criterion.sign * self.result.mean
        # A run that was cut off has not lost to one that finished.
        return self.partial, behind, -self.basis.sign * (self.score.mean or 0), self.spent.mean or 0

    @cached_property
    def spent(self) -> Interval:
        spends = [run.outcome.spent for run in self.counted]
        # An interval that passed a hard budget would read as a risk of overspending.
        ceiling = max(*spends, *(run.setup.budget or inf for run in self.counted))
        return mean_interval(spends, 0.0, ceiling)

    @cached_property
    def votes(self) -> Interval:
        return self.figure(VOTES)

    @cached_property
    def hours(self) -> Interval:
        return self.figure(HOURS)

    @property
    def stop_reasons(self) -> dict[str, int]:
        return dict(Counter(run.stop_reason for run in self.counted).most_common())

    def place(self) -> dict[str, Any]:
        """The columns that say at which budget and point of the sweep a row is."""
        money = {} if self.limit.money is None else {"money": self.limit.money}
        return {"votes_per_task": self.votes_per_task, **money, "sweep": dict(self.sweep)}

    @property
    def columns(self) -> dict[str, Criterion]:
        """The figures that its rows have."""
        service = SERVICE if any(run.service for run in self.runs) else ()
        distances = self._figures(self.runs[0].setup.rubric)[1:]
        shown = (ACCURACY, *distances, SPENT, VOTES, HOURS, *service, self.criterion)
        return {c.name: c for c in shown if c != AGREEMENT and c.question is None}

    def _ends(self, name: str, criterion: Criterion) -> dict[str, float | None]:
        figure = self.figure(criterion)
        return {name: figure.mean, f"{name}_low": figure.low, f"{name}_high": figure.high}

    def row(self) -> dict[str, Any]:
        row: dict[str, Any] = {
            "policy": self.policy,
            **self.place(),
            "replications": len(self.counted),
            "measure": self.criterion.name,
        }
        for name, criterion in self.columns.items():
            row |= self._ends(name, criterion)
        for question, figures in self.by_question.items():
            ends = (self._ends(column_name(criterion), criterion) for criterion in figures)
            row.setdefault("by_question", {})[question] = {k: v for e in ends for k, v in e.items()}
        row["stop_reasons"] = self.stop_reasons
        row["partial"] = sum(run.partial for run in self.runs)
        return row


@dataclass(frozen=True)
class Results:
    """One run or a comparison. Settings are in order of sweep, budget and policy."""

    folder: Path
    settings: list[Setting]
    partial_logs: list[Path]
    audits: Sequence[FoundAudit] = ()
    advised: Setting | None = None

    @property
    def partial(self) -> bool:
        return bool(self.partial_logs)

    @property
    def setup(self) -> Setup:
        """The first run's setup. All runs share its source and its measure."""
        return self.settings[0].runs[0].setup

    @cached_property
    def design(self) -> ComparisonDesign:
        """The largest plan, since replications may have been added to a smaller one."""
        plans = (run.setup.design for setting in self.settings for run in setting.runs)
        return max(plans, key=lambda design: design.runs)

    @property
    def missing(self) -> int:
        """Planned runs without a finished log."""
        finished = sum(not run.partial for setting in self.settings for run in setting.runs)
        return max(self.design.runs - finished, 0)

    @property
    def measure(self) -> str:
        """How labels are scored: `accuracy` or `agreement`."""
        return self.setup.measure

    @property
    def criterion(self) -> Criterion:
        return self.settings[0].criterion

    @property
    def basis(self) -> Criterion:
        return self.settings[0].basis

    @property
    def questions(self) -> list[QuestionSpec]:
        """Those of any run, if there are several."""
        rubrics = (setting.runs[0].setup.rubric for setting in self.settings)
        return [*{q.name: q for rubric in rubrics if rubric[1:] for q in rubric}.values()]

    @property
    def is_service(self) -> bool:
        """Whether time is of the essence: there are due times or staff, or it is what is judged."""
        services = (run.service for setting in self.settings for run in setting.counted)
        timed = any(s and (s.on_time_share is not None or s.utilisation_by_pool) for s in services)
        return timed or self.criterion in SERVICE or self.criterion.priority is not None

    @property
    def priced(self) -> bool:
        """Whether spend is money. If not, it is in ordinary votes."""
        return any(setting.runs[0].setup.priced for setting in self.settings)

    @property
    def choose_workers(self) -> bool | None:
        """The mode of a replay. None for other sources, and if the runs differ in it."""
        modes = {run.setup.choose_workers for setting in self.settings for run in setting.counted}
        return modes.pop() if self.setup.source_kind == "replay" and len(modes) == 1 else None

    @property
    def policies(self) -> list[str]:
        return sorted({setting.policy for setting in self.settings})

    @property
    def budgets(self) -> list[Limit]:
        return sorted({setting.limit for setting in self.settings}, key=lambda limit: limit.order)

    def by_sweep(self) -> list[list[Setting]]:
        """The settings of each point of the sweep; a single group when nothing is swept."""
        groups: dict[object, list[Setting]] = {}
        for setting in self.settings:
            groups.setdefault(_sweep_order(setting.sweep), []).append(setting)
        return list(groups.values())

    def cells(self) -> list[list[Setting]]:
        """The policies that meet at each budget and point of the sweep."""
        return [
            list(cell)
            for group in self.by_sweep()
            for _, cell in groupby(group, lambda setting: setting.limit)
        ]

    def cell_of(self, setting: Setting) -> list[Setting]:
        return next(cell for cell in self.cells() if any(other is setting for other in cell))

    def featured(self) -> list[Setting]:
        """The policies to show side by side: beside the advised one, else at the middle budget."""
        return self.cell_of(self.advised) if self.advised else middle_budget(self.by_sweep()[0])

    def table(self) -> list[dict[str, Any]]:
        """One JSON-ready row for each setting."""
        return [setting.row() for setting in self.settings]


def middle_budget(settings: list[Setting]) -> list[Setting]:
    """Of the settings at one point of the sweep, those at its middle budget."""
    by_budget: dict[Limit, list[Setting]] = {}
    for setting in settings:
        by_budget.setdefault(setting.limit, []).append(setting)
    # An interrupted comparison may have finished more policies at some budgets.
    done = {key: sum(not s.partial for s in group) for key, group in by_budget.items()}
    fullest = [key for key in by_budget if done[key] == max(done.values())]
    return by_budget[fullest[len(fullest) // 2]]


def read_folder(folder: Path) -> Results:
    """Read every `events.jsonl` under `folder`."""
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. Give the folder that `run` or `compare` wrote.")
    logs = {path: read_run(path) for path in find_logs(folder)}
    if not logs:
        raise InputError(
            f"{folder} holds no {LOG_NAME}. Give the folder that `run` or `compare` wrote."
        )
    runs = [run for run in logs.values() if run is not None]
    if not runs:
        raise InputError(f"{next(iter(logs))}, line 1: the log is empty or cut off. Run it again.")

    groups: dict[Any, list[LoggedRun]] = {}
    for run in sorted(runs, key=lambda run: run.setup.replication):
        setup = run.setup
        key = (_sweep_order(setup.sweep), setup.limit.order, setup.label)
        group = groups.setdefault(key, [])
        _check_belongs(run, runs[0], group)
        group.append(run)
    settings, criterion = [], _judged_on(runs[0].setup)
    for key in sorted(groups):
        setup = groups[key][0].setup
        settings.append(
            Setting(setup.label, setup.votes_per_task, setup.sweep, groups[key], criterion)
        )
    partial = [path for path, run in logs.items() if run is None or run.partial]
    return Results(folder, settings, partial)


def column_name(criterion: Criterion) -> str:
    """Of a question's figure. As in a setting's own row, `accuracy` holds agreement too."""
    return (ACCURACY if criterion.overall == AGREEMENT else criterion.overall).name


def _judged_on(first: Setup) -> Criterion:
    usual = ACCURACY if first.design.target else usual_criterion(first.rubric)
    criterion = first.design.criterion or usual
    if criterion.overall == ACCURACY and first.measure == "agreement":
        return AGREEMENT.on_question(criterion.question)
    return criterion


def _check_belongs(run: LoggedRun, first: LoggedRun, replications: list[LoggedRun]) -> None:
    """Refuse to average unrelated runs that happen to share a parent folder."""

    def clash(other: LoggedRun, why: str) -> InputError:
        return InputError(
            f"{other.path} and {run.path} {why}. Give the folder of one run or one comparison."
        )

    if (run.setup.source, run.setup.measure) != (first.setup.source, first.setup.measure):
        raise clash(first, "come from different sources")
    stamps = (run.setup.design.fingerprint, first.setup.design.fingerprint)
    if all(stamps) and stamps[0] != stamps[1]:
        raise clash(first, "come from different comparisons")
    for other in replications:
        if other.setup.seed == run.setup.seed:
            raise clash(other, "have the same policy, budget and seed")
    if replications and _conditions(run.setup) != _conditions(replications[0].setup):
        raise clash(replications[0], "have the same policy and budget but different settings")


def _conditions(setup: Setup) -> tuple[str, Any]:
    scenario = setup.scenario
    return setup.estimator, {**scenario, "seed": None} if isinstance(scenario, dict) else scenario


def _sweep_order(sweep: dict[str, Any]) -> tuple[tuple[str, float, bytes], ...]:
    """A hashable key that puts numbers in numeric order, and other values after them."""
    return tuple(
        (key, value, b"")
        if isinstance(value, int | float)
        else (key, inf, orjson.dumps(value, option=orjson.OPT_SORT_KEYS))
        for key, value in sorted(sweep.items())
    )
