"""The benchmarks reach into the package and take minutes, so their parts run here, small."""

from importlib import import_module
from pathlib import Path

import orjson
import pytest

from adaptive.io.loader import load
from benchmarks import bare_loop, commands, forecasts, learning

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "examples" / "tutorial"
NEEDS_EXTRA = {"crowd_kit", "queueing"}
MODULES = {path.stem for path in (ROOT / "benchmarks").glob("[!_]*.py")} - NEEDS_EXTRA


@pytest.mark.parametrize("name", sorted(MODULES))
def test_a_benchmark_imports_without_starting(name, capsys):
    import_module(f"benchmarks.{name}")
    assert capsys.readouterr().out == ""


def test_a_forecast_is_scored_on_the_tasks_that_its_pilot_left_out(monkeypatch):
    truth = str(TUTORIAL / "pilot-truth.csv")
    files = load(TUTORIAL / "pilot.csv", truth=truth)
    monkeypatch.setattr(forecasts, "load", lambda name: files)
    monkeypatch.setattr(forecasts, "BUDGETS", (1,))
    pilot, rest = forecasts.split("dog", 0, 60)
    assert (len(pilot.fitted_tasks), len({*pilot.table.tasks, *rest.table.tasks})) == (60, 400)
    [(forecast, promise, real, _)] = forecasts.trial_of("dog", 0, 250)
    assert promise < forecast == pytest.approx(real, abs=0.08)


def test_a_measured_run_buys_and_logs_the_votes_that_it_is_timed_for(tmp_path):
    run = commands.measure_run(tmp_path, "fixed", 40)
    assert run.json["votes"] == 200
    assert (tmp_path / "events.jsonl").stat().st_size > 0


@pytest.mark.parametrize("writer", bare_loop.LOGGERS)
def test_the_bare_loop_logs_each_vote(writer, tmp_path):
    bare_loop.bare_loop(100, tmp_path / "log", bare_loop.LOGGERS[writer])
    events = [orjson.loads(line)["event"] for line in (tmp_path / "log").read_bytes().split()]
    assert events == ["vote"] * 100


def test_a_learning_run_has_the_figures_that_its_benchmark_reads():
    (run,) = learning.runs("pac-baseline", 0.2, False, 1)
    assert run["error"] < 0.2
    assert run["votes"] > run["examples"] > 0
