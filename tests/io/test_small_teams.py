"""Files as a few annotators and a language model leave them."""

import json

import pytest

import adaptive
from adaptive import InputError
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes

pytestmark = pytest.mark.filterwarnings("ignore")

PEOPLE = ["li", "maria", "tom"]
VOTES = [(n, who, "ab"[n * at % 3 % 2]) for n in range(12) for at, who in enumerate(PEOPLE)]


@pytest.fixture
def table(tmp_path):
    def write(header, rows, name="votes.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
        return str(path)

    return write


def votes_in(path):
    file = read_votes(str(path))
    rows = zip(file.task, file.worker, file.label, strict=True)
    return sorted(
        (int(file.tasks[t].split()[-1]), file.workers[w], file.classes[c]) for t, w, c in rows
    )


@pytest.mark.parametrize(
    "header", ["id,annotator,label", "uid,username,decision", "text,annotator,sentiment"]
)
def test_columns_that_could_mean_nothing_else(table, header):
    assert votes_in(table(header, VOTES)) == VOTES


def test_an_id_of_each_vote_is_no_task(table):
    rows = [(at, f"text {n}", who, label) for at, (n, who, label) in enumerate(VOTES)]
    assert votes_in(table("id,text,annotator,label", rows)) == VOTES
    with pytest.raises(InputError, match="no task column"):
        read_votes(table("id,clip,annotator,label", rows))


def test_numbers_of_each_persons_rows_are_no_tasks(table):
    rows = [((n + len(who)) % 12, f"c{n}", who, label) for n, who, label in VOTES]
    with pytest.raises(InputError, match="no task column"):
        read_votes(table("id,clip,annotator,label", rows))


def test_raters_beside_a_text(table):
    rows = [(f"text {n}", *(x for t, _, x in VOTES if t == n)) for n in range(12)]
    found = votes_in(table("Sentence,Annotator 1,Annotator 2,Annotator 3", rows))
    assert [(n, x) for n, _, x in found] == [(n, x) for n, _, x in VOTES]


def test_labels_by_task(tmp_path):
    lists = {f"t {n}": [x for t, _, x in VOTES if t == n] for n in range(12)}
    (path := tmp_path / "votes.json").write_text(json.dumps(lists))
    assert sorted((n, x) for n, _, x in votes_in(path)) == sorted((n, x) for n, _, x in VOTES)


@pytest.mark.parametrize("name", ["{}_batch{}", "round {1}/{0}", "{}/part{}", "2024-03-0{1}_{0}"])
def test_a_persons_batches_are_one_workers(table, tmp_path, name):
    for who in PEOPLE:
        for batch in (1, 2):
            rows = [(n, x) for n, by, x in VOTES if by == who and n % 2 == batch - 1]
            table("id,label", rows, name.format(who, batch) + ".csv")
    assert votes_in(tmp_path) == VOTES


@pytest.mark.parametrize("name", ["Resolved", "disagreements", "final_labels_v2"])
def test_what_the_team_agreed_is_nobodys_vote(table, tmp_path, name):
    for who in (*PEOPLE, name):
        rows = [(n, x) for n, by, x in VOTES if by == (who if who in PEOPLE else "li")]
        table("id,label", rows, f"{who}.csv")
    assert votes_in(tmp_path) == VOTES


def test_each_persons_own_paths_do_not_split_the_tasks(table, tmp_path):
    for who in PEOPLE:
        table(
            "image,label",
            [(f"/home/{who}/{n}.jpg", x) for n, by, x in VOTES if by == who],
            f"{who}.csv",
        )
    with pytest.raises(InputError, match="in another folder"):
        read_votes(str(tmp_path))
    assert len(read_votes(str(tmp_path), ReadOptions(task_column="image")).tasks) == 36


def test_an_apology_among_votes_in_memory_is_no_answer():
    votes = [*VOTES, (0, "gpt", "I cannot classify this text.")]
    result = adaptive.aggregate(*map(list, zip(*votes, strict=True)))
    assert (result.classes, result.dropped) == (["a", "b"], {"missing_marker": 1})


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("id,gold,llm_label,llm_confidence", "a,b.,0.8"),
        ("id,text,output", 'some words,"Label: b\nExplanation: it is not a."'),
        ("id,a,b", "0.2,0.8"),
    ],
)
def test_a_models_columns_are_found_by_the_classes(table, header, cells):
    model = table(header, [(n, cells) for n in range(14)], "model.csv")
    usual = table("task,label", [(n, "b") for n in range(14)], "usual.csv")
    votes = table("task,worker,label", VOTES)
    own, plain = (adaptive.aggregate(votes, model=m).probabilities for m in (model, usual))
    assert own == pytest.approx(plain, abs=1e-5)


