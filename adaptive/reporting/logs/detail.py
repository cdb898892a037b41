"""What a log's votes add up to. The size of these figures does not grow with the log."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from adaptive.log.reading import scan
from adaptive.reporting.logs.records import Column, Recorder, Records
from adaptive.reporting.logs.stages import Flow, HardTask, flow, hardest
from adaptive.reporting.logs.workers import Skill, Work, skill, work

STEPS = 100
BINS = 10
MILESTONES = (0.5, 0.9, 1.0)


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
    votes, answers, start = records.votes, records.model_answers, records.start
    time, line, cost = (np.append(votes[key], answers[key]) for key in ("time", "line", "cost"))
    in_votes = np.append(np.arange(1.0, len(votes) + 1), answers["votes_before"])
    at = in_votes if start is None else time - start
    positions = (at.max(initial=0) or 1) * np.arange(STEPS + 1) / STEPS
    # Rounding up keeps a vote out of the totals at moments before it came in.
    cells = np.searchsorted(positions[:-1], at)
    cells += line * (STEPS + 1)
    steps = np.bincount(cells, cost, len(records.lines) * (STEPS + 1))
    totals = steps.reshape(-1, STEPS + 1).cumsum(axis=1)
    kinds, pools = ([line[part] for line in records.lines] for part in (0, 1))
    counts = np.bincount(line, minlength=len(pools))
    return Spend(
        timed=start is not None,
        positions=positions.tolist(),
        by_kind=_sums(kinds, totals),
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


def _nearest_tenth(values: Column) -> Column:
    tenths: Column = np.floor(values * BINS + 0.5)
    return tenths


def _bins(keys: Column, x: Column, y: Column) -> list[Bin]:
    known = ~np.isnan(keys) & ~np.isnan(y)
    masks = (known & (keys == key) for key in np.unique(keys[known]))
    return [Bin(float(x[mask].mean()), float(y[mask].mean()), int(mask.sum())) for mask in masks]


@dataclass(frozen=True)
class Pace:
    """Over the tasks that got a vote. Times are in seconds."""

    times: list[float]
    done: list[float]  # the share of tasks at each of `times`
    backlog: list[int]
    milestones: list[float]
    median_wait: float  # from arrival to the first vote
    median_stay: float  # from arrival to the last


def pace(records: Records) -> Pace | None:
    """How fast the tasks were done, each at its last vote. None without a real clock."""
    if records.start is None:
        return None
    real = ~records.of_kind("gold")
    tasks, at = records.votes["task"][real], records.votes["time"][real]
    if not len(tasks):
        return None
    first, last = np.full(records.tasks, np.inf), np.full(records.tasks, -np.inf)
    np.minimum.at(first, tasks, at)
    np.maximum.at(last, tasks, at)
    voted = np.isfinite(first)
    arrived = records.by_task("time", records.start)
    arrived, first, last = (column[voted] - records.start for column in (arrived, first, last))
    times = np.linspace(0, last.max(), STEPS + 1)
    come, done = (np.searchsorted(np.sort(column), times, "right") for column in (arrived, last))
    return Pace(
        times=times.tolist(),
        done=(done / len(last)).tolist(),
        backlog=(come - done).tolist(),
        milestones=np.quantile(last, MILESTONES, method="inverted_cdf").tolist(),
        median_wait=float(np.median(first - arrived)),
        median_stay=float(np.median(last - arrived)),
    )


@dataclass(frozen=True)
class Detail:
    """All that a report shows of one run's votes."""

    spend: Spend
    flow: Flow | None
    hardest: list[HardTask]
    effort: VotesByDelta
    quality: Quality
    pace: Pace | None
    work: Work | None
    skill: Skill | None


def detail_of(recorder: Recorder) -> Detail:
    """Add up what a recorder has gathered."""
    records = recorder.records()
    return Detail(
        spend(records),
        flow(records),
        hardest(records),
        votes_by_delta(records),
        quality(records),
        pace(records),
        work(records),
        skill(records),
    )


def read_detail(path: Path) -> Detail:
    """Add up the votes of one log."""
    recorder = Recorder()
    scan(path, recorder.handlers())
    return detail_of(recorder)
