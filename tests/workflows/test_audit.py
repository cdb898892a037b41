import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive import InputError
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")
RNG = np.random.default_rng(0)
TRUTH = {f"t{n}": str(RNG.choice(["cat", "dog"])) for n in range(1000)}
SURE = dict(zip(TRUTH, RNG.uniform(0.6, 1, 1000).round(3).tolist(), strict=True))
OTHER = {"cat": "dog", "dog": "cat"}
OURS = {task: label if RNG.random() < SURE[task] else OTHER[label] for task, label in TRUTH.items()}
ROWS = [(task, OURS[task], SURE[task]) for task in TRUTH]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_votes(Path("ours.csv"), ROWS, "task,label,confidence")


def audit(out="a", **named):
    return adaptive.audit("ours.csv", out, **{"accuracy": 0.9} | named)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def files(folder="a"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def finish(expert, out="a"):
    result = audit(out)
    while result.to_check:
        result = audit(out, checked={task: expert[task] for task in result.to_check})
    return result


def test_the_command_certifies_in_three_rounds_and_corrects_what_was_checked():
    words, done = ["audit", "ours.csv", "--accuracy", 0.9, "--out", "a", "--price", 2], []
    first = result = cli_json(*words)
    assert first["expected_cost"] == 2 * first["expected_checks"]
    assert first["accuracy_at_least"] is None
    while result["status"] == "check_more":
        assert not Path("a/labels.csv").exists()
        waiting = rows("a/to-check.csv")
        assert (len(waiting), [*waiting[0]]) == (result["to_check"], ["task", "expert_answer"])
        done += [(row["task"], TRUTH[row["task"]]) for row in waiting]
        result = cli_json(*words, "--checked", write_votes(Path("c.csv"), done, "task,label"))
    assert (result["status"], result["accuracy_at_least"]) == ("certified", 0.9)
    assert result["checks"] == len(done) == pytest.approx(first["expected_checks"], rel=0.25)
    assert result["rounds"] <= 3
    assert {row["task"]: row["label"] for row in rows("a/labels.csv")} == OURS | dict(done)
    facts, digest = json.loads(files()["certificate.json"]), hashlib.sha256(files()["labels.csv"])
    assert facts["labels"]["sha256"] == digest.hexdigest()
    assert digest.hexdigest() in Path("a/certificate.html").read_text()
    before = files()
    assert "Certified. At least 90% of the 1,000" in cli(*words).stdout
    assert files() == before
    assert audit("rehearsal", truth=TRUTH).checks == len(done)
    assert files("rehearsal")["labels.csv"] == before["labels.csv"]


def test_row_order_does_not_change_the_draw_and_the_list_is_shuffled():
    first = audit().to_check
    write_votes(Path("ours.csv"), ROWS[::-1], "task,label,confidence")
    assert audit().to_check == audit("b").to_check == first != audit("c", seed=1).to_check
    assert abs(np.corrcoef(range(len(first)), [SURE[task] for task in first])[0, 1]) < 0.25


@pytest.mark.parametrize(
    "change", [{"accuracy": 0.8}, {"seed": 1}, {"level": 0.9}, {"accuracy": None, "checks": 9}]
)
def test_changed_terms_are_refused(change):
    audit()
    before = files()
    with pytest.raises(InputError, match=f"began with --{next(iter(change))}"):
        audit(**change)
    assert files() == before


@pytest.mark.parametrize("row", [("t0", "bird", SURE["t0"]), ("t0", OURS["t0"], 0.1)])
def test_changed_labels_are_refused(row):
    audit()
    write_votes(Path("ours.csv"), [row, *ROWS[1:]], "task,label,confidence")
    for accuracy in (0.9, 0.95):
        with pytest.raises(InputError, match="not those with which"):
            audit(accuracy=accuracy)


def test_blank_and_extra_checks_keep_it_waiting_and_conflicts_are_refused():
    first, *rest = audit().to_check
    result = audit(checked=TRUTH | {first: ""})
    assert (result.to_check, result.summary["extra_checks"]) == ([first], 999 - len(rest))
    with pytest.raises(InputError, match="was checked as"):
        audit(checked={rest[0]: OTHER[TRUTH[rest[0]]]})
    with pytest.raises(InputError, match=r"row 3.*row 2"):
        audit(checked={"task": [first, first], "label": ["cat", "dog"]})
    assert audit(checked={first: TRUTH[first]}).status == "certified"
    assert {row["task"]: row["label"] for row in rows("a/labels.csv")} == TRUTH


def test_unanswerable_tasks_are_made_up_for_or_put_the_target_out_of_reach():
    plain = finish(TRUTH, "plain")
    hard = [row["task"] for row in rows("plain/labels.csv") if row["checked"] == "confirmed"]
    hard = sorted(hard, key=SURE.get)
    result = finish(TRUTH | dict.fromkeys(hard[:5], "?"))
    assert result.summary["unanswerable"] == 5
    assert result.summary["corrected"] >= plain.summary["corrected"] + 5
    with pytest.raises(InputError, match="could not answer"):
        finish(TRUTH | dict.fromkeys(hard[:101], "?"), "b")
    assert finish_after_answers(hard[:101]).status == "certified"


def finish_after_answers(tasks):
    audit("b", checked={task: TRUTH[task] for task in tasks})
    return finish(TRUTH, "b")


def test_another_spelling_is_no_error_and_a_marker_is_no_label():
    labels = {"a": "1", "b": "not spam", "c": "Cat"}
    result = adaptive.audit(
        labels, "a", accuracy=1, checked={"a": "1.0", "b": "Not  Spam", "c": "cat"}
    )
    assert (result.status, result.summary["corrected"], len(result.warnings)) == ("certified", 0, 3)
    with pytest.raises(InputError, match="cannot tell"):
        audit("b", checked={"t1": "N/A"})
    with pytest.raises(InputError, match="and not '0'"):
        audit("b", checked=dict.fromkeys(TRUTH, 0))


def test_measuring_gives_the_exact_bound_and_keeps_labels_as_text():
    labels = {n: "<b>" if n < 95 else "rare" for n in range(100)}
    result = adaptive.audit(labels, "a", checks=20, truth=labels)
    # No error in 20 of 100 has chance 0.057 with 12 errors, and 0.044 with 13.
    assert (result.status, result.checks, result.accuracy_at_least) == ("measured", 20, 0.88)
    assert [row["label"] for row in result.summary["by_class"]] == ["<b>"]
    page = Path("a/certificate.html").read_text()
    assert "&lt;b&gt;" in page
    assert "rehearsal." in page


def test_columns_that_give_a_label_away_are_left_out():
    tasks = pd.DataFrame({"task": [*OURS], "guess": [*OURS.values()], "confidence": 1})
    tasks["code"], tasks["path"] = tasks.guess == "cat", tasks.guess + "/" + tasks.task
    tasks["text"], tasks["batch"] = "=a cat or a dog " + tasks.task, tasks.index % 3
    left_out = audit(tasks=tasks).warnings[0]
    assert "'guess', 'confidence', 'code', 'path'" in left_out
    assert [*rows("a/to-check.csv")[0]] == ["task", "text", "batch", "expert_answer"]


def test_a_users_file_in_the_folder_is_never_lost():
    filled = f"task,label\n{audit().to_check[0]},cat\n"
    Path("a/to-check.csv").write_text(filled)
    with pytest.raises(InputError, match="is an input"):
        audit(checked="a/to-check.csv")
    audit()
    assert Path("a/to-check-yours-1.csv").read_text() == filled
    Path("ours.csv").rename("labels.csv")
    with pytest.raises(InputError, match="is an input"):
        adaptive.audit("labels.csv", ".", accuracy=0.9)


@pytest.mark.parametrize("renames", range(8))
def test_a_stop_at_any_rename_loses_nothing(renames, monkeypatch):
    for out in "ab":
        audit(out)
    audit("b/a", checked=TRUTH)
    replace, calls = Path.replace, iter(range(99))

    def dying(path, target):
        if next(calls) == renames:
            raise SystemExit
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(SystemExit):
            audit(checked=TRUTH)
    assert not audit(checked=TRUTH).warnings
    assert files() == files("b/a")


def test_a_rehearsal_never_mixes_with_real_checks():
    audit(truth=TRUTH)
    assert audit(checked={"t0": "cat"}).status == "check_more"
    assert not {"certificate.html", "certificate.json", "labels.csv"} & set(files())
    with pytest.raises(InputError, match="real checks"):
        audit(truth=TRUTH)


@pytest.mark.parametrize(("text", "message"), [('{"format": 3}', "Upgrade"), ("{", "damaged")])
def test_a_folder_that_cannot_be_read_says_why(text, message):
    audit()
    Path("a/audit.json").write_text(text)
    with pytest.raises(InputError, match=message):
        audit()


@pytest.mark.parametrize(
    "bad", [{"accuracy": 95}, {"accuracy": None}, {"checks": 5}, {"level": 1.0}, {"price": -1}]
)
def test_bad_arguments_are_refused_before_anything_is_written(bad):
    with pytest.raises(InputError, match=f"--{next(iter(bad))}"):
        audit(**bad)
    assert not Path("a").exists()


def test_a_formula_stays_text_in_the_list_and_comes_back_as_it_was():
    labels = {"=1+1": "=a", "-1": "b"}
    adaptive.audit(labels, "a", accuracy=1)
    tasks = [row["task"] for row in rows("a/to-check.csv")]
    assert sorted(tasks) == ["'=1+1", "-1"]
    filled = write_votes(Path("c.csv"), [(task, "=a") for task in tasks], "task,expert_answer")
    adaptive.audit(labels, "a", accuracy=1, checked=filled)
    again = adaptive.audit(labels, "a", accuracy=1)  # from the record alone
    assert (again.status, again.summary["corrected"], again.warnings) == ("certified", 1, [])


def test_a_certificate_keeps_the_day_on_which_it_was_issued(monkeypatch):
    labels = {str(n): "cat" for n in range(100)}
    for day, truth, issued in (
        ("2030-01-31", labels, "2030-01-31"),
        ("2030-02-01", labels, "2030-01-31"),
        ("2030-02-02", dict.fromkeys(labels, "dog"), "2030-02-02"),  # the file has changed
    ):
        monkeypatch.setattr("adaptive.workflows.auditing.folder.today", lambda day=day: day)
        adaptive.audit(labels, "private/birds", checks=20, truth=truth, classes=["cat", "dog"])
        page = files("private/birds")["certificate.html"].decode()
        assert f"Issued on {issued}" in page
        assert json.loads(files("private/birds")["certificate.json"])["date"] == issued
    assert "folder, birds," in page
    assert "private" not in page
