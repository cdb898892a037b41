"""Plain tables of other shapes: each is read exactly, or refused with flags that then read it."""

import json
import re
import shlex
from collections import Counter

import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes

VOTES = {"t1": "xxy", "t2": "yyy", "t3": "xyy", "t4": "xxx", "t5": "yxy", "t6": "yyx"}
PEOPLE = ["ann", "bo", "cy"]
CAST = [(t, w, v) for t, own in VOTES.items() for w, v in zip(PEOPLE, own, strict=True)]
COUNTS = [(task, own.count("x"), own.count("y")) for task, own in VOTES.items()]
BY_WORKER = {who: {t: v for t, w, v in CAST if w == who} for who in PEOPLE}


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def cast(votes):
    triples = zip(votes.task, votes.worker, votes.label, strict=True)
    return sorted((votes.tasks[t], votes.workers[w], votes.classes[v]) for t, w, v in triples)


def advised(path):
    """The options of each way that the refusal offers."""
    with pytest.raises(InputError) as refusal:
        read_votes(path)
    ways = re.findall(r"add ((?:--[\w-]+ (?:'[^']*'|[\w-]+) ?)+)", str(refusal.value))
    words = [shlex.split(way) for way in ways]
    names = ([flag[2:].replace("-", "_") for flag in own[::2]] for own in words)
    return [dict(zip(n, own[1::2], strict=True)) for n, own in zip(names, words, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        table("review_id,rater_email,label", CAST),
        table("TweetID,Coder Name,rating", CAST),
        table("sample,labeled_by,human_label", CAST),
        table("file_name,evaluator,label", CAST),
        table("annotation_id,post_id,user_name,label", [(n, *v) for n, v in enumerate(CAST)]),
        table("Annotator," + ",".join(VOTES), [(w, *own.values()) for w, own in BY_WORKER.items()]),
        json.dumps({w: [{"id": t, "label": v} for t, v in BY_WORKER[w].items()] for w in PEOPLE}),
    ],
)
def test_named_votes(saved, text):
    assert cast(read_votes(saved(text))) == CAST


@pytest.mark.parametrize(
    "text",
    [
        table("task,label", [(t, v) for t, _, v in CAST]),
        table("id,label1,label2,label3", [(t, *own) for t, own in VOTES.items()]),
        table("id,votes", [(t, ";".join(own)) for t, own in VOTES.items()]),
        json.dumps([{"id": t, "annotator_labels": [*own]} for t, own in VOTES.items()]),
        table("item,x,y,total", [(*row, 3) for row in COUNTS]),
        table("item,x_votes,y_votes,words", [(*row, n) for n, row in enumerate(COUNTS)]),
        table("task,label,count", [(t, c, own.count(c)) for t, own in VOTES.items() for c in "xy"]),
        json.dumps([{"id": t, "tally": Counter(own)} for t, own in VOTES.items()]),
    ],
)
def test_each_unsigned_vote_is_its_own_worker(saved, text):
    votes = read_votes(saved(text))
    assert sorted((t, v) for t, _, v in cast(votes)) == sorted((t, v) for t, _, v in CAST)
    assert len(votes.workers) == len(CAST)


def test_unsigned_votes_keep_their_questions_apart(saved):
    rows = [(t, question, v) for t, _, v in CAST for question in ("tone", "fit")]
    votes = read_votes(saved(table("task,question,label", rows)))
    assert [len(votes.of(at).task) for at in range(2)] == [len(CAST)] * 2


def test_json_with_plain_names_may_be_by_task_or_by_worker(saved):
    path = saved(BY_WORKER)
    ways = [way for way in advised(path) if "missing" not in way]
    readings = [cast(read_votes(path, ReadOptions(**way))) for way in ways]
    assert readings == [sorted((w, t, v) for t, w, v in CAST), CAST]


@pytest.mark.parametrize(
    "rows",
    [
        [(1, 2, 3), (2, 1, 3), (3, 2, 1), (1, 3, 2), (2, 3, 1)],  # ranks, which have one sum too
        [(1, 2, 2), (0, 1, 1), (3, 2, 2), (1, 1, 1), (2, 0, 1)],
    ],
)
def test_small_numbers_may_be_ratings_or_counts(saved, rows):
    path = saved(table("item,a,b,c", [(f"t{n}", *row) for n, row in enumerate(rows)]))
    sizes = [len(read_votes(path, ReadOptions(**way)).task) for way in advised(path)]
    assert sizes == [15, sum(map(sum, rows))]


