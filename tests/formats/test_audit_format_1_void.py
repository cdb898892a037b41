"""`report` promises nothing for an audit of format 1 whose folder shows that it is void."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support import cli_json

FORMATS = Path(__file__).parent
ROUNDS = FORMATS / "audit-1-rounds"


@pytest.fixture
def job(tmp_path):
    return shutil.copytree(FORMATS / "1/simulation", tmp_path / "job")


def standings(job, labels, *audits):
    shutil.copy(labels, job / "labels.csv")
    for name in audits:
        shutil.copytree(ROUNDS / name, job / name)
    return cli_json("report", job)["audits"]


def test_an_audit_that_repeats_an_earlier_draw_is_void(job):
    names = ("done", "of-the-output", "of-the-output-with-a-new-seed")
    found = standings(job, ROUNDS / "done/labels.csv", *names)
    assert [found[name] for name in names] == ["holds", "void", "unfinished"]


def test_an_audit_that_took_the_labels_for_checks_is_void(job):
    assert standings(job, ROUNDS / "ours.csv", "done") == {"done": "holds"}
    # What format 1 wrote when --checked was the labels file itself.
    certificate, state = job / "done/certificate.json", job / "done/audit.json"
    facts = json.loads(certificate.read_text()) | {
        "corrected": 0,
        "checks": 47,
        "extra_checks": 153,
    }
    certificate.write_text(json.dumps(facts))
    written = [hashlib.sha256(certificate.read_bytes()).hexdigest()]
    state.write_text(json.dumps(json.loads(state.read_text()) | {"written": written}))
    assert cli_json("report", job)["audits"] == {"done": "void"}
    assert "At least 75%" not in (job / "report.html").read_text(encoding="utf-8")
