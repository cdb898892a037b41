import re

import pytest

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.experiments.bounds import bounds
from adaptive.experiments.grid import Grid
from tests.support import ROOT, cli, scenario

ROWS = {
    "Tasks": "MAX_TASKS",
    "Workers": "MAX_WORKERS",
    "Votes": "MAX_VOTES",
    "Votes per task": "MAX_VOTES_PER_TASK",
    "Classes": "MAX_CLASSES",
    "Questions": "MAX_QUESTIONS",
    "Tasks ×": "MAX_CELLS",
    "Rows or columns": "MAX_BLOCK_SIDE",
    "Pools": "MAX_POOLS",
    "Money": "MAX_MONEY",
    "Hours": "MAX_HOURS",
    "Visits while the tasks": "MAX_IDLE_VISITS",
    "Visits while one page": "MAX_VISITS_PER_PAGE",
    "Features": "MAX_DIMENSIONS",
    "Feature values": "MAX_FEATURE_CELLS",
    "Tasks in `bounds`": "MAX_BOUNDS_TASKS",
    "Settings": "MAX_SETTINGS",
    "Runs": "MAX_RUNS",
    "Files and sheets": "MAX_PARTS",
    "Bytes of a vote": "MAX_FILE_BYTES",
    "Bytes of a scenario": "MAX_SCENARIO_BYTES",
}


def test_the_page_gives_every_limit_as_the_code_has_it():
    page = (ROOT / "docs/reference/files.md").read_text(encoding="utf-8")
    stated = {
        ROWS[max(filter(what.startswith, ROWS), key=len)]: int(figure.replace(",", ""))
        for what, figure in re.findall(r"^\| (.+) \| ([\d,]+) \|$", page, re.MULTILINE)
    }
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_a_job_of_ten_million_votes_is_allowed():
    table = {"tasks": {"count": 2_000_000, "classes": 10}, "pools": {"crowd": {"size": 100_000}}}
    assert scenario(table).terms(2_000_000).budget == 10_000_000


def pools(count):
    return {f"p{number}": {} for number in range(count)}


@pytest.mark.parametrize(
    ("key", "allowed", "refused", "beside"),
    [
        ("tasks.count", 20_000_000, 20_000_001, {}),
        ("tasks.classes", 1000, 1001, {}),
        ("tasks.classes", [*range(1000)], [*range(1001)], {}),
        ("tasks.count", 2_000_000, 2_000_001, {"tasks.classes": 200}),
        ("pools.crowd.size", 10_000_000, 10_000_001, {}),
        ("pools", pools(100), pools(101), {}),
        ("budget.votes_per_task", 10_000, 100_000, {}),
        ("budget.money", 200_000_000, 200_000_001, {}),
        ("budget.deadline_hours", 1_000_000, 1_000_001, {}),
        ("policies.delta.block_tasks", 2048, 2049, {}),
        ("policies.static.block_workers", 2048, 2049, {}),
        ("tasks.per_hour", 0.02, 0.01, {"tasks.arrival": "poisson"}),
        ("platform.expiry_minutes", 300_000, 400_000, {}),
        ("pools.crowd.seconds_per_answer", 1e5, 1e6, {"platform.page_size": 100}),
        ("learning.dimensions", 995, 996, {}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_scenario_is_read_up_to_a_limit_and_refused_past_it(key, allowed, refused, beside):
    scenario({}, {**beside, key: allowed})
    with pytest.raises(InputError, match=f"^test: {key.partition('.')[0]}"):
        scenario({}, {**beside, key: refused})


@pytest.mark.parametrize(
    "compare",
    [
        {
            "sweep": {
                key: [*range(1, 1001)] for key in ("tasks.count", "platform.fee", "gold.first")
            }
        },
        {"votes_per_task": [*range(501)], "replications": 1},
        {"replications": 25_001},
        {"precision": 0.01, "max_replications": 25_001},
    ],
)
def test_a_comparison_is_counted_before_any_setting_is_made(compare):
    with pytest.raises(InputError, match="The most is 2,000 settings and 100,000 runs"):
        Grid(scenario({"compare": compare}))


def test_bounds_refuses_too_many_tasks():
    with pytest.raises(InputError, match="at most 200,000 tasks"):
        bounds(scenario({"tasks": {"count": 200_001}}))


@pytest.mark.parametrize(
    ("name", "most"), [("a.toml", limits.MAX_SCENARIO_BYTES), ("a.csv", limits.MAX_FILE_BYTES)]
)
def test_a_file_is_refused_by_its_size(name, most, tmp_path):
    with (tmp_path / name).open("wb") as file:
        file.truncate(most + 1)  # sparse, so it takes no room
    result = cli("run", tmp_path / name, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert f"{most:,} bytes" in result.stderr
    assert not (tmp_path / "out").exists()
