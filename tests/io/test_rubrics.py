"""One rubric and one set of tags give the same answers in every form that they can be saved in."""

import csv
import json
import random

import numpy as np
import pandas as pd
import pytest

from adaptive import ReadOptions
from adaptive.data.errors import InputError
from adaptive.io.loader import load
from adaptive.io.votes.in_memory import Columns, frame_columns

RANDOM = random.Random(0)
PAIRS = [(f"t{n}", f"rater{who}") for n in range(12) for who in (1, 2, 3)]
RATED = {pair: {q: RANDOM.randint(1, 5) for q in ("clarity", "tone")} for pair in PAIRS}
TAGS = ("rude", "spam", "vague")
TICKED = {pair: [tag for tag in TAGS if RANDOM.random() < 0.4] for pair in PAIRS}
RATINGS = {(*pair, q): str(x) for pair, own in RATED.items() for q, x in own.items()}
YES_OR_NO = {(*p, t): "yes" if t in own else "no" for p, own in TICKED.items() for t in TAGS}
TASKS = sorted({task for task, _ in PAIRS})
LONG = [{"task": t, "question": q, "worker": w, "label": x} for (t, w, q), x in RATINGS.items()]


@pytest.fixture
def read(tmp_path):
    def save(name, rows):
        with (path := tmp_path / f"{name}.csv").open("w", newline="") as file:
            if isinstance(rows, str):
                file.write(rows)
            else:
                writer = csv.DictWriter(file, [*rows[0]])
                writer.writeheader()
                writer.writerows(rows)
        return path

    def loaded(votes, beside=None, **flags):
        others = {name: save(name, rows) for name, rows in (beside or {}).items()}
        return load(save("votes", votes), ReadOptions(**flags), **others)

    return loaded


def answers(data):
    table = data.table
    return {
        (table.tasks[task], table.sources[who], question.name): question.classes[label]
        for question in table.questions
        for task, who, label in question.votes.values.tolist()
    }


def rows(ids, cells, **fixed):
    return [dict(zip(ids, pair, strict=True)) | fixed | cells(pair) for pair in PAIRS]


def plain(cells):
    return rows(("task", "worker"), cells)


def remark(pair):
    return f"as I saw it on {pair[0]} and as {pair[1]}"


def studio(values):
    def annotation(pair):
        result = [{"from_name": name, "value": value} for name, value in values(pair).items()]
        return {"completed_by": pair[1], "result": result}

    return json.dumps(
        [{"id": t, "annotations": [annotation(p) for p in PAIRS if p[0] == t]} for t in TASKS]
    )


def exports(form, joined):
    """Each platform's file, from a form whose values are labels or lists of them."""

    def cells(prefix, join):
        return lambda pair: {
            prefix + name: join(x) if isinstance(x, list) else x for name, x in form(pair).items()
        }

    def control(x):
        return {"choices": x} if isinstance(x, list) else {"rating": x}

    def classification(pair):
        return {"annotations": json.dumps([{"task": q, "value": x} for q, x in form(pair).items()])}

    def responses(task):
        own = (pair for pair in PAIRS if pair[0] == task)
        return [{"workerId": pair[1], "answerContent": form(pair)} for pair in own]

    def flat(pair):
        own = cells("", lambda x: json.dumps({"choices": x}) if x[1:] else "".join(x))(pair)
        return {"annotation_id": PAIRS.index(pair) + 1, **own}

    return {
        "columns": plain(cells("", joined)),
        "studio": studio(lambda p: {q: control(x) for q, x in form(p).items() if x != []}),
        "flat": rows(("id", "annotator"), flat, lead_time=2),
        "toloka": rows(
            ("ASSIGNMENT:task_id", "ASSIGNMENT:worker_id"), cells("OUTPUT:", json.dumps)
        ),
        "mturk": rows(("HITId", "WorkerId"), cells("Answer.", "|".join)),
        "appen": rows(("_unit_id", "_worker_id"), cells("", "\n".join)),
        "zooniverse": rows(("subject_ids", "user_name"), classification),
        "sagemaker": json.dumps([{"datasetObjectId": t, "answers": responses(t)} for t in TASKS]),
    }


