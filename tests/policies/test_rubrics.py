import numpy as np
import pytest

from adaptive.data.answers import Answers
from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.data.state import ANYONE
from adaptive.data.terms import Pool, Terms
from adaptive.engine.engine import Engine
from adaptive.engine.planner import make_parts
from adaptive.policies import POLICIES

SCALE = QuestionSpec(tuple("12345"), "quality", (1, 2, 3, 4, 5))
RUBRIC = [QuestionSpec(("no", "yes"), "rude"), QuestionSpec(tuple("abc"), "topic"), SCALE]
TASKS, WORKERS = 80, 12


def job(policy, rubric=RUBRIC, tasks=TASKS, estimator=None, **terms):
    terms = Terms(**{"budget": 4 * tasks, "expected_tasks": tasks} | terms)
    engine = Engine(rubric, terms, *make_parts(policy, estimator))
    engine.add_tasks([*map(str, range(tasks))])
    for worker in range(WORKERS):
        engine.table.worker(str(worker))
    return engine


def world(rubric=RUBRIC):
    """Only the last question is ever in doubt, and only on the first half of the tasks."""
    rng = np.random.default_rng(0)
    truth = np.column_stack([rng.integers(len(own.classes), size=TASKS) for own in rubric])
    said = np.repeat(truth[:, None], WORKERS, axis=1)
    guesses = rng.integers(len(rubric[-1].classes), size=(TASKS // 2, WORKERS))
    said[: TASKS // 2, :, -1] = guesses
    return truth, said


def run(engine, said):
    for visit in range(150):
        engine.state.time, worker = 300.0 * visit, visit % WORKERS
        if tasks := engine.deal(worker, 10).tasks:
            engine.receive(Answers.of(tasks, worker, said[tasks, worker]))
        engine.leave(worker)
    return engine.end()[0]


@pytest.mark.parametrize("policy", [name for name in POLICIES if not name.startswith("pac")])
def test_a_policy_labels_every_question(policy):
    engine, (truth, said) = job(policy, RUBRIC[:2]), world(RUBRIC[:2])
    labels = run(engine, said)
    assert engine.table.counts.sum() == engine.spent <= 4 * TASKS
    found = np.column_stack([own.label_index for own in labels.each])
    assert (found == truth)[TASKS // 2 :].mean() > 0.95
    hard, easy = engine.table.counts.reshape(2, -1).mean(axis=1)
    assert hard == easy if policy in ("fixed", "static", "threshold") else hard > easy


@pytest.mark.parametrize("policy", ["pac-baseline", "pac-interleave", "interleave(weighted=false)"])
def test_what_needs_one_label_refuses_a_rubric(policy):
    with pytest.raises(InputError, match="--question"):
        job(policy)
