"""Seeded votes, written as each platform writes them, come back the same."""

import csv
import io
import json

import numpy as np
import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from tests.support import triples

CLASSES = ["mûr", 'a "b", c', "07"]


def made_up(seed):
    rng = np.random.default_rng(seed)
    return [
        (str(task), str(worker), CLASSES[(task + (rng.random() < 0.3)) % 3])
        for task in range(1, 9)
        for worker in rng.permutation(5)[:3]
    ]


def grouped(votes, by=0):
    return [
        (key, [v for v in votes if v[by] == key]) for key in dict.fromkeys(v[by] for v in votes)
    ]


def lines(records):
    return "\n".join(map(json.dumps, records))


def as_csv(records):
    writer = csv.DictWriter(text := io.StringIO(), sorted(records[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def studio(votes, value=lambda label: {"choices": [label]}, region=lambda worker: "r", **marks):
    def annotation(worker, label):
        result = {"id": region(worker), "from_name": "q", "value": value(label)}
        return {"completed_by": int(worker), "result": [result], **marks}

    return [
        {"id": int(task), "data": {"n": task}, "annotations": [annotation(*v[1:]) for v in given]}
        for task, given in grouped(votes)
    ]


def studio_min(votes, cell=lambda label: label):
    return [
        {"id": int(task), "annotator": int(worker), "annotation_id": n, "lead_time": 1.5}
        | {"label": f"shelf {int(task) % 2}", "question": "Which?", "n": task, "kind": cell(label)}
        for n, (task, worker, label) in enumerate(votes)
    ]


def prodigy(votes, who="_annotator_id", shuffled=False):
    return lines(
        {"_input_hash": int(task), "_task_hash": 100 + n if shuffled else int(task), who: worker}
        | {"options": [{"id": name} for name in np.roll(CLASSES, n * shuffled).tolist()]}
        | {"accept": [label], "answer": "accept"}
        for n, (task, worker, label) in enumerate(votes)
    )


def responses(given, form):
    return [
        {"workerId": worker, "annotationData": {"content": json.dumps(form(label))}}
        for _, worker, label in given
    ]


def consolidation(votes, form=lambda label: {"crowd-classifier": {"label": label}}):
    return [{"datasetObjectId": t, "annotations": responses(v, form)} for t, v in grouped(votes)]


def custom_manifest(votes):
    return lines(
        {"source": task, "job": {"all": responses(given, lambda label: {"kind": label})}}
        for task, given in grouped(votes)
    )


def worker_responses(votes):
    return lines(
        {"answers": [{"workerId": w, "answerContent": {"c": {"label": x}}} for _, w, x in given]}
        for _, given in grouped(votes)
    )


def toloka(votes, **more):
    return [
        {"id": f"page{worker}", "user_id": worker, "status": "ACCEPTED"}
        | {"tasks": [{"id": task, "input_values": {"n": task}} for task, _, _ in given]}
        | {"solutions": [{"output_values": {"kind": x, **more}} for _, _, x in given]}
        for worker, given in grouped(votes, by=1)
    ]


def valued(votes, value):
    return [{"task": task, "worker": worker, "label": value(x)} for task, worker, x in votes]


LAYOUTS = {
    "studio": studio,
    "studio imported": lambda v: studio(v, ground_truth=True),
    "studio min": studio_min,
    "studio csv": lambda v: as_csv(studio_min(v)),
    "studio csv objects": lambda v: as_csv(studio_min(v, lambda x: json.dumps({"choices": [x]}))),
    "prodigy": prodigy,
    "prodigy sessions": lambda v: prodigy(v, "_session_id"),
    "prodigy shuffled": lambda v: prodigy(v, shuffled=True),
    "consolidation": consolidation,
    "multi-select": lambda v: consolidation(v, lambda x: {"c": {"labels": [x]}, "comment": "hm"}),
    "radio": lambda v: consolidation(v, lambda x: {"c": {name: name == x for name in CLASSES}}),
    "custom manifest": custom_manifest,
    "worker responses": worker_responses,
    "toloka": lambda v: toloka(v, comment="hm"),
    "toloka pages": lambda v: lines({"items": [page], "has_more": False} for page in toloka(v)),
    "lists": lambda v: valued(v, lambda x: [x]),
    "objects": lambda v: valued(v, lambda x: {"label": x, "sure": 0.5}),
    "objects in csv": lambda v: as_csv(valued(v, lambda x: json.dumps({"kind": x}))),
}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_votes_come_back(saved, layout, seed):
    votes = read_votes(saved(LAYOUTS[layout](made_up(seed))))
    assert (triples(votes), votes.gold) == (sorted(made_up(seed)), {})


VOTES = made_up(0)


def boxed(label):
    return {"x": 1, "y": 2, "choices": [label]}


def faceted(label):
    return {"taxonomy": [["Kind", label], ["Size", "big"]]}


def test_ready_drawn_regions_are_tasks(saved):
    expected = sorted((f"{task}#r", worker, label) for task, worker, label in VOTES)
    assert triples(read_votes(saved(studio(VOTES, boxed)))) == expected


@pytest.mark.parametrize(
    ("export", "name"),
    [(studio(VOTES, faceted), "q"), (studio_min(VOTES, lambda x: [faceted(x)]), "kind")],
)
def test_a_facet_can_be_chosen(saved, export, name):
    both = read_votes(saved(export)).rubric
    assert [spec.name for spec in both] == [f"{name} > Kind", f"{name} > Size"]
    votes = read_votes(saved(export), ReadOptions(question=f"{name} > Kind"))
    assert triples(votes) == sorted((task, worker, f"Kind > {x}") for task, worker, x in VOTES)


def test_prodigy_binary_answers_are_votes_on_each_suggestion(saved):
    given = [(1, "a", "accept"), (1, "b", "reject"), (2, "a", "reject"), (2, "b", "ignore")]
    export = lines(
        {"_input_hash": 9, "_task_hash": task, "label": f"L{task}", "_session_id": who, "answer": x}
        for task, who, x in given
    )
    votes = read_votes(saved(export))
    assert triples(votes) == [(str(task), who, x) for task, who, x in given[:3]]
    assert votes.dropped == {"skipped": 1}


MANIFEST = lines(
    {"source-ref": name, "job": 0}
    | {"job-metadata": {"class-name": label, "type": "groundtruth/image-classification"}}
    for name, label in (("a.jpg", "cat"), ("b.jpg", "dog"))
)


def test_a_manifest_gives_truth_and_tasks(saved):
    assert read_column(saved(MANIFEST), "truth")[0] == {"a.jpg": "cat", "b.jpg": "dog"}
    assert read_tasks(saved(MANIFEST)) == ["a.jpg", "b.jpg"]


def test_tolokas_further_pages_and_fields(saved):
    with pytest.raises(InputError, match="'has_more' is true"):
        read_votes(saved({"items": toloka(VOTES), "has_more": True}))
    path = saved({"items": toloka(VOTES, sure=True), "has_more": False})
    votes = read_votes(path, ReadOptions(question="kind"))
    assert triples(votes) == sorted(VOTES)


def test_several_labels_are_dropped_but_a_range_is_a_class(saved):
    given = [("1", "a", [0, 5]), ("1", "b", ["x", "y"]), ("1", "c", [])]
    votes = read_votes(saved(valued(given, lambda x: x)))
    assert (votes.classes, votes.dropped) == (["[0, 5]"], {"multi_label": 1, "no_label": 1})


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (studio(VOTES, boxed, region=str), "drew their own regions"),
        (studio_min([(t, w, CLASSES[int(t) % 3]) for t, w, _ in VOTES]), "'label'.*'kind'"),
        ([row | {"box": [{"x": 1}]} for row in studio_min(VOTES, lambda x: [x, x])], "regions"),
        ('{"_task_hash": 1, "_view_id": "ner_manual", "answer": "accept"}', "spans, boxes"),
        (consolidation(VOTES, lambda x: {"b": {"boxes": [{"left": 1}]}}), "no SageMaker answers"),
        ([studio_min(VOTES)[0] | {"label": "x"}, *studio_min(VOTES)[1:]], "'label', 'kind'"),
        (MANIFEST, "SageMaker output manifest"),
        ([toloka(VOTES)[0] | {"solutions": [{}]}], "do not pair up"),
    ],
    ids=range(8),
)
def test_doubt_is_refused(saved, export, message):
    with pytest.raises(InputError, match=message):
        read_votes(saved(export))
