import csv
import json
import shlex

import pytest

import adaptive
from tests.comparing import PAIR, TINY, Troubled, blank_page, contents  # noqa: F401
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.usefixtures("blank_page")

SWEPT = """
[tasks]
count = 20
[policies.strict]
base = "delta"
threshold = 4
[compare]
policies = ["fixed", "strict", "delta(threshold=2)"]
votes_per_task = [1, 5]
replications = 2
accuracy = 0.9
[compare.sweep]
platform.fee = [0, 0.5]
"""


def table(folder, name):
    with (folder / f"comparison-{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_scenarios_grid_is_written_as_tidy_csv_and_json(tmp_path):
    (tmp_path / "swept.toml").write_text(SWEPT)
    out = tmp_path / "out"
    data = cli_json("compare", tmp_path / "swept.toml", "--out", out)
    saved = json.loads((out / "comparison.json").read_text())
    assert saved == {key: data[key] for key in saved}
    names = ("replications", "settings", "differences", "costs")
    runs, settings, differences, costs = (table(out, name) for name in names)
    assert list(map(len, (runs, settings, differences, costs))) == [24, 12, 12, 6]

    def scores(policy, row):
        keys = ("votes_per_task", "sweep.platform.fee")
        here = [r for r in runs if r["policy"] == policy and all(r[k] == row[k] for k in keys)]
        assert [run["seed"] for run in here] == ["0", "1"]
        return sum(float(run["accuracy"]) for run in here) / 2

    for row in settings:
        assert float(row["accuracy"]) == pytest.approx(scores(row["policy"], row))
        assert sum(int(n) for key, n in row.items() if key.startswith("stop_reasons.")) == 2
    for row in differences:
        gap = scores(row["policy"], row) - scores(row["other"], row)
        assert float(row["difference"]) == pytest.approx(gap)


def test_flags_the_logged_command_and_python_give_the_same_comparison(tmp_path):
    data = cli_json("compare", *PAIR, "--sweep", "platform.page_size=2,5", "--out", tmp_path / "a")
    first = json.loads(next(tmp_path.glob("a/runs/*/0/*")).read_text().splitlines()[0])
    cli_json(*shlex.split(first["comparison"]["command"])[1:], "--out", tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    found = adaptive.compare(
        "mixed-difficulty",
        tmp_path / "c",
        policies=["fixed", "delta"],
        votes_per_task=[3],
        replications=3,
        sweep={"platform.page_size": [2, 5], "tasks.count": [20]},
    )
    assert [row["accuracy"] for row in found["settings"]] == [
        row["accuracy"] for row in data["settings"]
    ]


def test_a_replay_says_what_its_intervals_cover(tmp_path):
    rows = [
        (task, worker, int((task + worker) % 3 > 0)) for task in range(9) for worker in range(5)
    ]
    votes = write_votes(tmp_path / "votes.csv", rows)
    words = ("--policy", "fixed", "--policy", "delta", "--votes-per-task", 3)
    text = cli("compare", votes, *words, "--out", tmp_path / "out").stdout
    assert "Intervals cover the order of the recorded votes, not a new crowd" in text
    assert "Agreement" in text
    assert "Hours" not in text


def test_replications_are_added_until_the_precision_is_reached(tmp_path):
    words = ("compare", *PAIR, "--precision", 0.12, "--out", tmp_path)
    short = cli_json(*words, "--max-replications", 4)
    assert (short["precision_reached"], short["differences"][0]["replications"]) == (False, 4)
    assert "--max-replications" in short["answer"]["cautions"][0]
    data = cli_json(*words)
    (row,) = data["differences"]
    assert (data["precision_reached"], data["kept_runs"]) == (True, 8)
    assert row["difference_high"] - row["difference"] <= 0.12
    assert 4 < row["replications"] < 100


def test_a_failing_replication_is_named_while_the_others_finish(tmp_path, monkeypatch):
    monkeypatch.setattr(Troubled, "started", 0)
    monkeypatch.setenv("TROUBLE", "raise")
    monkeypatch.setenv("TROUBLED_RUN", "1")
    policies = ("--policy", "delta", "--policy", "tests.comparing:Troubled")
    words = ("compare", *TINY, *policies, "--seed", 40, "--out", tmp_path, "--overwrite")
    result = cli(*words)
    assert result.exit_code == 1
    assert "failed with seed 41: Troubled raised ZeroDivisionError: no luck" in result.stderr
    assert "Incomplete." in result.stdout
    assert len(table(tmp_path, "replications")) == 9
    repeat = shlex.split(result.stderr.partition("To repeat it: ")[2].splitlines()[0])
    assert cli_json(*repeat[1:], "--out", tmp_path / ".alone")["seed"] == 41
    again = cli_json(*words)
    assert (again["kept_runs"], again["failures"], again["missing_runs"]) == (9, [], 0)


HUNDRED = ",".join(map(str, range(1, 101)))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sweep", "tasks.cont=1,2"], "Did you mean 'count'?"),
        (["--sweep", "tasks.count=5,-1"], "In the sweep: tasks.count = -1"),
        (["--sweep", "tasks.count"], "write KEY=V1,V2"),
        (["--sweep", "seed=1,2"], "Replications vary the seed"),
        (["--policy", "fixd"], "Did you mean 'fixed'?"),
        (["--policy", "fixed", "--precision", 0.01], "Give at least two"),
        (["--budget", 5], "not both"),
        (["--replications", 30_000], "120,000 runs. The most is"),
        # Far too many to list, so only a refusal that comes first can end this test.
        ([w for k in "abcde" for w in ("--sweep", f"tasks.{k}={HUNDRED}")], "40,000,000,000 set"),
        (["--scheduler", " "], "--scheduler is empty"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, words, message):
    result = cli("compare", *TINY, *words, "--out", tmp_path / "out")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "out").exists()