def test_a_column_of_truth_is_never_taken_for_the_models(table):
    model = table("id,gold,reply", [(n, "a", "hm") for n in range(12)], "model.csv")
    with pytest.raises(InputError, match="#label=NAME"):
        load(table("task,worker,label", VOTES), model=model)


def test_one_id_for_several_things_is_refused_under_any_header(table):
    people = [(n, at, f"w{(n + at) % 6}") for n in range(12) for at in range(4)]
    rows = [(n, "xy"[at // 2], who, "ab"[n % 2]) for n, at, who in people]
    with pytest.raises(InputError, match="--task-column 'item,arm'"):
        read_votes(table("item,arm,annotator,label", rows))
    rows = [(n, "xy"[at // 2], f"w{at}", "ab"[n % 2]) for n, at, _ in people]
    assert len(read_votes(table("item,office,annotator,label", rows)).tasks) == 12


def test_nothing_is_written_among_the_votes(table, tmp_path):
    for who in PEOPLE:
        table("id,label", [(n, x) for n, by, x in VOTES if by == who], f"team/{who}.csv")
    team = tmp_path / "team"
    labels = adaptive.aggregate(team)
    model = table("task,label", [(n, "ab"[n % 2]) for n in range(200)], "model.csv")
    for result in (
        labels,
        adaptive.next_round(team, votes=4),
        adaptive.estimate(team, model=model, draw=30),
    ):
        with pytest.raises(InputError, match="Write it elsewhere"):
            result.write(team / "ours.csv")
        result.write(tmp_path / "ours.csv")
    with pytest.raises(InputError, match="Write it elsewhere"):
        labels.write(tmp_path / "labels.csv", workers=team / "ours.csv")
    assert len([*team.iterdir()]) == 3


def test_a_few_replies_in_prose_are_no_answers(table):
    votes = table("task,worker,label", VOTES)
    replies = [(n, "It is surely not a." if n == 3 else "a" if n % 2 else "b") for n in range(12)]
    data = load(votes, model=table("task,label", replies, "model.csv"))
    assert data.table.classes == load(votes).table.classes
    assert any("no answer for 1 of its tasks" in w and "'3'" in w for w in data.warnings)
    replies[4:8] = [(n, "It is surely not a.") for n in range(4, 8)]
    with pytest.raises(InputError, match="not one of the classes"):
        load(votes, model=table("task,label", replies, "model.csv"))


@pytest.mark.parametrize("options", [{"ordered": True}, {"scale": ["1", "2", "3"]}])
def test_with_no_votes_the_model_shows_which_questions_are_ordered(table, options):
    rows = [r for n in range(12) for r in ((n, "clarity", n % 3 + 1), (n, "topic", "ab"[n % 2]))]
    model = table("task,question,label", rows, "model.csv")
    data = load(table("task,worker,label", []), ReadOptions(**options), model=model)
    assert [(q.classes, q.values) for q in data.table.rubric] == [
        (("1", "2", "3"), (1, 2, 3)),
        (("a", "b"), None),
    ]


@pytest.mark.parametrize("heading", ["expert_answer", "tags"])
def test_checks_may_list_their_tags(table, tmp_path, heading):
    rows = [(n, tag, "yes" if n % 2 else "no") for n in range(20) for tag in ("rude", "spam")]
    labels = table("task,question,label", rows, "labels.csv")
    said = [(0, "Spam"), *((n, "spam; rude" if n % 2 else "[]") for n in range(1, 20))]
    adaptive.audit(labels, out := tmp_path / "audit", checks=20)
    with pytest.raises(InputError, match="'spma' is not one of the tags"):
        adaptive.audit(
            labels, out, checks=20, checked=table(f"task,{heading}", [(0, "spma"), *said[1:]])
        )
    adaptive.audit(labels, out, checks=20, checked=table(f"task,{heading}", said))
    lines = (out / "labels.csv").read_text().splitlines()
    assert [line for line in lines if "corrected" in line] == ["0,spam,yes,corrected"]
    assert sum("confirmed" in line for line in lines) == 39
