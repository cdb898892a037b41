"""The lines that a campaign writes to its log, other than decisions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, chunks
from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.ledger import UNITS
from adaptive.data.parts import describe
from adaptive.data.settings import values_of
from adaptive.data.state import CampaignState
from adaptive.engine.labels import Labels
from adaptive.estimators import ESTIMATORS
from adaptive.estimators.estimator import Estimator
from adaptive.log.writing import PLAIN_FORMAT, Event, EventLog
from adaptive.policies import POLICIES
from adaptive.policies.outbox import ClosedBlock
from adaptive.policies.policy import Policy


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("adaptive-crowd", "numpy", "scipy", "simpy")}


def parts(policy: Policy, estimator: Estimator) -> dict[str, Any]:
    return {"policy": describe(policy, POLICIES), "estimator": describe(estimator, ESTIMATORS)}


def started(
    log: EventLog, state: CampaignState, policy: Policy, estimator: Estimator, seed: int
) -> dict[str, Any]:
    """Returns the names by which the summary knows this run."""
    named = parts(policy, estimator)
    fields = {
        "format": PLAIN_FORMAT,
        "detail": "votes" if log.detailed else "checkpoints",
        "seed": seed,
        "policy_seed": seed,
        "versions": versions(),
        "source": {"kind": "live", "name": "live"},
        "label": named["policy"]["name"],
        **named,
        "classes": state.classes,
        "terms": values_of(state.terms),
        "votes_per_task": round(policy.view.votes_per_task(), 6),
        **log.header,
    }
    log.write("run_started", time=0.0, **fields)
    log.flush()
    return {
        "policy": fields["label"],
        "estimator": named["estimator"]["name"],
        "seed": fields["seed"],
    }


def note(log: EventLog, state: CampaignState, event: str, **fields: Any) -> None:
    if log.detailed:
        log.write_all([{"event": event, "time": state.time, **fields}])


def arrived(
    log: EventLog,
    state: CampaignState,
    tasks: Sequence[str],
    prelabels: Mapping[str, str],
    features: Floats | None,
) -> None:
    time = state.time
    for part in chunks(len(tasks) * log.detailed):
        events: list[Event] = [
            {"event": "task_arrived", "time": time, "task": task} for task in tasks[part]
        ]
        for event in events if prelabels else ():
            if event["task"] in prelabels:
                event["prelabel"] = prelabels[event["task"]]
        if features is not None:
            for event, row in zip(events, features[part].tolist(), strict=True):
                event["features"] = row
        if log.annotate:
            log.annotate(events)
        log.write_all(events)


def assisted(log: EventLog, state: CampaignState, given: Assistance) -> None:
    for name, rows in given.models.items():
        _by_task(log, state, "model_answer", "probabilities", rows, model=name)
    if given.features:
        _by_task(log, state, "features_added", "features", given.features)
    for task, label in given.known.items():
        note(log, state, "label_known", task=task, label=label)


def model_bought(
    log: EventLog,
    state: CampaignState,
    worker: int,
    tasks: list[int],
    probabilities: Floats,
    asked: bool,
) -> None:
    pool, rows = (
        state.store.worker_pool[worker],
        TaskRows([state.task_ids[t] for t in tasks], probabilities),
    )
    bought = {
        "worker": state.worker_ids[worker],
        "cost": state.ledger.prices[pool]["model"] / UNITS,
        **({} if asked else _unasked(state)),
    }
    _by_task(
        log,
        state,
        "model_answer",
        "probabilities",
        rows,
        model=state.terms.pools[pool].name,
        **bought,
    )


def _unasked(state: CampaignState) -> dict[str, Any]:
    return {"unasked": True, "overrun": state.ledger.overrun / UNITS}


def _by_task(
    log: EventLog, state: CampaignState, event: str, field: str, rows: TaskRows, **shared: Any
) -> None:
    start = {"event": event, "time": state.time, **shared}
    for part in chunks(len(rows.tasks) * log.detailed):
        pairs = zip(rows.tasks[part], np.ascontiguousarray(rows.values[part]), strict=True)
        log.write_all([{**start, "task": task, field: row} for task, row in pairs])


def asked(
    log: EventLog,
    state: CampaignState,
    worker: str | None,
    pool: int,
    limit: int,
    tasks: list[int],
    kinds: Sequence[str],
    gold: list[str],
) -> None:
    if not log.detailed:
        return
    event: Event = {
        "event": "page_assigned" if tasks or gold else "worker_turned_away",
        "time": state.time,
        "worker": worker,
        "pool": state.terms.pools[pool].name,
        "limit": limit,
    }
    if tasks or gold:
        ids = state.task_ids
        event["tasks"] = [ids[task] for task in tasks] + gold
        event["kinds"] = [*kinds, *["gold"] * len(gold)]
    log.write_all([event])


def voted(
    log: EventLog,
    state: CampaignState,
    worker: int,
    pool: int,
    votes: Iterable[tuple[str, str, int, float | None]],
    asked: bool,
) -> None:
    """Each vote is a task, a kind, a label and the seconds that it took."""
    if not log.detailed:
        return
    time, name, pool_name = state.time, state.worker_ids[worker], state.terms.pools[pool].name
    classes, prices = state.classes, state.ledger.prices[pool]
    events: list[Event] = [
        {
            "event": "vote",
            "time": time,
            "task": task,
            "worker": name,
            "label": classes[label],
            "kind": kind,
            "cost": prices[kind] / UNITS,
            "pool": pool_name,
            "seconds": seconds,
        }
        for task, kind, label, seconds in votes
    ]
    log.write_all(events if asked else [event | _unasked(state) for event in events])


def block_closed(log: EventLog, block: ClosedBlock) -> None:
    if not log.detailed:
        return
    result = block.estimate
    denoised = result if result and not result.fallback else None
    log.write(
        "block_closed",
        time=block.time,
        tasks=len(block.tasks),
        workers=len(block.workers),
        votes=block.votes,
        p_obs=block.p_obs,
        reason=block.reason,
        fallback=result and result.fallback,
        delta=denoised and round(float(denoised.delta_hat.mean()), 4),
        sigma2=denoised and round(float(denoised.sigma2_hat.mean()), 4),
    )


def _spending(state: CampaignState) -> dict[str, Any]:
    votes: dict[str, int] = {}
    by_kind: dict[str, int] = {}
    by_pool: dict[str, int] = {}
    for (pool, kind), count in sorted(state.ledger.bought.items()):
        cost, name = count * state.ledger.prices[pool][kind], state.terms.pools[pool].name
        if kind != "model":
            votes[kind] = votes.get(kind, 0) + count
        by_kind[kind] = by_kind.get(kind, 0) + cost
        by_pool[name] = by_pool.get(name, 0) + cost
    return {
        "tasks": len(state.task_ids),
        "votes": sum(votes.values()),
        "spent": state.ledger.spent / UNITS,
        "votes_by_kind": votes,
        "spent_by_kind": {kind: cost / UNITS for kind, cost in by_kind.items()},
        "spent_by_pool": {name: cost / UNITS for name, cost in by_pool.items()},
    }


def checkpoint(
    log: EventLog, state: CampaignState, spent_before: int, scores: Mapping[str, Any]
) -> None:
    cost = {} if log.detailed else {"cost": (state.ledger.spent - spent_before) / UNITS}
    log.write("checkpoint", time=state.time, **_spending(state), **scores, **cost)


def totals(state: CampaignState, labels: Labels) -> dict[str, Any]:
    return {
        **_spending(state),
        "budget": state.ledger.budget / UNITS,
        "cost_per_task": state.ledger.spent / UNITS / max(len(labels), 1),
        "workers": len(state.load) - state.load.count(0),
        "tasks_without_votes": int((labels.votes == 0).sum()),
        "tasks_exhausted": state.cap.count(0),
        "confidence_checked_on": labels.confidence_checked_on,
        **({"models": labels.models} if labels.models else {}),
        **(
            {"labels_by_source": dict(Counter(labels.sources).most_common())}
            if labels.sources
            else {}
        ),
    }


def appraised(log: EventLog, state: CampaignState, workers: list[dict[str, Any]]) -> None:
    log.write_all([{"event": "worker_appraised", "time": state.time, **row} for row in workers])


def finished(
    log: EventLog, state: CampaignState, labels: Labels, summary: Mapping[str, Any]
) -> None:
    time, rows = state.time, iter(labels)
    for part in chunks(len(labels) * log.detailed):
        deltas = labels.delta[part].round(4).tolist()
        events: list[Event] = [
            {
                "event": "task_labelled",
                "time": time,
                "task": task,
                "label": label,
                "confidence": confidence,
                "votes": votes,
                "delta": delta,
            }
            for delta, (task, label, confidence, votes) in zip(deltas, rows, strict=False)
        ]
        for event, source in zip(events, (labels.sources or ())[part], strict=False):
            event["source"] = source
        log.write_all(events)
    log.write("run_finished", time=state.time, **summary)
