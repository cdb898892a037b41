"""A table with several questions, some of them skipped."""

import numpy as np
import pytest

from adaptive.data.answers import Answers
from adaptive.data.question import QuestionSpec
from adaptive.data.table import GOLD, Form, Table
from adaptive.data.terms import Pool

RUBRIC = [QuestionSpec(("a", "b"), "kind"), QuestionSpec(("1", "2", "3"), "rating", (1, 2, 3))]
BLANK = [np.nan] * 3


@pytest.fixture
def table():
    table = Table(RUBRIC, (Pool(), Pool(name="dr", role="expert")))
    table.add_tasks(["x", "y", "z"])
    people = [table.worker("ann"), table.worker("bo"), table.worker("ann"), table.worker("dr", 1)]
    table.add(Answers.of([0, 0, 2, 2], people, np.array([[0, 2], [1, -1], [-1, 0], [-1, 1]])))
    rows = np.array([[0.2, 0.8], BLANK[:2]]), np.array([BLANK, [0, 0.75, 0.25]])
    table.add(table.of_model([1, 2], table.model("net"), rows))
    table.add(Answers.of([1], table.buyer(), np.array([[1, -1]])))
    table.add(Answers.of([0], table.buyer(GOLD), np.array([[-1, 2]])))
    table.questions[1].add_history(np.array([[1, 2, 0]]))
    return table


def by_name(table):
    """All that each question holds, with no number that depends on the order of arrival."""
    return {
        (name, question.name): (
            {table.sources[who]: n for at, who, n in question.votes.values.tolist() if at == task},
            question.known.values.item(task),
            task in table.picked(number),
            np.nan_to_num(question.probabilities_of("net")[task], nan=-1).round(3).tolist(),
        )
        for task, name in enumerate(table.tasks)
        for number, question in enumerate(table.questions)
    }


def test_a_skipped_question_has_no_vote_but_its_task_was_answered(table):
    assert table.counts.tolist() == [2, 0, 2]
    assert [each.counts.values.tolist() for each in table.questions] == [[2, 0, 0], [1, 0, 2]]
    assert [each.known.values.tolist() for each in table.questions] == [[-1, 1, -1], [2, -1, 1]]
    assert [each.guess.values.tolist() for each in table.questions] == [[-1, 1, -1], [-1, -1, 1]]
    assert (table.votes(0).values, table.votes(1).values.tolist()) == (None, [1, 2, 3])


@pytest.mark.parametrize("tasks", [None, [2, 0], [1], []])
def test_a_part_has_all_that_its_tasks_had(table, tasks):
    part = table.part(tasks)
    assert part.rubric == RUBRIC
    assert by_name(part) == {
        key: own for key, own in by_name(table).items() if key[0] in part.tasks
    }
    assert part.counts.tolist() == [table.counts[table.task_index[task]] for task in part.tasks]
    history = [[part.source_index["bo"], 2, 0]] if "x" in part.tasks else []
    assert [each.history.tolist() for each in part.questions] == [[], history]


def test_a_part_can_leave_people_out(table):
    part = table.part(forms=[Form.MODEL])
    assert (part.counts.sum(), part.models) == (0, ["net"])
    assert all((each.known.values == -1).all() for each in part.questions)


@pytest.mark.parametrize("label", [(-1, 1), (0, 0), None])
def test_purchases_follow_an_amendment(table, label):
    table.amend(0, 1, label)
    assert table.label_of(0, 1) == label
    assert table.counts[0] == 1 + (label is not None)
    assert by_name(table.part()) == by_name(table)
