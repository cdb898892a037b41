"""The story of one task, from a log."""

from collections import Counter
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError
from adaptive.log.reading import scan
from adaptive.log.writing import Event

_ACTIONS = {
    "buy": "Buy a vote",
    "batch": "Another batch",
    "filter": "Send to FILTER",
    "correct_label": "Send to CORRECT-LABEL",
    "stop": "Stop",
}
_ESTIMATE = ("label", "delta", "confidence")
_FINAL = ("label", "confidence", "votes", "source")
_RUN_ENDINGS = {
    "finished": "the policy wanted no more votes",
    "budget": "the budget was spent",
    "deadline": "the deadline came",
    "no_eligible_workers": "no worker came who could do what was left",
    "stopped": "the buyer ended the job",
}


def ending(stop_reason: str) -> str:
    return _RUN_ENDINGS.get(stop_reason, stop_reason)


def find_log(path: Path) -> Path:
    if not path.is_dir():
        return path
    logs = sorted(path.rglob("events.jsonl"))
    if len(logs) > 1:  # in a comparison, only the first replication has its votes
        logs = [log for log in logs if log.parent.name == "0"] or logs
    if len(logs) == 1:
        return logs[0]
    if not logs:
        raise InputError(f"{path} holds no events.jsonl. Give the folder that `run` wrote.")
    listing = "".join(f"\n  {log.parent}" for log in logs[:30])
    raise InputError(f"{path} holds several runs. Give one of:{listing}")


class _Story:
    def __init__(self, task: str, log: Path) -> None:
        self.task, self.log = task, log
        self.steps: list[dict[str, Any]] = []
        self.tally: Counter[str] = Counter()
        self.facts: dict[str, Any] = {}
        self.stopped: str | None = None
        self.run_ending: str | None = None
        self.example: str | None = None
        self.classes: list[str] = []
        self.expert_pools: set[str] = set()

    def started(self, event: Event) -> None:
        if event["detail"] != "votes":
            raise InputError(
                f"{self.log} has checkpoints only. Run it again in full: {event.get('command')}"
            )
        self.facts["policy"] = event["label"]
        self.classes = event.get("classes", [])
        pools = event.get("terms", {}).get("pools", ())
        self.expert_pools = {pool["name"] for pool in pools if pool.get("role") == "expert"}

    def class_added(self, event: Event) -> None:
        self.classes.append(event["label"])

    def finished(self, event: Event) -> None:
        self.run_ending = ending(event["stop_reason"])

    def decided(self, event: Event) -> None:
        """A page that gives a reason is a decision to buy. The estimate is the tally's."""
        if "reason" not in event or self.task not in event["tasks"]:
            return
        action = event.get("action", "buy")
        self.stopped = event["reason"] if action == "stop" else None
        standing = self._standing() | {"confidence": None}
        estimate = event.get("estimate") or {key: standing[key] for key in _ESTIMATE}
        what = f"{_ACTIONS.get(action, action)}: {event['reason']}"
        self.steps.append({"time": event["time"], "event": "decision", "what": what, **estimate})

    def add(self, event: Event) -> None:
        self.example = self.example or event["task"]
        if event["task"] != self.task:
            return
        name, step = event["event"], {"time": event["time"], "event": event["event"]}
        if name == "task_labelled":
            self.facts |= {key: event[key] for key in _FINAL if key in event}
            return
        if name == "task_arrived":
            self.facts |= {key: event[key] for key in ("truth", "true_delta") if key in event}
            guess = f" with pre-label {event['prelabel']}" if "prelabel" in event else ""
            step["what"] = f"Arrived{guess}"
        elif name in ("vote", "vote_recorded"):
            step |= self._vote(event)
        elif name == "vote_amended":
            step |= self._amended(event)
        elif name == "model_answer":
            step |= self._model_answer(event)
        elif name == "features_added":
            step["what"] = f"Got {len(event['features']):,} features"
        elif name == "label_known":
            step["what"] = f"Known to be {event['label']}"
            self.stopped = "its label is known"
        elif name == "task_exhausted":
            step["what"] = self.stopped = "no recorded vote was left"
        else:
            step["what"] = "An assignment came to nothing"
        self.steps.append(step)

    def _model_answer(self, event: Event) -> dict[str, Any]:
        shares = dict(zip(self.classes, event["probabilities"], strict=True))
        label = max(shares, key=shares.__getitem__)
        return {
            "what": f"The model {event['model']} said {label}, at {shares[label]:.0%}"
            + " (unasked)" * event.get("unasked", False),
            "cost": event.get("cost", 0),
            "model": event["model"],
            "probabilities": shares,
        }

    def _vote(self, event: Event) -> dict[str, Any]:
        self.tally[event["label"]] += 1
        kind = event.get("kind", "recorded earlier")
        if kind == "vote" and event.get("pool") in self.expert_pools:
            kind = "an expert"
        notes = ", ".join([kind] * (kind != "vote") + ["unasked"] * event.get("unasked", False))
        return {
            "what": f"{event['worker']} voted {event['label']}" + f" ({notes})" * bool(notes),
            "cost": event.get("cost", 0),
            **self._standing(),
        }

    def _amended(self, event: Event) -> dict[str, Any]:
        worker, was, label = event["worker"], event["was"], event["label"]
        self.tally += Counter([] if label is None else [label])
        self.tally -= Counter([was])
        if label is None:
            what = f"{worker}'s vote for {was} was deleted"
        elif was is None:
            what = f"{worker}'s vote was restored, as {label}"
        else:
            what = f"{worker}'s vote was changed from {was} to {label}"
        return {"what": what, "cost": 0, **self._standing()}

    def _standing(self) -> dict[str, Any]:
        (label, first), (_, second) = [*self.tally.most_common(2), ("", 0), ("", 0)][:2]
        return {
            "tally": dict(self.tally.most_common()),
            "label": label if first > second else None,
            "delta": round((first - second) / max(self.tally.total(), 1), 4),
        }


def tell_story(path: Path, task: str) -> dict[str, Any]:
    """What happened to one task, with the plain tally of its votes at each step."""
    story = _Story(task, find_log(path))
    about_tasks = (
        "task_arrived",
        "vote",
        "vote_recorded",
        "vote_amended",
        "task_labelled",
    )
    inputs = ("model_answer", "features_added", "label_known")
    handlers = dict.fromkeys(
        (*about_tasks, *inputs, "task_exhausted", "assignment_expired"), story.add
    )
    handlers |= dict.fromkeys(("decided", "page_assigned"), story.decided)
    handlers["class_added"] = story.class_added
    scan(story.log, {**handlers, "run_started": story.started, "run_finished": story.finished})
    if not story.steps:
        hint = f" Ids look like {story.example!r}." if story.example else ""
        raise InputError(f"{story.log} has no task {task!r}.{hint}")
    why = story.stopped or story.run_ending or "the log ends before the run does"
    return {
        "task": task,
        **story.facts,
        "spent": round(sum(step.get("cost", 0) for step in story.steps), 6),
        "stopped_because": why,
        "partial": story.run_ending is None,
        "steps": story.steps,
    }
