"""A rubric's job starts from a model's answers and no votes."""

import adaptive


def test_each_question_may_have_its_own_scale():
    model = {
        "task": [n for n in range(40) for _ in range(2)],
        "question": ["tone", "spam"] * 40,
        "label": ["warm", "no", "cold", "yes"] * 20,
    }
    found = adaptive.estimate(model=model, scale={"tone": ["cold", "fair", "warm"]}, draw=10)
    assert len(found.drawn) == 10


def test_without_a_model_the_scales_name_the_questions():
    scale = {"tone": ["cold", "warm"], "depth": [1, 2, 3]}
    found = adaptive.estimate(tasks={"task": range(40)}, scale=scale, draw=10)
    assert {sample.question for sample in found.samples} == {"tone", "depth"}
