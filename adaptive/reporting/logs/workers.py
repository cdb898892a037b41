"""How the work and the pay were spread over workers, and how skilled they were."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import repack_fields

from adaptive.data.votes import count_pairs
from adaptive.reporting.logs.records import Column, Records
from adaptive.theory.spammers import FEWEST_VOTES, likely_spammers

BUSIEST = 3
NAMED = 3  # workers in each group
NAMED_SPAMMERS = 20
_VOTE_STEPS, _SKILL_STEPS = 16, 30


@dataclass(frozen=True)
class Work:
    """How many workers voted, how much, and for what pay."""

    workers: int
    median_votes: float
    busiest: list[tuple[str, int]]
    hourly_pay: dict[str, list[float]]  # by pool: the 10th, 50th and 90th percentile of workers


def work(records: Records) -> Work | None:
    """None if no vote was bought."""
    if not len(records.votes):
        return None
    loads = np.bincount(records.votes["worker"])
    order = np.argsort(-loads, kind="stable")
    return Work(
        workers=len(loads),
        median_votes=float(np.median(loads)),
        busiest=[(records.workers[worker], int(loads[worker])) for worker in order[:BUSIEST]],
        hourly_pay=_hourly_pay(records),
    )


def _hourly_pay(records: Records) -> dict[str, list[float]]:
    votes, pay = records.votes, {}
    for pool in sorted({pool for _, pool in records.lines}):
        mask = records.of_pools([pool]) & (votes["seconds"] > 0)
        if pool in records.hourly_wages:
            pay[pool] = [records.hourly_wages[pool]] * 3
        elif mask.any():
            workers = votes["worker"][mask]
            cost, seconds = (np.bincount(workers, votes[key][mask]) for key in ("cost", "seconds"))
            # The fee goes to the platform, not to the worker.
            rates = cost[seconds > 0] / (1 + records.fee) / seconds[seconds > 0] * 3600
            pay[pool] = np.quantile(rates, (0.1, 0.5, 0.9)).tolist()
    return pay


@dataclass(frozen=True)
class WorkerGroup:
    """Workers who are alike, so that there are few groups in a crowd of any size."""

    votes: float
    skill: float
    spammers: bool
    workers: int
    spent: float
    best_paid: list[str]


@dataclass(frozen=True)
class Skill:
    """The crowd's skill against its votes, and what its likely spammers were paid."""

    estimated: bool  # by the job itself. If not, skill is agreement with other workers
    groups: list[WorkerGroup]
    too_few_votes: int  # workers on whom there can be no verdict
    spammers: int
    spent_on_spammers: float
    best_paid_spammers: list[tuple[str, float]]


def skill(records: Records) -> Skill | None:
    """As the job estimated it, or else by agreement. None if no worker can be judged."""
    votes, size = records.votes, len(records.workers)
    experts = [pool for pool, role in records.roles.items() if role == "expert"]
    said = records.parts[0].max(axis=1) if records.parts else votes["label"]
    fair = ~records.of_kind("gold") & ~records.of_pools(experts) & (said >= 0)
    if not fair.any() or len(records.classes) < 2:
        return None
    load = np.bincount(votes["worker"][fair], minlength=size)
    if records.appraisals:
        rows = [records.appraisals.get(worker, (np.nan, False)) for worker in records.workers]
        skills, spammer = map(np.array, zip(*rows, strict=True))
    else:
        skills, spammer = _over_questions(records, fair)
    judged = np.flatnonzero(~np.isnan(skills) & (load > 0))
    if not len(judged):
        return None

    paid = np.bincount(votes["worker"], votes["cost"], size)
    judged = judged[np.argsort(-paid[judged], kind="stable")]
    across = np.log(load[judged]) / np.log(load.max() + 1) * _VOTE_STEPS
    cells: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
    for who, step in zip(judged.tolist(), across.tolist(), strict=True):
        cells[int(step), int(skills[who] * _SKILL_STEPS), bool(spammer[who])].append(who)
    groups = [
        WorkerGroup(
            votes=float(load[alike].mean()),
            skill=float(skills[alike].mean()),
            spammers=flagged,
            workers=len(alike),
            spent=float(paid[alike].sum()),
            best_paid=[records.workers[who] for who in alike[:NAMED]],
        )
        for (_, _, flagged), alike in cells.items()
    ]
    found = judged[spammer[judged]]
    return Skill(
        estimated=bool(records.appraisals),
        groups=groups,
        too_few_votes=int(((load > 0) & (load < FEWEST_VOTES)).sum()),
        spammers=len(found),
        spent_on_spammers=float(paid[found].sum()),
        best_paid_spammers=[(records.workers[w], float(paid[w])) for w in found[:NAMED_SPAMMERS]],
    )


def _over_questions(records: Records, fair: Column) -> tuple[Column, Column]:
    """Mean agreement. A spammer is one on every question on which they can be judged."""
    size = len(records.workers)
    total, judged, flagged, cleared = np.zeros((4, size))
    for own in (own for own in records.each() if len(own.classes) > 1):
        votes = repack_fields(own.votes[["task", "worker", "label"]])  # a third of the memory
        votes = votes[fair & (votes["label"] >= 0)]
        skills, spammer = _by_agreement(votes, size, (own.tasks, len(own.classes)))
        total += np.nan_to_num(skills)
        judged += ~np.isnan(skills)
        flagged += spammer
        cleared += ~spammer & (np.bincount(votes["worker"], minlength=size) >= FEWEST_VOTES)
    return total / np.where(judged, judged, np.nan), (flagged > 0) & (cleared == 0)


def _by_agreement(votes: Column, workers: int, shape: tuple[int, int]) -> tuple[Column, Column]:
    """Balanced agreement with the other votes on a task, so that no vote vouches for itself."""
    votes = votes[np.bincount(votes["task"])[votes["task"]] > 1]
    if not len(votes):
        return np.full(workers, np.nan), np.zeros(workers, bool)
    task, worker, label, classes = votes["task"], votes["worker"], votes["label"], shape[1]
    tally = count_pairs(task, label, shape)
    tally += np.random.default_rng(0).random(shape)  # ties must favour no class
    second, first = np.argpartition(tally, -2)[task, -2:].T
    decisive = (label == first) & (tally[task, first] - 1 < tally[task, second])
    theirs = np.where(decisive, second, first)
    met, agreed = (
        count_pairs(worker[mask], theirs[mask], (workers, classes))
        for mask in (slice(None), label == theirs)
    )
    with np.errstate(invalid="ignore"):
        skills = (agreed / np.maximum(met, 1)).sum(axis=1) / (met > 0).sum(axis=1)
    return skills, likely_spammers(worker, label, theirs, np.nan_to_num(skills), classes)
