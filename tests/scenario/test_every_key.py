"""Wrong and extreme values in every key: a run that keeps the invariants, or the key's name."""

import math
import re
from datetime import date
from pathlib import Path

import pytest

from adaptive.data.errors import AdaptiveCrowdError
from adaptive.experiments.grid import Grid
from tests.scenario.invariants import run_and_check
from tests.scenario.keys import KEYS, VOTES, ends, shaped
from tests.support import cli, scenario, write_votes

NEVER_RIGHT = (math.nan, math.inf, -math.inf, 1e308, 10**400, date(2024, 1, 1))
DOUBTFUL = (0, -1, 5e-324, "x" * 300, "a\0b", "", True, [], {"x": 1})
# Allowed, and seconds to minutes of honest work.
SLOW = {
    "tasks.count": 20_000_000,
    "budget.votes_per_task": 10_000,
    "platform.expiry_minutes": 1e6,
    "tasks.per_hour": 0.001,
    "pools.crowd.seconds_per_answer": 1e6,
    "pools.crowd.abandon_share": 1,
    "learning.test_examples": 10_000_000,
    "estimators.kos.iterations": 10_000,
}


@pytest.fixture(autouse=True)
def _beside_a_vote_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(task, f"w{w}", (task + (w == task % 5)) % 2) for task in range(8) for w in range(5)]
    write_votes(Path(VOTES), rows)


def refusal(key, value):
    """The message, or None for a run that kept the invariants."""
    try:
        loaded = scenario({}, key.set_to(value))
        if key.name.startswith("compare."):
            Grid(loaded)
        else:
            run_and_check(loaded, Path("events.jsonl"))
    except AdaptiveCrowdError as error:
        return str(error)
    return None


def names(key, value, message):
    """The key or its flag. A file or a pool that does not exist is known by its own name."""
    last = key.name.rpartition(".")[2]
    missing = isinstance(value, str | list) and any(
        s in message for s in ("be read (", "known pool")
    )
    return missing or re.search(rf"\b{last.replace('_', '[_-]')}\b", message)


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_a_key_takes_a_value_or_is_named(key):
    for value in (shape for wrong in NEVER_RIGHT for shape in shaped(key.schema, wrong)):
        assert names(key, value, refusal(key, value) or ""), value
    values = [shape for value in DOUBTFUL for shape in shaped(key.schema, value)]
    for value in {repr(value): value for value in (*values, *ends(key.schema))}.values():
        if (key.name, value) not in SLOW.items() and (message := refusal(key, value)):
            assert names(key, value, message), (value, message)


@pytest.mark.parametrize(
    "change",
    ["seed=" + "9" * 5000, f"policy=fixed(overlap={'9' * 5000})", "seed=" + "[" * 5000],
    ids=["digits", "digits in brackets", "depth"],
)
def test_a_value_too_long_to_parse_is_named(change):
    result = cli("run", "marketplace", "--set", change)
    assert result.exit_code == 2
    assert f"marketplace: {change.partition('=')[0]}:" in result.stderr
