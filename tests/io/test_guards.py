"""The checks that every layout's votes pass through."""

import csv
from pathlib import Path

import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions, with_classes
from adaptive.io.tables.spelling import listed
from adaptive.io.tasks.audited import read_audited
from adaptive.io.tasks.checks import read_checks
from adaptive.io.tasks.model_answers import read_model
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes

SHARED = Path(__file__).parents[3] / "shared"
REAL = sorted(SHARED.glob("crowds/*/label.csv")) + sorted(SHARED.glob("assisted/*/label.csv"))


@pytest.fixture
def read(tmp_path):
    def votes(labels, extra=None, classes=(), **options):
        """Three votes to a task."""
        rows = [[f"t{n // 3}", f"w{n % 3}", label] for n, label in enumerate(labels)]
        table = [["task", "worker", "label"], *rows]
        for row, cell in zip(table, extra or (), strict=False):
            row.append(cell)
        with (path := tmp_path / "votes.csv").open("w", newline="") as file:
            csv.writer(file).writerows(table)
        return read_votes(path, with_classes(ReadOptions(**options), classes))

    return votes


@pytest.mark.parametrize(
    ("labels", "cause", "fix"),
    [
        (['{"on": true}', "a", "a"], "look like JSON or lists", "one plain label"),
        (["('a',)", "('b',)", "('a',)"], "look like JSON or lists", "one plain label"),
        (["a", "b", "a; b"], "look like JSON or lists", "one plain label"),
        ("abcdefghijklmnopqr", "free text", "--label-column"),
        ("aabccdeefghijjkllm", "free text", "--label-column"),
        (["1.1", "1.10", "2"], "how the number is written", "spell them the same"),
        (["a", "A", "b"], "only in case", "--class"),
        (["NA", "a", "a"], "may mean no answer", "--missing 'NA'"),
    ],
)
def test_doubtful_labels_are_refused_until_declared(read, labels, cause, fix):
    with pytest.raises(InputError, match=f"{cause}.*{fix}"):
        read(labels)
    votes = read(labels, classes=set(labels))
    assert (set(votes.classes), votes.warnings) == (set(labels), [])


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("aaabbb" * 25, "'label' never varies within a task"),
        (["a", "", "", "b", "", ""] * 2, "most records were dropped (8 of 12)"),
    ],
)
def test_what_a_real_job_can_show_draws_a_warning(read, labels, cause):
    (warning,) = read(labels).warnings
    assert cause in warning
    assert "--label-column" in warning


def test_labels_are_not_made_from_the_few_answers_with_one_tick(read):
    votes = read(["a", "b", '["a", "b"]'] * 6)
    assert (votes.labels.tolist(), votes.dropped) == ([[1, 0], [0, 1], [1, 1]] * 6, {})


def test_a_small_job_is_doubted_only_beside_a_column_like_votes(read):
    assert not read("aaabbb" * 3).warnings
    assert not read("aaabbb" * 3, ["country", *"xyz" * 6]).warnings
    assert not read("aaabbb" * 3, ["ticket", *map(str, range(18))]).warnings
    species = ["species", *"xxyyyyzzzxxxyzyzzz"]
    with pytest.raises(InputError, match="never varies within a task, unlike 'species'"):
        read("aaabbb" * 3, species)
    assert not read("aaabbb" * 3, species, label_column="label").warnings


@pytest.mark.parametrize(
    "labels",
    [
        ["[unclear]", "(none)", "Yes, often"],
        ["1", "5", "1,5"],
        ["None", "Mild", "Mild"],
        ["+", "-"],
        ["[0, 5]", "[5, 9]"],
    ],
)
def test_ordinary_labels_pass(read, labels):
    votes = read(labels)
    assert (set(votes.classes), votes.warnings) == (set(labels), [])


@pytest.mark.parametrize("null", ["None", "nan", "NULL", "NA", "\\N"])
def test_a_null_among_numbers_is_no_answer(read, tmp_path, null):
    labels = ["0", null, "1", null, null, null]
    votes, told = read(labels), read(labels, missing=[null])
    for name in ("classes", "dropped", "unvoted", "tried", "paid_in_vain", "records"):
        assert getattr(votes, name) == getattr(told, name)
    assert (votes.classes, told.warnings) == (["0", "1"], [])
    assert "--missing" in votes.warnings[0]
    assert null in read(labels, classes=["0", "1", null]).classes
    (path := tmp_path / "known.csv").write_text(f"task,label\na,0\nb,{null}\nc,1\n")
    assert read_column(path, "known label")[0] == {"a": "0", "c": "1"}


def test_long_names_are_told_apart(tmp_path):
    names = ["how_would_you_say_that_the_buyer_feels_about_" + end for end in ("price", "size")]
    assert listed(names) == ", ".join(map(repr, names))
    (path := tmp_path / "votes.csv").write_text(f"task,worker,{names[0]}\nt,w,a\n")
    with pytest.raises(InputError, match=names[0]):
        read_votes(path)


@pytest.mark.parametrize("path", REAL, ids=lambda path: path.parent.name)
def test_real_votes_draw_no_alarm(path):
    assert read_votes(path).warnings == []


def test_gaps_and_totals_in_a_models_file(tmp_path):
    (path := tmp_path / "model.csv").write_text("task,label,confidence\na,x,0.9\nb,y,\n")
    assert "no confidence for 'b'" in read_model(path, ReadOptions()).warnings[0]
    path.write_text("task,p_x,p_y\na,0.9,0.1\nb,0.5,0.5\nTotal,1.4,0.6\n")
    with pytest.raises(InputError, match="row 4: looks like a row of totals"):
        read_model(path, ReadOptions())


def test_a_file_of_checks_with_no_answers(tmp_path):
    (labels := tmp_path / "labels.csv").write_text("task,label\na,x\n")
    (checked := tmp_path / "checked.csv").write_text("task,label\na,\n")
    _, (warning,) = read_checks(checked, read_audited(labels, ReadOptions()), ReadOptions())
    assert "has no answers yet" in warning
