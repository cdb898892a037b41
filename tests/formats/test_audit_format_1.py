"""An audit that was begun with format 1 goes on with the same draw. Never edit audit-1*."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import adaptive
from tests.support import cli_json

STORED = Path(__file__).with_name("audit-1")
ROUNDS = STORED.with_name("audit-1-rounds")


def test_a_stored_audit_goes_on_where_it_stopped(tmp_path):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    waiting = (folder / "to-check.csv").read_text().split()[1:]
    audit = adaptive.audit(STORED / "ours.csv", folder, accuracy=0.7)
    assert (audit.status, audit.to_check, audit.warnings) == ("check_more", waiting, [])
    assert (audit.checks, audit.summary["unanswerable"]) == (3, 1)


def column(path, name):
    with open(path, newline="") as file:
        return {row["task"]: row[name] for row in csv.DictReader(file)}


@pytest.mark.parametrize("name", ["round-1", "round-2", "round-3", "done"])
def test_an_audit_stopped_in_any_round_ends_as_it_would_have(name, tmp_path):
    folder, truth = shutil.copytree(ROUNDS / name, tmp_path / name), ROUNDS / "truth.csv"
    before, truth = json.loads((folder / "audit.json").read_text()), column(truth, "truth")
    words = ("audit", ROUNDS / "ours.csv", "--accuracy", 0.75, "--seed", 3, "--out", folder)
    summary = None
    while not summary or summary["to_check"]:
        # The list as it was handed out, with the column that the expert was told to add.
        header, *rows = (folder / "to-check.csv").read_text().splitlines()
        filled = [f"{header},label", *(f"{row},{truth[row.split(',')[0]]}" for row in rows)]
        (tmp_path / "sheet.csv").write_text("\n".join(filled))
        summary = cli_json(*words, "--checked", tmp_path / "sheet.csv")
    assert (folder / "labels.csv").read_bytes() == (ROUNDS / "done/labels.csv").read_bytes()
    after = json.loads((folder / "audit.json").read_text())
    assert (after["format"], after["columns"]) == (2, ["text"])
    assert (after["terms"], after["design"]) == (before["terms"], before["design"])


def test_an_audit_that_repeats_an_earlier_draw_is_void(tmp_path):
    def go_on(name, seed):
        folder = shutil.copytree(ROUNDS / name, tmp_path / name)
        return adaptive.audit(ROUNDS / "done/labels.csv", folder, accuracy=0.9, seed=seed)

    with pytest.raises(adaptive.InputError, match="proves nothing"):
        go_on("of-the-output", 3)
    name = "of-the-output-with-a-new-seed"
    assert go_on(name, 4).to_check == [*column(ROUNDS / name / "to-check.csv", "task")]


def test_an_audit_that_took_the_likeliest_class_goes_on_with_the_labels(tmp_path):
    folder = shutil.copytree(ROUNDS / "beside-probabilities", tmp_path / "folder")
    labels = STORED.parents[1] / "workflows/audit-traps/labels_beside_probabilities.csv"
    ours, tasks = column(labels, "label"), column(folder / "to-check.csv", "task")
    audit = adaptive.audit(labels, folder, checks=20, checked={task: ours[task] for task in tasks})
    assert (audit.status, column(folder / "labels.csv", "label")) == ("measured", ours)


def test_a_remark_that_was_recorded_as_a_label_is_refused(tmp_path):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    with (folder / "recorded-checks.csv").open("a") as record:
        record.write("t19,unsure,yes\n")
    with pytest.raises(adaptive.InputError, match=r"recorded-checks\.csv.*'unsure'"):
        adaptive.audit(STORED / "ours.csv", folder, accuracy=0.7)
    assert adaptive.audit(STORED / "ours.csv", folder, accuracy=0.7, classes=["unsure"]).checks == 4
