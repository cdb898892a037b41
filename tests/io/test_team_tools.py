"""Argilla, doccano and Labelbox, and the corners of other tools' formats."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes
from tests.support import triples

SAMPLES = Path(__file__).parent / "exports"


def answers(votes):
    return {spec.name: triples(votes.of(at)) for at, spec in enumerate(votes.rubric)}


def flat(task):
    given = {
        "stars": [task + 1, 5, 1],
        "faults": [["rude", "spam"], [], ["spam"]],
        "order": [[{"value": "a", "rank": 1}]] * 3,
    }
    record = {"id": f"t{task}", "text": f"Text {task}", "stars.suggestion": 2}
    for name, values in given.items():
        record[f"{name}.responses"] = values
        record[f"{name}.responses.users"] = ["ann", "bo", "cy"]
        record[f"{name}.responses.status"] = [
            "submitted",
            "submitted",
            ("draft", "discarded")[task],
        ]
    return record


@pytest.mark.parametrize("form", ["json", "parquet", "csv"])
def test_argilla_ratings_and_tags_without_drafts(tmp_path, form):
    frame, path = pd.DataFrame([flat(0), flat(1), {"id": "t2"}]), tmp_path / "records"
    getattr(frame, f"to_{form}")(path, **({"orient": "records"} if form == "json" else {}))
    votes = read_votes(path)
    ticks = [(t, who, x) for t in ("t0", "t1") for who, x in (("ann", "yes"), ("bo", "no"))]
    assert answers(votes) == {
        "stars": [("t0", "ann", "1"), ("t0", "bo", "5"), ("t1", "ann", "2"), ("t1", "bo", "5")],
        "rude": ticks,
        "spam": ticks,
    }
    assert (votes.unvoted, votes.dropped) == (["t2"], {"draft": 2, "skipped": 2})


def test_argillas_nested_form_says_that_it_marks_no_drafts():
    votes = read_votes(SAMPLES / "teams/argilla_records.json", ReadOptions(task_column="prompt"))
    assert votes.tasks[0] == "Describe item 0."
    assert any("drafts" in warning for warning in votes.warnings)


def test_argillas_lists_must_pair_up(saved):
    with pytest.raises(InputError, match="does not pair up"):
        read_votes(saved([flat(0) | {"stars.responses": [1]}]))


def test_doccanos_csv_joins_tags_and_leaves_undone_examples_empty(tmp_path):
    for who, last in (("ann", "rude#spam"), ("bo", "")):
        rows = f"id,text,label,Comments\n1,One,rude#spam,\n2,Two,rude,ok\n3,Three,{last},\n"
        (tmp_path / f"{who}.csv").write_text(rows)
    assert answers(read_votes(tmp_path))["spam"] == [
        *(("1", "ann", "yes"), ("1", "bo", "yes"), ("2", "ann", "no"), ("2", "bo", "no")),
        ("3", "ann", "yes"),
    ]


def test_doccanos_spans_are_no_votes(saved):
    with pytest.raises(InputError, match="spans"):
        read_votes(saved([{"id": 1, "text": "Ann", "label": [[0, 3, "PER"]], "Comments": []}]))


def labelled(who, state, *reviews, **work):
    how = {"name": "how", "radio_answer": {"name": "very"}}
    return {
        "id": who,
        "label_details": {
            "created_by": who,
            "reviews": [{"reviewed_at": str(n), "review_action": x} for n, x in enumerate(reviews)],
        },
        "performance_details": work,
        "annotations": {
            "classifications": [
                {"name": "state", "radio_answer": {"name": state, "classifications": [how]}},
                {"name": "marks", "checklist_answers": [{"name": "cut"}, {"name": "spot"}]},
                {"name": "why", "text_answer": {"content": "Soft"}},
            ]
        },
    }


def test_labelbox_reviews_skips_benchmarks_and_nested_questions(saved):
    labels = [
        labelled("ann", "ripe", "Reject", "Approve"),
        labelled("bo", "ripe"),
        labelled("cy", "green", "Approve", "Reject"),
        labelled("di", "green", skipped=True),
        labelled("boss", "ripe", benchmark_reference_label="boss"),
    ]
    row = {"data_row": {"id": "c1", "global_key": "plum"}, "projects": {"p": {"labels": labels}}}
    votes = read_votes(saved([row]))
    assert [*answers(votes)] == ["state", "state > ripe > how", "cut", "spot"]
    assert answers(votes)["state"] == [("plum", "ann", "ripe"), ("plum", "bo", "ripe")]
    assert votes.gold == {"plum": "ripe"}


def test_prodigys_reviewer_gives_gold():
    votes = read_votes(SAMPLES / "teams/prodigy_review.jsonl")
    assert (votes.workers, votes.gold["101"]) == (["d-ann", "d-bo", "d-cy"], "cat")


QUALTRICS = (SAMPLES / "more/qualtrics_responses.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("status", "dropped"),
    [("EX Spam", "spam"), ("40", "spam"), ("17", "preview"), ("EX", None), ("48", None)],
)
def test_qualtrics_types_of_response(saved, status, dropped):
    votes = read_votes(saved(QUALTRICS.replace("IP Address,192.0.2.1,", f"{status},192.0.2.1,")))
    assert votes.dropped == ({dropped: 6} if dropped else {})


@pytest.mark.parametrize("day", ["2024-05-14", "5/14/2024"])
def test_qualtrics_times_are_in_the_headers_zone(saved, day):
    votes = read_votes(
        saved(QUALTRICS.replace('"Z"', '"America/Denver"').replace("2024-05-14", day))
    )
    assert votes.finished_at[0] == datetime(2024, 5, 14, 19, 1, 10, tzinfo=UTC).timestamp()


def test_a_sagemaker_answer_that_is_left_in_s3(saved):
    response = {"workerId": "w", "annotationData": {"s3Uri": "s3://bucket/0.json"}}
    with pytest.raises(InputError, match=r"s3://bucket/0\.json.*worker-response folder"):
        read_votes(saved([{"datasetObjectId": "0", "annotations": [response]}]))


def test_sagemakers_folder_of_worker_responses(tmp_path):
    for task, label in enumerate(["cat", "dog"]):
        (own := tmp_path / "iteration-1" / str(task)).mkdir(parents=True)
        given = [{"workerId": w, "answerContent": {"kind": {"label": label}}} for w in "ab"]
        (own / "2024-05-14_13-00-00.json").write_text(json.dumps({"answers": given}))
    expected = [("0", "a", "cat"), ("0", "b", "cat"), ("1", "a", "dog"), ("1", "b", "dog")]
    assert triples(read_votes(tmp_path)) == expected