WHOLE = exports(lambda pair: RATED[pair] | {"faults": TICKED[pair]}, "; ".join)


@pytest.mark.parametrize("layout", WHOLE)
def test_a_rubric_with_tags_in_each_layout(read, layout):
    data = read(WHOLE[layout], ordered=True)
    assert answers(data) == RATINGS | YES_OR_NO
    assert len(data.table.purchases) == len(PAIRS)
    assert [(s.values, s.tag_of) for s in data.table.rubric] == (
        [((1, 2, 3, 4, 5), None)] * 2 + [(None, "faults")] * 3
    )
    assert answers(read(WHOLE[layout], question=["tone", "clarity"])) == RATINGS


@pytest.mark.parametrize(
    "votes",
    [
        LONG,
        plain(lambda pair: {"text": f"about {pair[0]}", **RATED[pair], "why": remark(pair)}),
        [
            {"task": t} | {f"{w}_{q}": x for (task, w, q), x in RATINGS.items() if task == t}
            for t in TASKS
        ],
        [
            {"task": t, "criterion": q} | {w: RATINGS[t, w, q] for _, w in PAIRS[:3]}
            for t in TASKS
            for q in ("tone", "clarity")
        ],
    ],
    ids=["long", "columns", "raters by questions", "wide"],
)
def test_plain_tables_of_questions(read, votes):
    data = read(votes)
    assert answers(data) == RATINGS
    assert ("why" in votes[0]) == any("'why' as free text" in note for note in data.warnings)
    assert read(votes, question="tone").table.rubric[0].name == ""
    assert {q for *_, q in answers(read(votes, question="tone", ordered=True))} == {"tone"}


@pytest.mark.parametrize(
    "cells",
    [
        lambda own: {"label": json.dumps(own)},
        lambda own: {"label": str(own)},
        lambda own: {"label": ", ".join(own) or "[]"},
        lambda own: {tag: "x" * (tag in own) for tag in TAGS},
        lambda own: {f"is_{tag}": tag in own for tag in TAGS},
    ],
)
def test_plain_tables_of_tags(read, cells):
    assert answers(read(plain(lambda pair: cells(TICKED[pair])))) == YES_OR_NO


def test_frames_and_arrays():
    names = {role: role for role in ("task", "worker", "label")}
    for frame in (pd.DataFrame(LONG), pd.DataFrame(plain(RATED.get))):
        assert answers(load(frame_columns(frame, names))) == RATINGS
    ids = [*zip(*PAIRS, strict=True)]
    assert answers(load(Columns(*ids, [*TICKED.values()]))) == YES_OR_NO
    matrix = np.array([[*own.values()] for own in RATED.values()])
    data = load(Columns(*ids, matrix), ReadOptions(ordered=True))
    assert (data.table.purchases[:, 2:] + 1 == matrix).all()
    assert data.class_ids_by_question == [[1, 2, 3, 4, 5]] * 2


def test_stray_lists_are_slips_unless_tags_are_declared(read):
    votes = plain(lambda p: {"label": '["a", "b"]' if p in PAIRS[:2] else RANDOM.choice("ab")})
    assert (read(votes).table.classes, read(votes).file.dropped) == (["a", "b"], {"multi_label": 2})
    assert [spec.name for spec in read(votes, tags=True).table.rubric] == ["a", "b"]


def test_a_question_column_of_the_tasks_own_text_is_no_rubric(read):
    votes = plain(lambda p: {"question": f"Is it {len(p[0])}?", "label": RATED[p]["tone"]})
    assert [spec.name for spec in read(votes).table.rubric] == [""]


