"""Which of a task's votes count toward a total."""

from random import Random

import pandas as pd
import pytest

import adaptive


def test_a_skipped_question_is_no_early_stop():
    draw = Random(0)
    rows = [
        (task, worker, question, draw.randint(1, 5))
        for task in range(80)
        for worker in "abc"
        for question in ("tone", "depth")
        if question == "tone" or draw.random() > 0.2
    ]
    votes = pd.DataFrame(rows, columns=["task", "worker", "question", "label"])
    found = adaptive.estimate(votes, ordered=True)
    means = votes.groupby(["question", "task"]).label.mean().groupby("question").mean()
    assert {sample.votes_used for sample in found.samples} == {"all"}
    assert {own.question: own.value for own in found.estimates} == pytest.approx(dict(means))
