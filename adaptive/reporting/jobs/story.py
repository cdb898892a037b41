"""The story of one task, from a log."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError
from adaptive.log.reading import scan
from adaptive.log.writing import Event
from adaptive.reporting.document import Document, ResultTable
from adaptive.reporting.jobs.result import IF_GIVEN, INLINE, Result
from adaptive.reporting.words import count, duration, ending

_ACTIONS = {
    "buy": "Buy a vote",
    "batch": "Another batch",
    "filter": "Send to FILTER",
    "correct_label": "Send to CORRECT-LABEL",
    "stop": "Stop",
}
_ANSWERS = ("vote", "vote_recorded", "model_answer", "label_known")
_SOURCES = {
    "crowd": "the crowd's votes",
    "expert": "an expert",
    "known": "a known label",
    "features": "the task's features",
    "models": "the models",
    "prelabels": "the pre-label",
    "none": "no source: the label is a guess",
}


@dataclass(frozen=True)
class Tally:
    """A plain count of the votes so far. `label` is None at a tie."""

    tally: dict[str, int]
    label: str | None
    delta: float


@dataclass(frozen=True)
class Belief:
    """How a task stood when the policy decided on it."""

    label: str | None
    delta: float
    confidence: float | None


@dataclass(frozen=True)
class Step:
    """One thing that happened to a task, so many seconds into the run."""

    time: float
    event: str
    what: str
    cost: float | None = field(default=None, metadata=IF_GIVEN)
    model: str | None = field(default=None, metadata=IF_GIVEN)
    probabilities: dict[str, float] | None = field(default=None, metadata=IF_GIVEN)
    estimate: Tally | Belief | None = field(default=None, metadata=INLINE)


@dataclass(frozen=True, kw_only=True)
class Story(Result):
    """All that happened to one task. A `partial` log may end before the task has a label."""

    task: str
    policy: str
    truth: str | None = field(default=None, metadata=IF_GIVEN)
    true_delta: float | None = field(default=None, metadata=IF_GIVEN)
    label: str | None = field(default=None, metadata=IF_GIVEN)
    confidence: float | None = field(default=None, metadata=IF_GIVEN)
    votes: int | None = field(default=None, metadata=IF_GIVEN)
    source: str | None = field(default=None, metadata=IF_GIVEN)
    due: float | None = field(default=None, metadata=IF_GIVEN)
    priority: int | None = field(default=None, metadata=IF_GIVEN)
    on_time: bool | None = field(default=None, metadata=IF_GIVEN)
    votes_on_wages: int | None = field(default=None, metadata=IF_GIVEN)  # which `spent` leaves out
    spent: float
    stopped_because: str
    partial: bool
    steps: list[Step]


def read_story(path: Path, task: str) -> Story:
    """What happened to one task, from a run's folder or its log."""
    reader = _Reader(task, _find_log(path))
    scan(reader.log, reader.handlers)
    if not reader.steps:
        hint = f" Ids look like {reader.example!r}." if reader.example else ""
        raise InputError(f"{reader.log} has no task {task!r}.{hint}")
    if (due := reader.facts.get("due")) is not None and reader.run_ending:
        reader.facts["on_time"] = reader.answered is not None and reader.answered <= due
    return Story(
        task=task,
        **reader.facts,
        spent=round(sum(step.cost or 0 for step in reader.steps), 6),
        stopped_because=reader.stopped or reader.run_ending or "the log ends before the run does",
        partial=reader.run_ending is None,
        steps=reader.steps,
    )


def story_document(story: Story) -> Document:
    """Each step with the estimate after it, and how the task ended."""
    wages = f", and {count(n, 'vote')} paid for by wages" if (n := story.votes_on_wages) else ""
    end = [f"Spent {story.spent:g}{wages}. Stopped because: {story.stopped_because}."]
    if story.on_time is not None:
        end.append("It was on time." if story.on_time else "It was late.")
    if story.label is not None:
        truth = "" if story.truth is None else f" The truth is {story.truth}."
        end.append(f"Labelled {story.label}, with confidence {story.confidence:.1%}.{truth}")
    if story.source:
        end.append(f"Decided by {_SOURCES.get(story.source, f'the model {story.source}')}.")
    steps = ResultTable(("Time", "What happened", "Estimate"), [*map(_row, story.steps)], left=3)
    return Document([f"Task {story.task}, under {story.policy}", steps, "\n".join(end)])


def _row(step: Step) -> tuple[str, str, str]:
    minutes, seconds = divmod(round(step.time), 60)
    estimate, parts = step.estimate, []
    if estimate:
        parts += ["undecided" if estimate.label is None else estimate.label]
        parts += [f"δ {estimate.delta:.2f}"]
    if isinstance(estimate, Belief) and estimate.confidence:
        parts.append(f"{estimate.confidence:.0%} sure")
    if isinstance(estimate, Tally) and estimate.tally:
        parts.append("votes " + " ".join(f"{label}={n}" for label, n in estimate.tally.items()))
    return f"{minutes // 60}:{minutes % 60:02d}:{seconds:02d}", step.what, ", ".join(parts)


def _find_log(path: Path) -> Path:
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


