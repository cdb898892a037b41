"""`inspect` gives each sample's expected reading, or names the cause where a file is ambiguous."""

import json
import re
from pathlib import Path

import pytest

from adaptive.io.votes.reading import read_votes
from tests.support import cli

SAMPLES = Path(__file__).parent / "exports"
LISTS = sorted(SAMPLES.rglob("expected.json"))
EXPECTED = {
    (listing.parent / name).relative_to(SAMPLES).as_posix(): expected
    for listing in LISTS
    for name, expected in json.loads(listing.read_text(encoding="utf-8")).items()
    if name != "_rules"
}


def names(word, message, path):
    """The file's own name must not pass for the word."""
    return word is not None and word in " ".join(message.replace(str(path), "").split())


def test_every_sample_has_an_expected_reading():
    found = {path for listing in LISTS for path in listing.parent.glob("[!.]*")}
    found -= {*LISTS, *(listing.parent for listing in LISTS)}
    assert found == {SAMPLES / name for name in EXPECTED}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name):
    expected, path = EXPECTED[name], SAMPLES / name
    flags = [*expected.get("flags", ())]
    flags += [word for marker in expected.get("missing", ()) for word in ("--missing", marker)]
    for key in ("question", "workflow"):
        flags += [f"--{key}", expected[key]] if key in expected else []
    result = cli("inspect", path, *flags, "--json")
    if result.exit_code:
        assert names(expected.get("or_refuses_naming"), result.stderr, path), result.stderr
        return
    summary = json.loads(result.stdout)
    questions = summary.get("by_question", {"": summary}).values()
    classes = sorted({name for question in questions for name in question["label_counts"]})
    found = summary | {"classes": classes, "known": summary["gold_tasks"]}
    keys = ["votes", "tasks", "workers"]
    keys += [key for key in ("classes", "known", "label_counts", "dropped") if key in expected]
    assert {key: found[key] for key in keys} == {key: expected[key] for key in keys}
    in_words = cli("inspect", path, *flags).stdout
    assert re.search(rf"Votes +{expected['votes']:,}\b", in_words)


@pytest.mark.parametrize(
    "name",
    ["prodigy_review.jsonl", "toloka_object_output.tsv", "zooniverse_answers_gain_pictures.csv"],
)
def test_a_sample_that_we_can_read_is_not_refused(name):
    assert read_votes(SAMPLES / "teams" / name).classes == EXPECTED[f"teams/{name}"]["classes"]


def test_a_label_studio_table_keeps_the_tasks_own_ids_where_they_are_unique():
    file = Path(__file__).parent / "exports/more/label_studio_data_has_label.csv"
    assert all(task.endswith(".jpg") for task in read_votes(file).tasks)
