"""The figures of a run on which a comparison can be made, and how each is written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import inf
from typing import Any, Literal

from adaptive.data.errors import InputError, suggestion
from adaptive.data.question import Rubric
from adaptive.reporting import words
from adaptive.reporting.document import Item
from adaptive.theory.intervals import Interval


@dataclass(frozen=True)
class Criterion:
    """`name` is the figure's place in a run's summary, and `phrase` has a gap for its value."""

    name: str
    title: str
    phrase: str
    unit: Literal["points", "hours", "tasks", "votes", "in spend", "in RMSE"]  # of a difference
    sign: Literal[1, -1] = -1  # 1 where more is better
    priority: str | None = None  # of the tasks that it is about
    question: str | None = None  # where it is one question's own figure

    @property
    def overall(self) -> "Criterion":
        """The same figure over all questions."""
        return self if self.question is None else _OF_LABELS[self.name.rpartition(".")[2]]

    @property
    def of_labels(self) -> bool:
        """Whether it says how good the labels are."""
        return self.overall.name in _OF_LABELS

    @property
    def is_share(self) -> bool:
        return self.unit == "points"

    @property
    def ceiling(self) -> float:
        return 1.0 if self.is_share else inf

    @property
    def noun(self) -> str:
        """The title within a sentence."""
        return self.title if self.overall == RMSE else self.title[0].lower() + self.title[1:]

    def within(self, figures: Any) -> float | None:
        """Its value among a run's service figures, if they have it."""

        def part(whole: Any, key: str) -> Any:
            return whole.get(key) if isinstance(whole, dict) else getattr(whole, key, None)

        value = reduce(part, self.name.split("."), figures)
        return None if value is None else float(value)

    def text(self, value: float) -> str:
        if self.unit == "hours":
            return words.duration(value * 3600)
        if self.unit == "in spend":
            return words.money(value)
        if self.unit == "in RMSE":
            return f"{value:,.3f}"
        if self.is_share:
            return words.percent(value)
        return words.whole(value) if value >= 100 else f"{value:.1f}".removesuffix(".0")

    def span(self, figure: Interval) -> str:
        """The ends of an interval, in the unit of its mean; empty when there are none."""
        if figure.mean is None or figure.low is None or figure.high is None:
            return ""
        if self.unit != "hours":
            return f"{self.text(figure.low)} to {self.text(figure.high)}"
        scale = 3600 / words.time_unit(figure.mean * 3600)[1]
        return f"{figure.low * scale:,.1f} to {figure.high * scale:,.1f}"

    def cell(self, figure: Interval) -> Item:
        """For a table, with its interval where the runs differ."""
        if figure.mean is None:
            return Item("–")
        return Item(self.text(figure.mean), self.span(figure) * (figure.low != figure.high))

    def gap(self, difference: float) -> str:
        """A difference, without its unit."""
        digits = 3 if self.unit in ("hours", "in RMSE") and abs(difference) < 1 else 2
        return f"{difference * (100 if self.is_share else 1):,.{digits}f}"

    def described(self, value: float) -> str:
        return self.phrase.format(self.text(value))

    def at_priority(self, priority: str) -> "Criterion":
        name, where = f"by_priority.{priority}.{self.name}", f" at priority {priority}"
        title, phrase = self.title + where, self.phrase + where
        return replace(self, name=name, title=title, phrase=phrase, priority=priority)

    def on_question(self, question: str | None) -> "Criterion":
        if question is None:
            return self
        name, where = f"by_question.{question}.{self.name}", f" on {question}"
        phrase = self.phrase + where.replace("{", "{{").replace("}", "}}")
        return replace(self, name=name, title=self.title + where, phrase=phrase, question=question)


