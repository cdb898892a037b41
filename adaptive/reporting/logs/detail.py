"""What a log's votes add up to. The size of these figures does not grow with the log."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np

from adaptive.data.service import Service, Stays, service_of
from adaptive.log.reading import scan
from adaptive.reporting.logs.records import Column, Recorder, Records
from adaptive.reporting.logs.scales import Lean, lean
from adaptive.reporting.logs.stages import Flow, HardTask, flow, hardest
from adaptive.reporting.logs.workers import Skill, Work, skill, work

STEPS = 100
BINS = 10


@dataclass(frozen=True)
class Spend:
    """Running totals at equal steps of time, or of votes bought when the run has no clock."""

    timed: bool
    positions: list[float]
    by_kind: dict[str, list[float]]
    by_pool: dict[str, list[float]]
    answers: dict[str, int]  # by pool
    roles: dict[str, str]


def spend(records: Records) -> Spend:
    """Running totals of money, by kind of query and by pool."""
    votes, answers = records.votes, np.append(records.model_answers, records.wages)
    start = records.start
    time, line, cost = (np.append(votes[key], answers[key]) for key in ("time", "line", "cost"))
    cost[: len(votes)][records.of_pools(records.hourly_wages)] = 0  # the wages are listed apart
    in_votes = np.append(np.arange(1.0, len(votes) + 1), answers["votes_before"])
    at = in_votes if start is None else time - start
    positions = (at.max(initial=0) or 1) * np.arange(STEPS + 1) / STEPS
    # Rounding up keeps a vote out of the totals at moments before it came in.
    cells = np.searchsorted(positions[:-1], at)
    cells += line * (STEPS + 1)
    steps = np.bincount(cells, cost, len(records.lines) * (STEPS + 1))
    totals = steps.reshape(-1, STEPS + 1).cumsum(axis=1)
    kinds, pools = ([line[part] for line in records.lines] for part in (0, 1))
    counts = np.bincount(line[: len(line) - len(records.wages)], minlength=len(pools))
    return Spend(
        timed=start is not None,
        positions=positions.tolist(),
        by_kind={
            kind: curve
            for kind, curve in _sums(kinds, totals).items()
            if curve[-1] or not records.hourly_wages
        },
        by_pool=_sums(pools, totals),
        answers={pool: int(counts[[p == pool for p in pools]].sum()) for pool in pools},
        roles=records.roles,
    )


def _sums(names: list[str], totals: Column) -> dict[str, list[float]]:
    return {name: totals[[n == name for n in names]].sum(axis=0).tolist() for name in names}


@dataclass(frozen=True)
class VotesByDelta:
    """Counts of tasks by their final δ̂, to the nearest tenth, and their votes."""

    tasks: Counter[tuple[float, int]]

    def mean_votes(self) -> dict[float, float]:
        tasks: Counter[float] = Counter()
        bought: Counter[float] = Counter()
        for (delta, votes), count in self.tasks.items():
            tasks[delta] += count
            bought[delta] += votes * count
        return {delta: bought[delta] / tasks[delta] for delta in sorted(tasks)}


@dataclass(frozen=True)
class Bin:
    """The means of two quantities over the tasks in one tenth of the first."""

    x: float
    y: float
    tasks: int


@dataclass(frozen=True)
class Quality:
    """The final labels against the truth, where the log has it."""

    votes_by_true_delta: list[Bin]
    estimate_by_true_delta: list[Bin]
    accuracy_by_confidence: list[Bin]
    classes: list[str]
    confusion: dict[tuple[str, str], int]  # tasks by truth and label


def votes_by_delta(records: Records) -> VotesByDelta:
    """Count the tasks that got votes."""
    labels = records.labels[(records.labels["votes"] > 0) & ~np.isnan(records.labels["delta"])]
    tenths = (_nearest_tenth(labels["delta"]) / BINS).tolist()
    return VotesByDelta(Counter(zip(tenths, labels["votes"].tolist(), strict=True)))


def quality(records: Records) -> Quality:
    """Bin the labels by true δ and by confidence, and count their confusions."""
    labels, classes = records.labels, records.classes
    truth = records.by_task("truth", -1)[labels["task"]]
    gap = records.by_task("delta", np.nan)[labels["task"]]
    voted, scored = labels["votes"] > 0, (truth >= 0) & (labels["label"] >= 0)
    gap[~voted] = np.nan
    confidence = np.where(scored, labels["confidence"], np.nan)
    pairs = truth[scored].astype(np.int64) * len(classes) + labels["label"][scored]
    cells, counts = np.unique(pairs, return_counts=True)
    return Quality(
        _bins(_nearest_tenth(gap), gap, labels["votes"]),
        _bins(_nearest_tenth(gap), gap, labels["delta"]),
        _bins(np.floor(confidence * BINS).clip(0, BINS - 1), confidence, truth == labels["label"]),
        classes,
        {
            (classes[cell // len(classes)], classes[cell % len(classes)]): count
            for cell, count in zip(cells.tolist(), counts.tolist(), strict=True)
        },
    )


def pooled(bins: list[Bin]) -> Bin:
    tasks = [part.tasks for part in bins]
    return Bin(fmean([p.x for p in bins], tasks), fmean([p.y for p in bins], tasks), sum(tasks))


def _together(questions: list[Quality]) -> Quality:
    """Only confidence means the same on every question."""
    tenths = defaultdict(list)
    for part in (part for question in questions for part in question.accuracy_by_confidence):
        tenths[min(int(part.x * BINS + 1e-9), BINS - 1)].append(part)
    return Quality([], [], [pooled(tenths[tenth]) for tenth in sorted(tenths)], [], {})


def _nearest_tenth(values: Column) -> Column:
    tenths: Column = np.floor(values * BINS + 0.5)
    return tenths


def _bins(keys: Column, x: Column, y: Column) -> list[Bin]:
    known = ~np.isnan(keys) & ~np.isnan(y)
    masks = (known & (keys == key) for key in np.unique(keys[known]))
    return [Bin(float(x[mask].mean()), float(y[mask].mean()), int(mask.sum())) for mask in masks]


def service(records: Records) -> Service | None:
    """For a log whose summary has none: an older one, or a live job's. None without a clock."""
    if records.start is None:
        return None
    votes, answered = records.votes[~records.of_kind("gold")], np.full(records.tasks, np.nan)
    for answers in (votes, records.other_answers):
        np.fmax.at(answered, answers["task"], answers["time"] - records.start)
    right, scored = np.zeros((2, records.tasks))
    for own in records.each():
        truth = own.by_task("truth", -1)[task := own.labels["task"]]
        scored[task] += truth >= 0
        right[task] += (truth >= 0) & (truth == own.labels["label"])
    right /= np.where(scored, scored, np.nan)
    tasks = np.setdiff1d(np.append(records.arrivals["task"], votes["task"]), records.too_late)
    arrival = records.by_task("time", records.start)[tasks] - records.start
    none = np.zeros(len(tasks), np.int64)
    stays = Stays(arrival, answered[tasks], none + np.inf, none, right[tasks])
    return service_of(stays, np.fmax.reduce(np.append(arrival, answered), initial=0))


@dataclass(frozen=True)
class Detail:
    """All that a report shows of one run's votes."""

    spend: Spend
    flow: Flow | None
    hardest: list[HardTask]
    effort: VotesByDelta
    quality: Quality
    service: Service | None
    work: Work | None
    skill: Skill | None
    lean: Lean | None
    by_question: dict[str, Quality]  # if there are several


def detail_of(recorder: Recorder) -> Detail:
    """Add up what a recorder has gathered."""
    records = recorder.records()
    several = records.each() if records.parts else ()
    by_question = {own.rubric[0].name: quality(own) for own in several}
    return Detail(
        spend(records),
        flow(records),
        hardest(records),
        votes_by_delta(records),
        _together([*by_question.values()]) if by_question else quality(records),
        service(records),
        work(records),
        skill(records),
        lean(records),
        by_question,
    )


def read_detail(path: Path) -> Detail:
    """Add up the votes of one log."""
    recorder = Recorder()
    scan(path, recorder.handlers())
    return detail_of(recorder)
