"""Gold questions: known tasks that the first pool's workers are shown, to test them."""

from collections.abc import Sequence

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


def failure(state: JobState, worker: int) -> str | None:
    """Why a worker's replies ban them, if they do."""
    rules, question = state.terms.gold, state.table.question
    marks = [question.final_label(task) == said for task, said in question.replies[worker].items()]
    if len(marks) >= rules.first and sum(marks) < rules.ban_below * len(marks):
        return f"{sum(marks)} of {len(marks)} gold answers right"
    return None
