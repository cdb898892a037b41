"""Rebuilding a campaign by making again the calls that its log records."""

from collections.abc import Callable
from typing import Any

import numpy as np

from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.terms import Kind
from adaptive.engine.books import Books
from adaptive.log.writing import Event
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy


class DivergedError(Exception):
    """The policy now fills a page otherwise than the log says that it did."""


class Transcript(Policy):
    """Stands in for a policy whose decisions cannot be made again, and gives the logged pages."""

    def __init__(self) -> None:
        self.items: list[tuple[int, Kind]] = []
        self.gave_gold = False

    def fill(self, page: Page) -> None:
        for task, kind in self.items:
            page.add(task, kind)

    def finished(self) -> bool:
        return not self.gave_gold


def logged_page(event: Event) -> list[tuple[str, Any]]:
    return list(zip(event.get("tasks", ()), event.get("kinds", ()), strict=True))


def calls(
    campaign: Books, before_ask: Callable[[Event], None]
) -> dict[str, Callable[[Event], Any]]:
    """For each event that a caller caused, the call that causes it."""

    def arrived(event: Event) -> None:
        task, features = event["task"], event.get("features")
        campaign.add_tasks(
            [task],
            prelabels={task: event["prelabel"]} if "prelabel" in event else None,
            features=None if features is None else np.array([features]),
            time=event["time"],
        )

    def asked(event: Event) -> None:
        before_ask(event)
        page = campaign.ask(event["worker"], event["limit"], pool=event["pool"], time=event["time"])
        if page != logged_page(event):
            raise DivergedError

    def vote(event: Event) -> list[tuple[str, str, str]]:
        return [(event["task"], event["worker"], event["label"])]

    def paid(event: Event, answer: Any, pool: str) -> None:
        """A vote that was paid for stands, even if today's rules would have refused it."""
        before, told = campaign.in_flight, [(event["task"], event["worker"], answer)]
        campaign.tell(told, time=event["time"], unasked=True, pool=pool)
        if campaign.in_flight != before - (not event.get("unasked")):
            raise DivergedError

    def row(event: Event, field: str) -> TaskRows:
        return TaskRows([event["task"]], np.array([event[field]], np.float32))

    def modelled(event: Event) -> None:
        if "cost" not in event:
            return campaign._assist(Assistance({event["model"]: row(event, "probabilities")}))
        answer = dict(zip(campaign._state.classes, event["probabilities"], strict=True))
        return paid(event, answer, event["model"])

    return {
        "model_answer": modelled,
        "features_added": lambda e: campaign._assist(Assistance(features=row(e, "features"))),
        "label_known": lambda e: campaign._assist(Assistance(known={e["task"]: e["label"]})),
        "task_arrived": arrived,
        "gold_added": lambda e: campaign.add_gold(e["answers"]),
        "page_assigned": asked,
        "worker_turned_away": asked,
        "vote": lambda e: paid(e, e["label"], e["pool"]),
        "vote_amended": lambda e: campaign.amend(*vote(e)[0], time=e["time"]),
        "budget_topped_up": lambda e: campaign.top_up(e["amount"], time=e["time"]),
        "class_added": lambda e: campaign.add_class(e["label"], time=e["time"]),
        "vote_recorded": lambda e: campaign.record(vote(e), pool=e["pool"]),
        "assignment_expired": lambda e: campaign.expire(
            e["task"], e["worker"], time=e["time"], pool=e.get("pool")
        ),
        "task_exhausted": lambda e: campaign.exhaust(e["task"], time=e["time"]),
        "worker_left": lambda e: campaign.leave(e["worker"], time=e["time"]),
    }
