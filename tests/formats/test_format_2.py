"""Live logs of format 2, which every later version must open. Never write them again."""

import json
import shutil
from pathlib import Path

import pytest

from adaptive import Campaign
from adaptive.reporting import read_results, write_report
from tests.support import cli_json

FORMATS = Path(__file__).parent


@pytest.fixture
def log(tmp_path):
    return shutil.copytree(FORMATS / "2" / "live", tmp_path / "live") / "events.jsonl"


def test_the_job_resumes_with_all_that_happened_to_it(log):
    with Campaign.resume(log) as campaign:
        assert (campaign.spent, campaign.budget, campaign.overrun) == (0.8, 0.8, 0.05)
        assert campaign.open_assignments() == [("b.jpg", None, "crowd", "vote", 1400)]
        assert [vote for vote in campaign.votes() if vote.task != "a.jpg"] == [
            ("b.jpg", "ann", "dog"),
            ("c.jpg", "dr", "fox"),
        ]
        labels = {task: (label, votes) for task, label, _, votes in campaign.finish()}
    assert labels == {"a.jpg": ("cat", 4), "b.jpg": ("dog", 1), "c.jpg": ("fox", 1)}


def test_a_call_that_lacks_its_last_line_does_not_count(log):
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:-1]))
    assert read_results(log.parent).table()[0]["spent"] == pytest.approx(0.7)
    with Campaign.resume(log) as campaign:
        assert campaign.spent == 0.7


def test_it_is_reported_and_explained(log):
    report = write_report(log.parent, read_results(log.parent)).read_text(encoding="utf-8")
    for sentence in (
        "4 answers came late or unasked, and cost 0.65.",
        "topped up by 0.60, to 0.80.",
        "1 edit and 1 deletion",
        "The class fox was added",
    ):
        assert sentence in report
    assert [step["what"] for step in cli_json("explain", str(log), "c.jpg")["steps"]][2:] == [
        "dr voted fox (an expert, unasked)",
        "ann's vote for cat was deleted",
    ]


def test_a_log_of_format_1_changes_one_digit_and_only_when_it_is_written_to(log):
    log.write_bytes(old := (FORMATS / "1" / "live" / "events.jsonl").read_bytes())
    Campaign.resume(log).close()
    assert log.read_bytes() == old
    with Campaign.resume(log) as campaign:
        campaign.amend("a.jpg", "ann", "dog")
    assert log.read_bytes().startswith(old.replace(b'"format":1', b'"format":3'))
    with Campaign.resume(log) as campaign:
        assert ("a.jpg", "ann", "dog") in campaign.votes()


def test_the_fixture_is_still_of_format_2(log):
    assert json.loads(log.read_bytes().splitlines()[0])["format"] == 2


def test_a_finished_job_keeps_the_labels_that_its_release_gave(tmp_path):
    log = shutil.copytree(FORMATS / "2" / "finished", tmp_path / "job") / "events.jsonl"
    assert list(Campaign.resume(log).labels()) == [
        ("a.jpg", "cat", 0.7239, 1),
        ("b.jpg", "cat", 0.7239, 1),
        ("c.jpg", "dog", 0.7407, 1),
        ("d.jpg", "cat", 0.5024, 0),
    ]
    assert log.read_bytes() == (FORMATS / "2" / "finished" / "events.jsonl").read_bytes()
