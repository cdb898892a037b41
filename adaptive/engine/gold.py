"""Gold questions: known tasks that the first pool's workers are shown, to test them."""

from collections.abc import Sequence
from itertools import accumulate

from adaptive.data.state import JobState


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
    rules, question = state.terms.gold, state.table.question
    marks = [question.final_label(task) == said for task, said in question.replies[worker].items()]
    for count, right in enumerate(accumulate(marks, initial=0)):
        if count >= rules.first and count > len(marks) - new and right < rules.ban_below * count:
            return f"{right} of {count} gold answers right"
    return None
