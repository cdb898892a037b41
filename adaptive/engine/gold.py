"""Gold questions: known tasks that the first pool's workers are shown, to test them."""

from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean

from adaptive.data.question import Question
from adaptive.data.state import JobState
from adaptive.data.votes import NO_LABEL

_LONG_SCALE = 5  # on a shorter one, most guesses are within a step


def gold_due(state: JobState, worker: int, among: Sequence[int] | None = None) -> list[int]:
    """The questions that a worker is owed, of those that they can answer."""
    rules, had, load = state.terms.gold, state.had(worker), state.load.get(worker, 0)
    count = rules.first + int(rules.share * load) - (len(had) - load)
    if count <= 0 or state.table.source_pool[worker]:
        return []
    questions = list(range(-1, ~len(state.table.gold_tasks), -1) if among is None else among)
    turn = worker * rules.first % max(len(questions), 1)  # so that not all get the same ones
    return [task for task in questions[turn:] + questions[:turn] if task not in had][:count]


def failure(state: JobState, worker: int, new: int) -> str | None:
    """Why a worker's `new` latest replies ban them, if they do.

    Each is judged in turn, so that a ban does not depend on which of them were told together.
    """
    rules, questions = state.terms.gold, state.table.questions
    marks = [_mark(questions, task, worker) for task in state.table.replied[worker]]
    for count, right in enumerate(accumulate(marks, initial=0.0)):
        if count >= rules.first and count > len(marks) - new and right < rules.ban_below * count:
            return f"{round(right, 1):g} of {count} gold answers right"
    return None


def _mark(questions: Sequence[Question], task: int, worker: int) -> float:
    """The share of a gold task's questions that a worker has right. To skip one is to miss it.

    A group of tags is one question, and a tag that is rightly left unticked earns nothing in it,
    or ticking none would pass. On a long scale, the step next to the right one is right too.
    """
    marks, groups = list[float](), dict[str, list[bool]]()
    for question in questions:
        if (right := question.final_label(task)) == NO_LABEL:
            continue
        said = question.replies.get(worker, {}).get(task)
        if question.spec.tag_of is not None:
            groups.setdefault(question.spec.tag_of, []).extend(
                [said == right] * (said != 0 or right)
            )
        else:
            slack = question.values is not None and len(question.classes) >= _LONG_SCALE
            marks.append(said is not None and abs(said - right) <= slack)
    return fmean(marks + [fmean(group or [1]) for group in groups.values()])
