"""A doubtful file gives the labels of a clean one, or a refusal that says what settles it."""

import pytest

import adaptive
from adaptive import Campaign, InputError, Terms
from tests.support import cli, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")

RIGHT = {f"t{n}": ["billing", "bug"][n % 2] for n in range(10)}
VOTES = [(task, f"w{n}", label) for task, label in RIGHT.items() for n in range(3)]
COMMANDS = [
    "aggregate --out out.csv --known",
    "aggregate --out out.csv --truth",
    "next --out out.csv --votes 5 --known",
    "plan --tasks 20 --budget 40 --known",
    "plan --tasks 20 --budget 40 --truth",
    "run --out out --known",
    "run --out out --truth",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_votes(tmp_path / "votes.csv", VOTES)
    return tmp_path


def refusal(*words):
    result = cli(*words)
    assert result.exit_code, result.stdout
    return " ".join(result.stderr.split())


def labels(*votes, **given):
    result = adaptive.aggregate(*votes or ["votes.csv"], **given)
    return dict(zip(result.tasks, result.labels, strict=True))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("task,label\nt0,bug\nt1,?\n", ["'?'", "--missing"]),
        ("task,label\nt0,bug\nt1,unsure\n", ["'unsure'", "--class"]),
        ("task,label,expert\nt0,billing,bug\nt1,bug,\n", ["'label', 'expert'"]),
        ("task,label,Dana\nt0,billing,Bug\nt1,bug,bug\n", ["'label', 'Dana'"]),
        ("task,label,correct?\nt0,billing,no\nt1,bug,yes\n", ["'label', 'correct?'"]),
        ("task,label,truth\nt0,billing,bug\n", ["'truth', 'label'"]),
        ("task,label\nt0,bug\nT1,bug\n", ["'T1'", "'t1'"]),
    ],
)
def test_doubtful_answers_are_refused_by_every_command(folder, command, text, named):
    (folder / "answers.csv").write_text(text)
    name, *flags = command.split()
    message = refusal(name, "votes.csv", *flags, "answers.csv")
    assert all(word in message for word in named), message
    assert not (folder / "out.csv").exists()


@pytest.mark.parametrize("votes", [["votes.csv"], [*zip(*VOTES, strict=True)]])
def test_known_labels_and_truth_keep_to_the_classes(votes):
    known = {"t1": "Billing", "t2": "BUG.", "t3": "?"}
    result = adaptive.aggregate(*votes, known=known, truth={"t4": "Billing"}, missing=["?"])
    assert result.classes == ["billing", "bug"]
    assert result.labels == [*(RIGHT | {"t1": "billing", "t2": "bug"}).values()]
    assert (result.summary["known_tasks"], result.summary["accuracy"]) == (2, 1)
    for role in ("known", "truth"):
        for remark in ("?", "unsure"):
            with pytest.raises(InputError, match="is not one of the classes"):
                labels(*votes, **{role: {"t0": "bug", "t1": remark}})
    declared = ["billing", "bug", "unsure"]
    assert labels(*votes, known={"t1": "unsure"}, classes=declared) == RIGHT | {"t1": "unsure"}


def test_a_live_job_keeps_known_labels_to_its_classes():
    job = Campaign(["billing", "bug"], Terms(budget=5))
    job.add_tasks(["t0", "t1"])
    with pytest.raises(InputError, match="'unsure'"):
        job.add_inputs(known={"t0": "unsure"})
    job.add_inputs(known={"t0": "Bug", "t1": "Billing"})
    assert job.labels().labels == ["bug", "billing"]


def test_a_remark_is_no_class_where_only_a_model_names_them(folder):
    write_votes(folder / "votes.csv", [])
    with pytest.raises(InputError, match="'unsure'"):
        labels(model=RIGHT, known={"t0": "unsure"})


def test_columns_with_other_roles_are_no_rivals(folder):
    text = "task,text,label,prediction,confidence,note\nt0,Help,bug,billing,0.9,billing\n"
    (folder / "known.csv").write_text(text)
    assert labels(known="known.csv") == RIGHT | {"t0": "bug"}


def test_spellings_of_a_class_are_counted_together(folder):
    odd = [("x", "w0", "Bug"), ("x", "w1", "bug."), ("x", "w2", "billing")]
    write_votes(folder / "votes.csv", VOTES + odd)
    for votes in (["votes.csv"], [*zip(*VOTES + odd, strict=True)]):
        assert labels(*votes) == RIGHT | {"x": "bug"}
        apart = ["Bug", "billing", "bug", "bug."]
        assert sorted(adaptive.aggregate(*votes, classes=apart).classes) == apart


def test_two_questions_are_not_read_as_one(folder):
    rows = VOTES + [(task, worker, "bug") for task, worker, _ in VOTES]
    write_votes(folder / "votes.csv", rows)
    for votes in (["votes.csv"], [*zip(*rows, strict=True)]):
        with pytest.raises(InputError, match=r"30 of its 60 answers .* different questions"):
            labels(*votes)
    write_votes(folder / "votes.csv", VOTES * 3)
    assert labels() == RIGHT


@pytest.mark.parametrize(
    ("extra", "flags", "count"),
    [
        ([("t0", "w3", "?")], ["--missing", "?"], "30 on 10"),
        ([("t0", "w3", "bug; billing")], ["--missing", "bug; billing"], "30 on 10"),
        ([("T0", "w0", "bug")], ["--task-column", "task"], "31 on 11"),
        ([("t0", "NaN", "bug")], ["--worker-column", "worker"], "31 on 10"),
    ],
)
def test_the_flag_that_a_refusal_names_settles_it(folder, extra, flags, count):
    write_votes(folder / "votes.csv", VOTES + extra)
    words = ["aggregate", "votes.csv", "--out", "out.csv"]
    assert flags[0] in refusal(*words)
    assert count in cli(*words, *flags).stdout


def test_inspect_takes_declared_classes(folder):
    write_votes(folder / "votes.csv", [("t0", "w0", "a"), ("t1", "w0", "A")])
    assert "--class" in refusal("inspect", "votes.csv")
    assert cli("inspect", "votes.csv", "--class", "a", "--class", "A").exit_code == 0


def test_a_second_file_of_known_labels_is_not_dropped():
    words = ["--out", "out.csv", "--known", "a.csv", "--known", "b.csv"]
    assert "--known was given 2 times" in refusal("aggregate", "votes.csv", *words)