@pytest.mark.parametrize(
    "fields",
    [{"labels": ["rude", "spam"]}, {"labels": [0, 1, 0]}, {"words": [*"abc"], "labels": [*"OOB"]}],
)
def test_a_list_of_labels_may_be_tags_or_be_of_words(saved, fields):
    path = saved([{"id": n, **fields} for n in range(4)])
    assert advised(path) == [{"layout": "anonymous"}]


def test_a_column_that_may_name_workers_is_not_passed_over(saved):
    with pytest.raises(InputError, match="no worker column"):
        read_votes(saved(table("task,who,label", CAST)))


def test_a_fact_about_the_worker_is_no_task(saved):
    path = saved("coder,years,u1,u2\nann,1,1,2\nbo,2,1,2\n")
    tasks = [read_votes(path, ReadOptions(**way)).tasks for way in advised(path)]
    assert tasks == [["u1", "u2"], ["u1", "u2", "years"]]


def test_minus_one(saved):
    rows = [(1, -1, 0), (2, 1, -1), (3, -1, -1), (4, -1, 1)]
    assert read_votes(saved(table("id,lf_short,lf_link", rows))).classes == ["0", "1"]
    assert advised(saved(table("id,rater1,rater2", rows))) == [{"missing": "-1"}]
    sentiment = [(1, -1, 0), (2, 1, 1), (3, -1, -1), (4, 0, 1)]
    assert read_votes(saved(table("id,rater1,rater2", sentiment))).classes == ["0", "1", "-1"]


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("system", [(t, f"{w}{s}", v, s) for t, w, v in CAST for s in "pq"]),
        ("side", [(t, w, v, s) for t, w, v in CAST for s in "pq"]),
    ],
)
def test_one_id_over_different_things_is_refused(saved, column, rows):
    path = saved(table(f"task,worker,label,{column}", rows))
    assert advised(path) == [{"task_column": f"task,{column}"}, {"task_column": "task"}]
    assert len(read_votes(path, ReadOptions(task_column=f"task,{column}")).tasks) == 12


def test_a_workers_team_splits_no_task(saved):
    rows = [(t, w, v, w == "bo") for t, w, v in CAST]
    assert cast(read_votes(saved(table("task,worker,label,team", rows)))) == CAST


@pytest.mark.parametrize(("latest", "label"), [(False, "x"), (True, "y")])
@pytest.mark.parametrize(
    "text",
    [
        "task,worker,label\nt,ann,x\nt,ann,z\nt,ann,y\n",
        "task,worker,label,time\nt,ann,y,2026-01-03 9:00\nt,ann,x,2026-01-01 9:00\n",
        "task,worker,label,date\nt,ann,x,2026-01-01\nt,ann,y,2026-01-03\nt,ann,z,2026-01-02\n",
    ],
)
def test_the_first_or_the_latest_vote_stands(saved, text, latest, label):
    assert cast(read_votes(saved(text), ReadOptions(latest=latest))) == [("t", "ann", label)]


def test_the_latest_vote_is_not_guessed_from_unclear_dates(saved):
    path = saved("task,worker,label,date\nt,ann,y,3/4/2026\nt,ann,x,4/3/2026\n")
    with pytest.raises(InputError, match="--latest needs the times in 'date'"):
        read_votes(path, ReadOptions(latest=True))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("coder,u1,u2\nann,1,2\nbo,2,1\nTotal,3,3\n", "row 4: 'Total' looks like no worker"),
        ("coder,u1,u2\nann,x,y\nbo,y,x\nMajority,x,x\n", "row 4: 'Majority' looks like no"),
        ("id,x_votes,y_votes,z_votes\n1,1,2,0\n2,0,1,two\n3,1,1,1\n", "row 3: 'two' is no count"),
        ("id,x_votes,y_votes\n1,99999999999,2\n", "votes with no worker's id"),
        ("id,lf_a,lf_b\n1,(1),0\n2,1,(1)\n", "may mean no answer"),
    ],
)
def test_a_stray_row_or_cell_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(saved(text))


def test_a_models_refusal_is_no_vote(saved):
    rows = [*CAST, ("t1", "gpt", "\"I'm sorry, but I can't help with that.\"")]
    votes = read_votes(saved(table("task,worker,label", rows)))
    assert (cast(votes), votes.dropped) == (CAST, {"missing_marker": 1})


def test_a_column_headed_tags(saved):
    rows = [(t, w, "rude; spam" if v == "x" else ("rude", "spam")[w == "bo"]) for t, w, v in CAST]
    votes = read_votes(saved(table("task,worker,tags", rows)))
    assert [spec.name for spec in votes.rubric] == ["rude", "spam"]
