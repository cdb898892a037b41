"""Layouts with several votes in a row, or one vote in several columns, read back exactly."""

import csv
import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)
FLAGS = st.sampled_from([("true", "false"), ("TRUE", "FALSE"), ("True", ""), ("1", "0")])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("melted") / "votes.csv"

    def read(rows, **options):
        with path.open("w", encoding="utf-8", newline="") as file:
            if isinstance(rows, str):
                file.write(rows)
            else:
                csv.writer(file).writerows(rows)
        return read_votes(path, ReadOptions(**options))

    return read


@st.composite
def jobs(draw):
    """Tasks, workers, classes, and the label of each pair that voted."""
    tasks = [f"t{n}" for n in range(draw(st.integers(3, 11)))]
    workers = [f"R_{n}" for n in range(draw(st.integers(2, 4)))]
    classes = draw(st.sampled_from([["cat", "dog"], ["très bon", "so so", "bad"], ["1", "2", "3"]]))
    label = st.sampled_from(classes)
    votes = {(task, worker): draw(label) for task in tasks for worker in workers[:2]}
    others = [(task, worker) for task in tasks for worker in workers[2:]]
    votes |= {pair: draw(label) for pair in others if draw(st.booleans())}
    return tasks, workers, classes, votes


def cast(votes):
    triples = zip(votes.task, votes.worker, votes.label, strict=True)
    assert votes.records == len(votes.task) + sum(votes.dropped.values())
    return {(votes.tasks[t], votes.workers[w]): votes.classes[given] for t, w, given in triples}


def batch(inputs, answers, rows, as_form=False):
    """Each row has its HIT, worker, inputs and answers. An answer may be a field of buttons."""
    names = ["taskAnswers"] if as_form else answers
    yield [
        *("HITId", "WorkerId", "AssignmentId", "Reward", "WorkTimeInSeconds"),
        *(f"Input.{name}" for name in inputs),
        *(f"Answer.{name}" for name in names),
    ]
    for hit, worker, shown, cells in rows:
        form = [json.dumps([dict(zip(answers, cells, strict=True))])]
        yield [hit, worker, f"{hit}{worker}", "$0.60", "60", *shown, *(form if as_form else cells)]


@seeded
@given(jobs(), st.integers(2, 4), st.data())
def test_several_items_in_a_hit(read, job, size, data):
    tasks, workers, _, votes = job
    item = data.draw(st.sampled_from(["image{}", "text_{}", "clip_{:02}_url"]))
    answer = data.draw(st.sampled_from(["label{}", "q_{}", "kind{}.label", "{}"]))
    inputs, answers = (
        [name.format(first + n) for n in range(size)]
        for name, first in ((item, data.draw(st.integers(0, 1))), (answer, 1))
    )
    pages = [[*tasks[at:], *[""] * size][:size] for at in range(0, len(tasks), size)]
    rows = [
        (f"h{n}", worker, page, [votes.get((task, worker), "") for task in page])
        for n, page in enumerate(pages)
        for worker in workers
    ]
    export = list(batch(inputs, answers, rows, as_form=data.draw(st.booleans())))
    try:
        found = read(export)
    except InputError as error:  # `q_1` and `q_2` may be two questions
        found = read(export, question=re.findall(r"If so, add --question '(.*?)'", str(error))[0])
    assert cast(found) == votes
    assert found.records == len(tasks) * len(workers)


@seeded
@given(jobs(), FLAGS, st.sampled_from(["{}.on", "kind.{}", "{0}.{0}"]), st.booleans())
def test_radio_buttons(read, job, flags, name, as_form):
    _, _, classes, votes = job
    answers = classes if as_form else [name.format(label) for label in classes]

    def cell(is_on):
        return {"on": is_on} if as_form else flags[not is_on]

    rows = [(t, w, [t], [cell(c == label) for c in classes]) for (t, w), label in votes.items()]
    if flags[1] or len({*votes.values()}) > 1:
        assert cast(read(batch(["url"], answers, rows, as_form))) == votes


@seeded
@given(jobs(), FLAGS, st.sampled_from(["", "label_", "is_"]))
def test_a_column_for_each_class(read, job, flags, prefix):
    _, _, classes, votes = job
    rows = [[t, w, *(flags[c != label] for c in classes)] for (t, w), label in votes.items()]
    if flags[1] or len({*votes.values()}) > 1:
        assert cast(read([["item", "rater", *(prefix + c for c in classes)], *rows])) == votes


@seeded
@given(
    jobs(),
    st.sampled_from([json.dumps, repr, ",".join, "; ".join, "|".join]),
    st.sampled_from([("annotators", "annotations"), ("worker_ids", "labels")]),
)
def test_lists_in_cells(read, job, joined, names):
    tasks, workers, _, votes = job
    voters = {task: [w for w in workers if (task, w) in votes] for task in tasks}
    rows = [[t, joined(voters[t]), joined([votes[t, w] for w in voters[t]]), "x"] for t in tasks]
    assert cast(read([["id", *names, "label"], *rows])) == votes


