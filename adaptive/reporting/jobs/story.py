"""The story of one task, from a log."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES, QuestionSpec
from adaptive.log.reading import scan
from adaptive.log.writing import Event
from adaptive.reporting.document import Document, ResultTable
from adaptive.reporting.jobs.result import IF_GIVEN, INLINE, Result
from adaptive.reporting.logs.records import rubric_of
from adaptive.reporting.words import count, duration, ending, listing, optional

_ACTIONS = {
    "buy": "Buy a vote",
    "batch": "Another batch",
    "filter": "Send to FILTER",
    "correct_label": "Send to CORRECT-LABEL",
    "stop": "Stop",
}
_ANSWERS = ("vote", "vote_recorded", "model_answer", "label_known")
_ENDING = ("label", "confidence", "source", "score", "low", "high")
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
    mean: float | None = field(default=None, metadata=IF_GIVEN)  # on a scale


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
    # With several questions, in place of the two above: each one's tally, or its probabilities.
    by_question: dict[str, Any] | None = field(default=None, metadata=IF_GIVEN)


@dataclass(frozen=True, kw_only=True)
class Story(Result):
    """All that happened to one task. A `partial` log may end before the task has a label."""

    task: str
    policy: str
    truth: str | None = field(default=None, metadata=IF_GIVEN)
    true_delta: float | None = field(default=None, metadata=IF_GIVEN)
    label: str | None = field(default=None, metadata=IF_GIVEN)
    confidence: float | None = field(default=None, metadata=IF_GIVEN)
    score: float | None = field(default=None, metadata=IF_GIVEN)
    low: float | None = field(default=None, metadata=IF_GIVEN)
    high: float | None = field(default=None, metadata=IF_GIVEN)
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
    by_question: "dict[str, QuestionStory] | None" = field(default=None, metadata=IF_GIVEN)


@dataclass(frozen=True)
class QuestionStory:
    """How one of a task's several questions ended, with the plain count of its votes."""

    tally: dict[str, int]
    truth: str | None = field(default=None, metadata=IF_GIVEN)
    true_delta: float | None = field(default=None, metadata=IF_GIVEN)
    label: str | None = field(default=None, metadata=IF_GIVEN)
    confidence: float | None = field(default=None, metadata=IF_GIVEN)
    score: float | None = field(default=None, metadata=IF_GIVEN)
    low: float | None = field(default=None, metadata=IF_GIVEN)
    high: float | None = field(default=None, metadata=IF_GIVEN)
    votes: int | None = field(default=None, metadata=IF_GIVEN)
    source: str | None = field(default=None, metadata=IF_GIVEN)