class _Reader:
    def __init__(self, task: str, log: Path) -> None:
        self.task, self.log = task, log
        self.steps: list[Step] = []
        self.counts: Counter[str] = Counter()
        self.facts: dict[str, Any] = {}  # fields of the story, as the log gives them
        self.stopped: str | None = None
        self.run_ending: str | None = None
        self.example: str | None = None
        self.classes: list[str] = []
        self.expert_pools: set[str] = set()
        self.teams: set[str] = set()
        self.answered: float | None = None  # when, for the last time
        about_a_task = (
            *("task_arrived", "vote", "vote_recorded", "vote_amended", "model_answer"),
            *("features_added", "label_known", "task_exhausted", "assignment_expired"),
            "task_labelled",
        )
        self.handlers = {
            **dict.fromkeys(about_a_task, self._add),
            **dict.fromkeys(("decided", "page_assigned"), self._decided),
            "run_started": self._started,
            "class_added": self._class_added,
            "run_finished": self._finished,
        }

    def _started(self, event: Event) -> None:
        if event["detail"] != "votes":
            raise InputError(
                f"{self.log} has checkpoints only. Run it again in full: {event.get('command')}"
            )
        self.facts["policy"] = event["label"]
        self.classes = event.get("classes", [])
        pools = event.get("terms", {}).get("pools", ())
        self.expert_pools = {pool["name"] for pool in pools if pool.get("role") == "expert"}
        self.teams = {pool["name"] for pool in pools if pool.get("wage") is not None}

    def _class_added(self, event: Event) -> None:
        self.classes.append(event["label"])

    def _finished(self, event: Event) -> None:
        self.run_ending = ending(event["stop_reason"])

    def _decided(self, event: Event) -> None:
        """A page that gives a reason is a decision to buy. The estimate is the tally's."""
        if "reason" not in event or self.task not in event["tasks"]:
            return
        action, tally = event.get("action", "buy"), self._tally()
        self.stopped = event["reason"] if action == "stop" else None
        logged = event.get("estimate")
        belief = Belief(**logged) if logged else Belief(tally.label, tally.delta, None)
        what = f"{_ACTIONS.get(action, action)}: {event['reason']}"
        self.steps.append(Step(event["time"], "decision", what, estimate=belief))

    def _add(self, event: Event) -> None:
        self.example = self.example or event["task"]
        if event["task"] != self.task:
            return

        def step(what: str, cost: float | None = None, **more: Any) -> None:
            self.steps.append(Step(event["time"], event["event"], what, cost, **more))

        if event["event"] in _ANSWERS or "prelabel" in event:
            self.answered = max(event["time"], self.answered or 0)
        match event["event"]:
            case "task_labelled":
                self.facts |= {k: event.get(k) for k in ("label", "confidence", "votes", "source")}
            case "task_arrived":
                self.facts |= {
                    key: event.get(key) for key in ("truth", "true_delta", "due", "priority")
                }
                guess = f" with pre-label {event['prelabel']}" if "prelabel" in event else ""
                level = f", priority {event['priority']}" if "priority" in event else ""
                due = event.get("due")
                left = "" if due is None else f", due in {duration(due - event['time'])}"
                step(f"Arrived{guess}{level}{left}")
            case "vote" | "vote_recorded":
                step(self._vote(event), event.get("cost", 0), estimate=self._tally())
            case "vote_amended":
                step(self._amended(event), 0, estimate=self._tally())
            case "model_answer":
                shares = dict(zip(self.classes, event["probabilities"], strict=True))
                label, model = max(shares, key=shares.__getitem__), event["model"]
                what = f"The model {model} said {label}, at {shares[label]:.0%}"
                what += " (unasked)" * event.get("unasked", False)
                step(what, event.get("cost", 0), model=model, probabilities=shares)
            case "features_added":
                step(f"Got {len(event['features']):,} features")
            case "label_known":
                self.stopped = "its label is known"
                step(f"Known to be {event['label']}")
            case "task_exhausted":
                self.stopped = "no recorded vote was left"
                step(self.stopped)
            case "assignment_expired":
                step("An assignment came to nothing")

    def _vote(self, event: Event) -> str:
        self.counts[event["label"]] += 1
        if "cost" in event and event.get("pool") in self.teams:
            self.facts["votes_on_wages"] = self.facts.get("votes_on_wages", 0) + 1
        kind = event.get("kind", "recorded earlier")
        if kind == "vote" and event.get("pool") in self.expert_pools:
            kind = "an expert"
        notes = ", ".join([kind] * (kind != "vote") + ["unasked"] * event.get("unasked", False))
        return f"{event['worker']} voted {event['label']}" + f" ({notes})" * bool(notes)

    def _amended(self, event: Event) -> str:
        worker, was, label = event["worker"], event["was"], event["label"]
        self.counts += Counter([] if label is None else [label])
        self.counts -= Counter([was])
        if label is None:
            return f"{worker}'s vote for {was} was deleted"
        if was is None:
            return f"{worker}'s vote was restored, as {label}"
        return f"{worker}'s vote was changed from {was} to {label}"

    def _tally(self) -> Tally:
        (label, first), (_, second) = [*self.counts.most_common(2), ("", 0), ("", 0)][:2]
        delta = round((first - second) / max(self.counts.total(), 1), 4)
        return Tally(dict(self.counts.most_common()), label if first > second else None, delta)
