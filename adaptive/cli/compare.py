"""adaptive-crowd compare"""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

from adaptive.cli import options
from adaptive.cli.terminal import print_json, print_table, progress_bar, say, warn


def compare(
    source: options.Source,
    policy: Annotated[list[str] | None, Option(help="A policy to compare. Repeatable.")] = None,
    estimator: options.EstimatorName = None,
    votes_per_task: Annotated[
        list[float] | None, Option(help="A budget in ordinary votes for each task. Repeatable.")
    ] = None,
    budget: Annotated[list[float] | None, Option(help="A budget in money. Repeatable.")] = None,
    replications: Annotated[int | None, Option(help="Runs of each setting.")] = None,
    jobs: options.Jobs = 1,
    seed: options.Seed = None,
    changes: options.Changes = None,
    out: options.OutFolder = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    truth: options.Truth = None,
    choose_workers: options.ChooseWorkers = False,
    task_column: options.TaskColumn = None,
    worker_column: options.WorkerColumn = None,
    label_column: options.LabelColumn = None,
    missing: options.Missing = None,
) -> None:
    """Compare policies at equal budgets on shared seeds, and write a report."""
    keys = {
        "compare.policies": policy,
        "compare.votes_per_task": votes_per_task,
        "compare.money": budget,
        "compare.replications": replications,
    }
    scenario = options.scenario_from(locals(), keys)

    from adaptive.experiments.compare import compare as run_comparison
    from adaptive.experiments.folders import unused_folder
    from adaptive.experiments.run import check
    from adaptive.reporting import read_results, write_report

    warn(check(scenario))
    folder = out or unused_folder(f"{scenario.heading.name}-comparison")
    with progress_bar("Running replications") as progress:
        run_comparison(scenario, folder, jobs=jobs, overwrite=overwrite, progress=progress)
    results = read_results(folder)
    rows, report = results.table(), write_report(folder, results)
    if as_json:
        print_json({"settings": rows, "report": str(report)})
        return
    measure = f"{rows[0]['measure'].capitalize()} (95% interval)"
    if scenario.replay:
        mode = "choosing" if scenario.replay.choose_workers else "not choosing"
        say(f"Replay, {mode} workers. Intervals cover the order of votes, not a new crowd.\n")
    print_table(("Policy", "Votes per task", measure, "Spent", "Hours"), map(_line, rows))
    say(f"\nWrote {report}")


def _line(row: Mapping[str, Any]) -> tuple[str, ...]:
    accuracy = f"{row['accuracy']:.2%}"
    if row["accuracy_low"] is not None:
        accuracy += f" ({row['accuracy_low']:.2%} to {row['accuracy_high']:.2%})"
    hours = "" if row["hours"] is None else f"{row['hours']:,.1f}"
    return row["policy"], f"{row['votes_per_task']:g}", accuracy, f"{row['spent']:,.2f}", hours