def read_story(path: Path, task: str) -> Story:
    """What happened to one task, from a run's folder or its log."""
    reader = _Reader(task, _find_log(path))
    scan(reader.log, reader.handlers)
    if not reader.steps:
        hint = f" Ids look like {reader.example!r}." if reader.example else ""
        raise InputError(f"{reader.log} has no task {task!r}.{hint}")
    if (due := reader.facts.get("due")) is not None and reader.run_ending:
        reader.facts["on_time"] = reader.answered is not None and reader.answered <= due
    own = dict(zip((question.name for question in reader.rubric), reader.own, strict=True))
    questions = {
        name: QuestionStory(dict(counts.most_common()), **facts)
        for (name, facts), counts in zip(own.items(), reader.counts, strict=True)
        if reader.several
    }
    return Story(
        task=task,
        **reader.facts,
        **({} if reader.several else reader.own[0]),
        by_question=questions or None,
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
    if story.score is not None:
        end.append(f"Its score, with a 90% interval, is {_score(story)}.")
    if story.source:
        end.append(f"Decided by {_SOURCES.get(story.source, f'the model {story.source}')}.")
    steps = ResultTable(("Time", "What happened", "Estimate"), [*map(_row, story.steps)], left=3)
    title = f"Task {story.task}, under {story.policy}"
    return Document([title, steps, _by_question(story.by_question or {}), "\n".join(end)])


def _score(story: Story | QuestionStory) -> str:
    return "" if story.score is None else f"{story.score:.2f} ({story.low:.2f} to {story.high:.2f})"


def _by_question(questions: dict[str, QuestionStory]) -> ResultTable:
    stories = questions.values()
    columns = {
        "Question": [*questions],
        "Votes": [_counts(own.tally) for own in stories],
        "Label": [own.label or "" for own in stories],
        "Truth": [own.truth or "" for own in stories],
        "Decided by": [own.source or "" for own in stories],
        "Confidence": [optional(own.confidence, "{:.1%}") for own in stories],
        "Score (90% interval)": [*map(_score, stories)],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    left = len(shown) - 1 - any(columns["Score (90% interval)"])
    return ResultTable([*shown], [*zip(*shown.values(), strict=True)], left=left)


def _counts(tally: dict[str, int]) -> str:
    return " ".join(f"{label}={n}" for label, n in tally.items())


def _row(step: Step) -> tuple[str, str, str]:
    minutes, seconds = divmod(round(step.time), 60)
    estimate, parts = step.estimate, []
    if isinstance(estimate, Tally) and estimate.mean is not None:
        parts.append(f"mean {estimate.mean:.2f}")  # a count's lead ignores how near the votes are
    elif estimate:
        parts += ["undecided" if estimate.label is None else estimate.label]
        parts += [f"δ {estimate.delta:.2f}"]
    if isinstance(estimate, Belief) and estimate.confidence:
        parts.append(f"{estimate.confidence:.0%} sure")
    if isinstance(estimate, Tally) and estimate.tally:
        parts.append(f"votes {_counts(estimate.tally)}")
    for name, own in (step.by_question or {}).items():
        if isinstance(own, Tally) and own.mean is not None:
            parts.append(f"{name} {own.mean:.2f}")
        elif isinstance(own, Tally) and own.delta < 1 and own.tally:  # the votes differ
            parts.append(f"{name} {_counts(own.tally)}")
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
        self.rubric: list[QuestionSpec] = []
        self.counts: list[Counter[str]] = []  # for each question
        self.own: list[dict[str, Any]] = []  # likewise: its fields of the story
        self.facts: dict[str, Any] = {}  # fields of the story, as the log gives them
        self.stopped: str | None = None
        self.run_ending: str | None = None
        self.example: str | None = None
        self.classes: list[list[str]] = []
        self.expert_pools: set[str] = set()
        self.teams: set[str] = set()
        self.answered: float | None = None  # when, for the last time
        about_a_task = (
            *("task_arrived", "vote", "vote_recorded", "vote_amended", "model_answer"),
            *("features_added", "label_known", "task_exhausted", "assignment_expired"),
            *("label_withdrawn", "task_labelled"),
        )
        self.handlers = {
            **dict.fromkeys(about_a_task, self._add),
            **dict.fromkeys(("decided", "page_assigned"), self._decided),
            "run_started": self._started,
            "class_added": self._class_added,
            "run_finished": self._finished,
        }

    @property
    def several(self) -> bool:
        return len(self.rubric) > 1

    def _each(self, value: Any) -> list[Any]:
        """A field that is about a question, for each of them."""
        return [*(value or [None] * len(self.rubric))] if self.several else [value]

    def _keep(self, event: Event, keys: Sequence[str]) -> None:
        for key in keys:
            for own, value in zip(self.own, self._each(event.get(key)), strict=True):
                own[key] = value

    def _said(self, labels: Any) -> str:
        """Of a group of tags, only those that were ticked are named."""
        if not self.several:
            return str(labels)
        given = [pair for pair in zip(self.rubric, labels, strict=True) if pair[1] is not None]
        parts = [f"{question.name} {label}" for question, label in given if not question.tag_of]
        if tags := [(question.name, label) for question, label in given if question.tag_of]:
            ticked = [name for name, label in tags if label == TAG_CLASSES[1]]
            parts.append(f"tagged {listing(ticked)}" if ticked else "no tag")
        return ", ".join(parts)

    def _started(self, event: Event) -> None:
        if event["detail"] != "votes":
            raise InputError(
                f"{self.log} has checkpoints only. Run it again in full: {event.get('command')}"
            )
        self.facts["policy"] = event["label"]
        self.rubric = rubric_of(event) or [QuestionSpec(tuple(event.get("classes", ())))]
        self.classes = [[*question.classes] for question in self.rubric]
        self.counts, self.own = [Counter() for _ in self.rubric], [{} for _ in self.rubric]
        pools = event.get("terms", {}).get("pools", ())
        self.expert_pools = {pool["name"] for pool in pools if pool.get("role") == "expert"}
        self.teams = {pool["name"] for pool in pools if pool.get("wage") is not None}

    def _class_added(self, event: Event) -> None:
        names = [question.name for question in self.rubric]
        self.classes[names.index(event["question"]) if self.several else 0].append(event["label"])

    def _finished(self, event: Event) -> None:
        self.run_ending = ending(event["stop_reason"])

    def _decided(self, event: Event) -> None:
        """A page that gives a reason is a decision to buy. The estimate is the tally's."""
        if "reason" not in event or self.task not in event["tasks"]:
            return
        action, tally = event.get("action", "buy"), self._tally(0)
        self.stopped = event["reason"] if action == "stop" else None
        logged = event.get("estimate")
        belief = Belief(**logged) if logged else Belief(tally.label, tally.delta, None)
        what = f"{_ACTIONS.get(action, action)}: {event['reason']}"
        plain = not self.several and not self.rubric[0].values
        estimate = {"estimate": belief} if plain else self._tallies()
        self.steps.append(Step(event["time"], "decision", what, **estimate))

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
                self.facts["votes"] = event.get("votes")
                self._keep(event, _ENDING)
                if self.several:
                    self._keep({"votes": event["answers"]}, ["votes"])
            case "task_arrived":
                self.facts |= {key: event.get(key) for key in ("due", "priority")}
                self._keep(event, ("truth", "true_delta"))
                guess = event.get("prelabel")
                guess = "" if guess is None else f" with pre-label {self._said(guess)}"
                level = f", priority {event['priority']}" if "priority" in event else ""
                due = event.get("due")
                left = "" if due is None else f", due in {duration(due - event['time'])}"
                step(f"Arrived{guess}{level}{left}")
            case "vote" | "vote_recorded":
                step(self._vote(event), event.get("cost", 0), **self._tallies())
            case "vote_amended":
                step(self._amended(event), 0, **self._tallies())
            case "model_answer":
                said, shares = self._model_said(event["probabilities"])
                what = f"The model {event['model']} said {said}"
                what += " (unasked)" * event.get("unasked", False)
                step(what, event.get("cost", 0), model=event["model"], **shares)
            case "features_added":
                step(f"Got {len(event['features']):,} features")
            case "label_known":
                if None not in self._each(event["label"]):
                    self.stopped = "its label is known"
                step(f"Known to be {self._said(event['label'])}")
            case "label_withdrawn":
                self.stopped = None
                step("Its known label was withdrawn")
            case "task_exhausted":
                self.stopped = "no recorded vote was left"
                step(self.stopped)
            case "assignment_expired":
                step("An assignment came to nothing")

    def _model_said(self, probabilities: Any) -> tuple[str, dict[str, Any]]:
        """In words, and as fields of a step. On a scale, a model's rating is its mean."""
        shares, said = {}, list[str | None]()
        rows = zip(self.rubric, self.classes, self._each(probabilities), strict=True)
        for question, classes, row in rows:
            if row is None:
                said.append(None)
                continue
            own = shares[question.name] = dict(zip(classes, row, strict=True))
            label = max(own, key=own.__getitem__)
            if question.values:
                said.append(f"{fmean(question.values, row):.2f}")
            else:
                said.append(label if self.several else f"{label}, at {own[label]:.0%}")
        if self.several:
            by_question = {name: {"probabilities": own} for name, own in shares.items()}
            return self._said(said), {"by_question": by_question}
        return self._said(said[0]), {"probabilities": shares[self.rubric[0].name]}

    def _count(self, labels: Any, change: int) -> None:
        for counts, label in zip(self.counts, self._each(labels), strict=True):
            counts += Counter({} if label is None else {label: change})

    def _vote(self, event: Event) -> str:
        self._count(event["label"], 1)
        if "cost" in event and event.get("pool") in self.teams:
            self.facts["votes_on_wages"] = self.facts.get("votes_on_wages", 0) + 1
        kind = event.get("kind", "recorded earlier")
        if kind == "vote" and event.get("pool") in self.expert_pools:
            kind = "an expert"
        notes = ", ".join([kind] * (kind != "vote") + ["unasked"] * event.get("unasked", False))
        return f"{event['worker']} voted {self._said(event['label'])}" + f" ({notes})" * bool(notes)

    def _amended(self, event: Event) -> str:
        worker, was, label = event["worker"], event["was"], event["label"]
        self._count(label, 1)
        self._count(was, -1)
        was, label = (None if said is None else self._said(said) for said in (was, label))
        if label is None:
            return f"{worker}'s vote for {was} was deleted"
        if was is None:
            return f"{worker}'s vote was restored, as {label}"
        return f"{worker}'s vote was changed from {was} to {label}"

    def _tallies(self) -> dict[str, Any]:
        """As fields of a step."""
        if self.rubric[0].values and not any(self.counts):
            return {}
        if not self.several:
            return {"estimate": self._tally(0)}
        return {"by_question": {q.name: self._tally(n) for n, q in enumerate(self.rubric)}}

    def _tally(self, number: int) -> Tally:
        question, counts, mean = self.rubric[number], self.counts[number], None
        (label, first), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
        delta = round((first - second) / max(counts.total(), 1), 4)
        if question.values and counts:
            mean = round(fmean(question.values, [counts[name] for name in question.classes]), 4)
        return Tally(dict(counts.most_common()), label if first > second else None, delta, mean)