@seeded
@given(jobs(), st.sampled_from([(), (0,), (1,), (0, 1)]), st.booleans())
def test_qualtrics(read, job, under, in_numbers):
    tasks, workers, classes, votes = job
    below = [
        ["Response Type", "Finished", "Response ID", *(f"What is in {task}?" for task in tasks)],
        [f'{{"ImportId":"{n}"}}' for n in ["a", "b", "_recordId", *(f"QID{t}" for t in tasks)]],
    ]
    real, preview, done = (
        ("0", "1", "1") if in_numbers else ("IP Address", "Survey Preview", "True")
    )
    rows = [[real, done, w, *(votes.get((task, w), "") for task in tasks)] for w in workers]
    trial = [preview, done, "R_owner", *[classes[0]] * len(tasks)]
    found = read(
        [["Status", "Finished", "ResponseId", *tasks], *(below[n] for n in under), trial, *rows],
        **({} if 0 in under else {"label_column": "t*"}),
    )
    assert (cast(found), found.dropped) == (votes, {"preview": len(tasks)})


@seeded
@given(jobs(), st.booleans(), st.booleans())
def test_google_forms(read, job, has_email, is_quiz):
    tasks, workers, _, votes = job
    title = "What is in {}?".format
    ends = ["", " [Score]", " [Feedback]"] if is_quiz else [""]
    header = ["Timestamp", *["Email Address"] * has_email, *["Total score"] * is_quiz]
    rows = [[*header, *(title(task) + end for task in tasks for end in ends)]]
    for worker in workers:
        cells = [cell for t in tasks for cell in [votes.get((t, worker), ""), "1", ""][: len(ends)]]
        rows.append(["5/14/2024 13:00:00", *[worker] * has_email, *["2"] * is_quiz, *cells])
    name = {worker: worker if has_email else f"row {n}" for n, worker in enumerate(workers, 2)}
    assert cast(read(rows)) == {(title(t), name[w]): label for (t, w), label in votes.items()}


def classifications(rows):
    yield [
        "classification_id",
        "user_name",
        "workflow_id",
        "workflow_version",
        "subject_ids",
        "annotations",
    ]
    for number, worker, version, task, label in rows:
        drawing = [{"task": "T0", "value": [{"toolIndex": 0}] * (number % 2)}]
        drawing += [{"task": "T0.0.0", "markIndex": 0, "value": 1}] * (number % 2)
        answers = json.dumps([*drawing, {"task": "T1", "value": label}])
        yield [number, worker, "5", version, task, answers]


@seeded
@given(jobs())
def test_zooniverse_exports_that_overlap_and_outlive_a_version(read, job):
    tasks, workers, _, votes = job
    rows = [(n, w, "10.2", t, label) for n, ((t, w), label) in enumerate(votes.items(), 101)]
    first = [(n, f"not-logged-in-a{w}", *rest) for n, w, *rest in rows[: 2 * len(tasks) - 1]]
    second = [(n, f"not-logged-in-b{w}" if w in workers[:2] else w, *rest) for n, w, *rest in rows]
    old = [(1, "ann", "9.15", "t0", "old"), (2, "bo", "10.2", "t0", "unknown answer label")]
    export = list(classifications(old + first + second))
    with pytest.raises(InputError, match=r"share no answer.*--workflow 5@10\.2"):
        read(export)
    found = read(export, workflow="5@10.2")
    assert {(t, w[-3:]): label for (t, w), label in cast(found).items()} == votes
    assert len(found.workers) == len({worker for _, worker in votes})
    assert found.dropped == {"other_version": 1, "duplicate_record": len(first), "no_label": 1}


def test_versions_can_be_chosen_and_a_partial_rewording_is_refused(read):
    rows = [(1, "a", "1.1", "s", "Owl"), (2, "b", "1.1", "s", "Tit"), (3, "c", "1.2", "s", "Owl")]
    rows.append((4, "d", "1.2", "s", "Blue tit"))
    with pytest.raises(InputError, match=r"--workflow 5@1\.2,1\.1"):
        read(classifications(rows))
    assert len(read(classifications(rows), workflow="5@1.2,1.1").classes) == 3
    assert read(classifications(rows), workflow="5@1.1").classes == ["Owl", "Tit"]
    with pytest.raises(InputError, match=r"no version '3\.1'"):
        read(classifications(rows), workflow="5@3.1")


def test_items_share_their_hits_price_and_keep_their_own_gold(read):
    inputs = ["id1", "id2", "url1", "url2", "gold1", "gold2"]
    rows = [
        ("h1", "w", ["a", "b", "u", "v", "", "y"], ["x", "y"]),
        ("h2", "w", ["c", "", "w", "", "", ""], ["x", ""]),
    ]
    votes = read(batch(inputs, ["label1", "label2"], rows))
    assert (votes.tasks, votes.gold) == (["a", "b", "c"], {"b": "y"})
    assert (votes.price.tolist(), votes.seconds.tolist()) == ([0.3, 0.3, 0.6], [30, 30, 60])
    one = read(batch(inputs, ["label1", "label2"], rows), label_column="Answer.label1")
    assert "--question 'label'" in one.warnings[0]
    named = read(
        batch(inputs, ["label1", "label2"], rows), question="label", task_column="Input.url"
    )
    assert named.tasks == ["u", "v", "w"]


