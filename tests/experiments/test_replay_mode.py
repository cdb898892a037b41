"""A comparison's data says whether policies could choose a replay's workers."""

import csv

import pytest

from tests.comparing import blank_page  # noqa: F401
from tests.support import cli_json, write_votes

pytestmark = pytest.mark.usefixtures("blank_page")


@pytest.mark.parametrize(
    ("flags", "mode", "column", "cells"),
    [
        ("", False, "choose_workers", {"False"}),
        ("--choose-workers", True, "choose_workers", {"True"}),
        (
            "--sweep replay.choose_workers=true,false",
            None,
            "sweep.replay.choose_workers",
            {"True", "False"},
        ),
    ],
)
def test_the_json_and_every_table_name_the_mode(tmp_path, flags, mode, column, cells):
    rows = [(task, worker, (task + (worker == 0)) % 2) for task in range(9) for worker in range(5)]
    votes = write_votes(tmp_path / "votes.csv", rows)
    grid = f"--policy fixed --policy lead --votes-per-task 3 --replications 2 {flags}"
    found = cli_json("compare", votes, *grid.split(), "--out", tmp_path / "out")
    assert found["choose_workers"] is mode
    for name in ("settings", "differences", "replications"):
        lines = (tmp_path / "out" / f"comparison-{name}.csv").read_text().splitlines()
        assert {row[column] for row in csv.DictReader(lines)} == cells