ACCURACY = Criterion("accuracy", "Accuracy", "{} accuracy", "points", 1)
AGREEMENT = Criterion("agreement", "Agreement", "{} agreement", "points", 1)
RMSE = Criterion("rmse", "RMSE", "an RMSE of {}", "in RMSE")
WITHIN_ONE = Criterion("within_one", "Within one step", "{} within one step", "points", 1)
ON_TIME = Criterion("on_time_share", "Share on time", "{} on time", "points", 1)
UTILISATION = Criterion("utilisation", "Utilisation", "{} utilisation", "points", 1)
MEAN = Criterion("turnaround_hours.mean", "Mean turnaround", "a mean turnaround of {}", "hours")
P50 = Criterion("turnaround_hours.p50", "Median turnaround", "a median turnaround of {}", "hours")
P95 = Criterion("turnaround_hours.p95", "95th percentile turnaround", "95% done within {}", "hours")
UNSERVED = Criterion("tasks_unserved", "Tasks unserved", "{} tasks unserved", "tasks")
BACKLOG = Criterion("backlog.mean", "Mean backlog", "a mean backlog of {} tasks", "tasks")
PEAK = Criterion("backlog.max", "Largest backlog", "a backlog of at most {} tasks", "tasks")
SPENT = Criterion("spent", "Spend", "a spend of {}", "in spend")
VOTES = Criterion("votes", "Votes", "{} votes", "votes")
HOURS = Criterion("hours", "Hours", "the job done in {}", "hours")

SERVICE = (MEAN, P50, P95, ON_TIME, UTILISATION, UNSERVED, BACKLOG, PEAK)
DISTANCES = (RMSE, WITHIN_ONE)
_OF_LABELS = {c.name: c for c in (ACCURACY, AGREEMENT, *DISTANCES)}
_BY_PRIORITY = (ACCURACY, MEAN, P50, P95, ON_TIME, UNSERVED)
_NAMED = {c.name: c for c in (ACCURACY, *DISTANCES, *SERVICE, SPENT, VOTES, HOURS)}
_SPELLINGS = {
    "utilization": "utilisation",
    "median": "p50",
    "average": "mean",
    "peak": "max",
    "spend": "spent",
    "cost": "spent",
    "ontime": "on time",
    "1": "one",
    "agreement": "accuracy",
}
_PRIORITY = re.compile(r"(?:by[_-])?priority[._-](-?[0-9]{1,7})[._](.*)")


def usual_criterion(rubric: Rubric) -> Criterion:
    """On a scale a near miss is a smaller error, so ratings are judged by their distance."""
    return RMSE if rubric and all(question.values for question in rubric) else ACCURACY


def criterion_named(name: str, questions: Sequence[str] = ()) -> Criterion:
    """Case, punctuation and the order of words do not count. `questions` are a job's several.

    >>> criterion_named("p95-turnaround").name
    'turnaround_hours.p95'
    >>> criterion_named("fluency.within-one", ["fluency", "tone"]).name
    'by_question.fluency.within_one'
    """
    start, _, figure = name.strip().rpartition(".")
    asked = re.sub(r"(?i)^by[_-]question\.", "", start)
    own = [c for c in (ACCURACY, *DISTANCES) if _words(c.name) == _words(figure)]
    if own and asked and not _PRIORITY.fullmatch(name.strip().lower()):
        alike = [question for question in questions if question.casefold() == asked.casefold()]
        if asked in alike or len(alike) == 1:
            return own[0].on_question(asked if asked in alike else alike[0])
        hint = suggestion(asked, questions) if questions else f"It has only one: give {figure}."
        raise InputError(f"--measure {name}: the job has no question {asked!r}. {hint}")
    match = _PRIORITY.fullmatch(name.strip().lower())
    known = _BY_PRIORITY if match else tuple(_NAMED.values())
    text = match[2] if match else name
    given = _words(text)
    # A figure's own name means its mean, and a percentile can only be the turnaround's.
    for wanted in (given, given | {"mean"}, given | {"turnaround"}):
        found = next((c for c in known if _words(c.name) == wanted), None)
        if found and given != {"mean"}:
            return found.at_priority(str(int(match[1]))) if match else found
    hint = suggestion(text, (c.name for c in known))
    if name in questions:
        hint = f"Name one of that question's figures, such as {name}.accuracy."
    raise InputError(f"--measure {name}: there is no such measure. {hint}")


def _words(name: str) -> set[str]:
    found = re.findall(r"[^\W_]+", name.lower())
    spelt = set(" ".join(_SPELLINGS.get(word, word) for word in found).split())
    return spelt - {"hours", "share", "tasks", "step"} or spelt