def test_a_skipped_question_costs_no_vote(read):
    file = read(
        "task,question,worker,label\n1,a,u,x\n1,b,u,\n2,a,u,y\n2,b,u,x\n1,a,v,\n1,b,v,\n"
    ).file
    assert file.label.tolist() == [[0, -1], [1, 0]]
    assert (file.paid_in_vain, {*file.blank}) == (1, {("1", "v")})


@pytest.mark.parametrize(
    "model",
    [
        "task,question,label\nt0,tone,3.25\nt0,Clarity,4\nt0,faults,[]\n",
        "task,clarity,tone,faults\nt0,4,3.25,[]\n",
        "task;clarity;tone;p_rude;p_spam;p_vague\nt0;4;3,25;0,2;0,2;0,2\n",
    ],
)
def test_a_model_in_each_form(read, model):
    table = read(WHOLE["columns"], {"model": model}, ordered=True).table
    rows = np.hstack([question.probabilities_of("model")[0] for question in table.questions])
    assert rows == pytest.approx([0, 0, 0, 1, 0, 0, 0, 0.75, 0.25, 0, *[0.8, 0.2] * 3])


def test_known_labels_and_truth(read):
    beside = {"known": "task,tone,faults\nt1,2,spam|rude\n", "truth": "task,tone\nt0,3.4\n"}
    data = read(WHOLE["columns"], beside, ordered=True)
    assert [question.known.values[1] for question in data.table.questions] == [-1, 1, 1, 1, 0]
    assert (data.truth[0].tolist(), data.true_scores[0, 1]) == ([-1, 2, -1, -1, -1], 3.4)


def test_a_model_names_the_questions_of_a_job_with_no_votes(read):
    model = "task,question,label\n1,a,1\n1,b,2.5\n2,a,3\n2,b,1\n"
    table = read("task,question,worker,label\n", {"model": model}, ordered=True).table
    assert [(s.name, s.values) for s in table.rubric] == [("a", (1, 2, 3)), ("b", (1, 2, 3))]


def test_a_scale_of_words_keeps_its_order(read):
    data = read("task,worker,label\n1,a,Good\n1,b,poor\n", scale=["poor", "fair", "good"])
    assert data.table.rubric[0].values == (1, 2, 3)
    assert data.table.purchases[:, 2].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("beside", "flags", "message"),
    [
        ({}, {"scale": [1, 2, 4, 5]}, "question 'clarity': the rating '3' is not on the scale"),
        ({}, {"scale": {"tome": [1, 2]}}, "names the question 'tome'"),
        ({}, {"question": "tome"}, "no question 'tome'"),
        ({"model": [{"task": t, "tone": 7} for t in TASKS]}, {"ordered": True}, "'7' is not on"),
        ({"known": "task,tone\nt0,6\n"}, {"scale": range(1, 6)}, "'6' is not on"),
        ({"model": "task,question,label\nt0,tone,1\nt0,wit,2\n"}, {}, "the question 'wit'"),
        ({"model": "task,tone,wit\nt0,1,2\n"}, {}, "the question 'wit'"),
        ({"model": "task,label\nt0,1\n"}, {}, "answers none of the questions"),
    ],
)
def test_mismatches_are_named(read, beside, flags, message):
    with pytest.raises(InputError, match=message):
        read(LONG, beside, **flags)


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("cat,dog,land\n1,u,1,0,DE\n1,v,0,1,FR\n2,u,0,1,DE\n2,v,1,0,FR", [("cat", "dog")]),
        ("a,b\n1,u,x,1\n1,v,y,2\n2,u,y,3\n2,v,x,1", [("x", "y"), ("1", "2", "3")]),
        ("question,label\n1,u,a,no\n1,u,b,no\n2,u,a,yes\n2,u,b,no", [("no", "yes")] * 2),
        ("label\n1,u,[]\n1,v,[]\n2,u,a\n2,v,[]\n3,u,b\n3,v,a|b", [("no", "yes")] * 2),
    ],
)
def test_what_resembles_tick_boxes(read, text, classes):
    assert [spec.classes for spec in read(f"task,worker,{text}").table.rubric] == classes