def test_one_page_under_two_queries_is_two_tasks(read):
    rows = [(query, "w", [query, "a", "b"], ["x", "y"]) for query in ("q", "r")]
    votes = read(batch(["query", "page1", "page2"], ["label1", "label2"], rows))
    assert votes.tasks == ["q | a", "q | b", "r | a", "r | b"]


def test_an_answers_index_is_no_class(read):
    rows = [(1, "a", "1.1", "s", "Owl"), (2, "b", "1.1", "s", 0)]
    with pytest.raises(InputError, match=r"index.*--missing '0'"):
        read(classifications(rows))
    assert read(classifications(rows), missing=["0"]).classes == ["Owl"]
    assert read(classifications(rows[1:]), question="T1").classes == ["0"]  # as a slider gives


def test_buttons_on_several_items_and_between_two(read):
    row = ("h", "w", ["a", "b"], ["true", "false", "false", "true"])
    for answers in ("cat1.on dog1.on cat2.on dog2.on", "k1.cat k1.dog k2.cat k2.dog"):
        votes = read(
            batch(["url1", "url2"], answers.split(), [row]),
            question="k" if answers[0] == "k" else None,
        )
        assert cast(votes) == {("a", "w"): "cat", ("b", "w"): "dog"}
    row = ("h", "w", ["a", "b"], ["false", "true"])
    assert read(batch(["url1", "url2"], ["url1.on", "url2.on"], [row])).classes == ["url2"]


def test_a_flag_beside_the_classes_is_no_class(read):
    votes = read("task,worker,cat,dog,unsure\n1,a,1,0,1\n1,b,0,1,0\n2,a,1,0,0\n2,b,0,0,0\n")
    assert (votes.classes, votes.dropped) == (["cat", "dog"], {"no_label": 1})
    assert "but not 'unsure'" in votes.warnings[0]


def test_a_survey_keeps_only_its_tasks_and_tells_of_the_rest(read):
    votes = read(
        "ResponseId,Finished,Q1,Q2,Q3,Q4,Q4_TEXT\n"
        'R_1,True,I agree,cat,dog,"cat,dog",cat\nR_2,False,I agree,dog,-99,cat,\n'
    )
    assert (votes.tasks, votes.dropped) == (["Q2", "Q3", "Q4"], {"multi_label": 1})
    assert "'Q1' have other answers" in votes.warnings[0]
    assert "row 3: the response was not finished" in votes.warnings[1]


@pytest.mark.parametrize("cell", ["[1, None, 0]", "[1.0, nan, 0.0]", "[1 nan 0]", "1;;0"])
def test_a_gap_in_a_list_keeps_its_place(read, cell):
    votes = read([["task", "workers", "labels"], ["t", "['a' 'b' 'c']", cell]])
    assert cast(votes) == {("t", "a"): "1", ("t", "c"): "0"}


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ("Timestamp,item,rater1,rater2\n1,a,x,y\n2,b,y,x\n", "wide"),
        ("ResponseId,StartDate,task,worker,label\nR_1,,1,a,x\n", "long"),
        ('task,worker,label\n1,"Lee, Ann","yes, ripe"\n2,"Lee, Bo",no\n', "long"),
        ("id,rater1,rater2,raters,votes\n1,x,y,2,3\n", "wide"),
    ],
)
def test_plain_tables_that_resemble_these_stay_plain(read, text, layout):
    assert read(text).layout == layout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,workers,labels\n1,a;b,x;y\n2,a;b;c,x;y\n", "row 3: .* different lengths"),
        ("task,worker,a,b,c\n1,u,#REF!,1,0\n2,u,1,0,0\n3,u,0,1,0\n4,u,0,0,1\n", "row 2: '#REF!'"),
        ("1,1,\n2,,2\n,2,1\n", "no header"),
        (",cat,dog\ncat,,dog\ncat,cat,\n", "no header"),
        (",cat,dog\ncat,,dog\ndog,cat,dog\n,cat,cat\n", "no header"),
    ],
)
def test_what_cannot_be_paired_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "titles", ["Startdatum,Antwort-ID,Wer,Was,Was", ",Response ID,worker,Label,Item"]
)
def test_a_surveys_titles_are_neither_votes_nor_the_header(read, titles):
    votes = read(f"StartDate,ResponseId,worker,Q1,Q2\n{titles}\n,R_1,a,x,y\n,R_2,b,y,x\n")
    assert (votes.tasks, votes.workers, votes.classes) == (["Q1", "Q2"], ["R_1", "R_2"], ["x", "y"])


def test_a_form_gives_its_times_with_their_zone(read):
    votes = read("Timestamp,A,B\n2024/05/14 1:00:00 PM GMT+5:30,x,x\n")
    assert votes.finished_at.tolist() == [datetime(2024, 5, 14, 7, 30, tzinfo=UTC).timestamp()] * 2
