"""An audit that was begun with format 2 goes on with the same draw. Never edit audit-2."""

import shutil
from pathlib import Path

import adaptive

STORED = Path(__file__).with_name("audit-2")


def test_a_stored_audit_goes_on_where_it_stopped(tmp_path):
    folder = shutil.copytree(STORED / "folder", tmp_path / "folder")
    rows = (folder / "to-check.csv").read_text().splitlines()[1:]
    first, *rest = (row.split(",")[0] for row in rows)
    # The folder remembers that `c` is a class, and that the expert was shown `text`.
    checked = {"task": [first], "text": ["a"], "label": ["c"]}
    audit = adaptive.audit(STORED / "ours.csv", folder, accuracy=0.7, checked=checked)
    assert (audit.status, audit.to_check, audit.warnings) == ("check_more", rest, [])
    assert (audit.checks, audit.summary["unanswerable"]) == (4, 1)
