"""adaptive-crowd compare"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from adaptive.cli import options
from adaptive.cli.terminal import print_json, print_table, progress_bar, remark, say, warn
from adaptive.data.errors import TakenError

if TYPE_CHECKING:
    from adaptive.reporting import Results

_FAILURES_SHOWN = 10


def compare(
    source: options.Source,
    policy: Annotated[list[str] | None, Option(help="A policy to compare. Repeatable.")] = None,
    estimator: options.EstimatorName = None,
    votes_per_task: Annotated[
        list[float] | None, Option(help="A budget in ordinary votes for each task. Repeatable.")
    ] = None,
    budget: Annotated[list[float] | None, Option(help="A budget in money. Repeatable.")] = None,
    replications: Annotated[int | None, Option(help="Runs of each setting.")] = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="KEY=V1,V2", help="Values of a scenario key to try. Repeatable."),
    ] = None,
    accuracy: Annotated[
        float | None, Option(help="The target to price, such as 0.95. Else what fixed reaches.")
    ] = None,
    level: Annotated[
        float | None, Option(help="Confidence for differences and costs. Else 0.95.")
    ] = None,
    precision: Annotated[
        float | None,
        Option(help="Add replications until differences are known to ± this, such as 0.005."),
    ] = None,
    max_replications: Annotated[
        int | None, Option(help="Where --precision gives up. Else 100.")
    ] = None,
    copies: Annotated[
        int | None, Option(help="Reseeded copies of each policy, to show what chance alone does.")
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    seed: options.Seed = None,
    changes: options.Changes = None,
    out: options.OutFolder = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    truth: options.Truth = None,
    choose_workers: options.ChooseWorkers = False,
    *,
    reading: options.Reading,
) -> None:
    """Compare policies at equal budgets on shared seeds, and write a report."""
    from adaptive.scenario.commands import parse_sweeps

    keys = {
        "compare.policies": policy,
        "compare.votes_per_task": votes_per_task,
        "compare.money": budget,
        "compare.sweep": parse_sweeps(sweep) if sweep else None,
        "compare.replications": replications,
        "compare.accuracy": accuracy,
        "compare.level": level,
        "compare.precision": precision,
        "compare.max_replications": max_replications,
        "compare.copies": copies,
    }
    scenario = options.scenario_from(
        source, changes, {"estimator": estimator, "seed": seed, **keys}
    )
    from adaptive.scenario.sources import with_vote_flags

    aids = {"model": model or None, "features": features, "known": known}
    scenario = with_vote_flags(
        scenario, reading, truth=truth, choose_workers=choose_workers, **aids
    )

    from adaptive.experiments.compare import run_grid
    from adaptive.experiments.folders import replication_logs
    from adaptive.experiments.grid import Grid
    from adaptive.experiments.resume import usable_folders

    grid = Grid(scenario)
    warn(grid.warnings)
    for folder in [out] if out else usable_folders(scenario.heading.name, grid):
        try:
            with progress_bar("Running replications") as bar:
                comparison = run_grid(
                    grid, folder, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=bar
                )
            break
        except TakenError:
            # Until it has a log, a default folder may belong to any comparison.
            if out or replication_logs(folder):
                raise
        except (KeyboardInterrupt, OSError) as error:
            if not isinstance(error, PermissionError) and replication_logs(folder):
                error.add_note(f"Finished runs are kept in {folder}. The same command resumes.")
            raise
    data = comparison.data
    if as_json:
        print_json(data)
    elif comparison.results:
        if scenario.replay and "replay.choose_workers" not in grid.plan.sweep:
            say(f"Replay, {'' if scenario.replay.choose_workers else 'not '}choosing workers.\n")
        _print(comparison.results, data)
    if data["failures"]:
        _print_failures(data["failures"])
        raise Exit(1)


def _print(results: "Results", data: Mapping[str, Any]) -> None:
    from adaptive.reporting.render import verdicts, words
    from adaptive.reporting.render.advice import advise
    from adaptive.reporting.statistics.choice import choose
    from adaptive.reporting.statistics.costs import costs_to_target
    from adaptive.reporting.statistics.paired import judge

    measure = f"{results.measure.capitalize()} (95% interval)"
    settings = [["Policy", "Votes per task", measure, "Spent", "Hours"]]
    settings += [_line(row, words.sweep(row["sweep"])) for row in data["settings"]]
    if not results.setup.timed:
        settings = [line[:-1] for line in settings]
    differences = verdicts.difference_table(judge(results), results.design)
    costs = verdicts.cost_table(costs_to_target(results), results)
    for header, *rows in (settings, differences, costs):
        if rows:
            print_table(header, rows)
            say()
    answer = data["answer"]
    points = [f"{p.title}: {p.figure}\n  {p.text}" for p in advise(choose(results), results)]
    say("\n".join([f"{answer['headline']}.", *points, "", *answer["sentences"]]))
    for caution in answer["cautions"]:
        say(f"Note: {caution}")
    if data["kept_runs"]:
        say(f"\nKept {words.count(data['kept_runs'], 'finished run')} from before.")
    if data["kept_from_other_version"]:
        say("Another version made them, and this one's may differ. --overwrite runs them afresh.")
    say(f"\nWrote {data['report']}, with CSV and JSON beside it.")


def _line(row: Mapping[str, Any], sweep: str) -> list[str]:
    accuracy = "" if row["accuracy"] is None else f"{row['accuracy']:.2%}"
    if row["accuracy_low"] is not None:
        accuracy += f" ({row['accuracy_low']:.2%} to {row['accuracy_high']:.2%})"
    hours = "" if row["hours"] is None else f"{row['hours']:,.1f}"
    policy = f"{row['policy']}, {sweep}" if sweep else row["policy"]
    return [policy, f"{round(row['votes_per_task'], 2):g}", accuracy, f"{row['spent']:,.2f}", hours]


def _print_failures(failures: Sequence[Mapping[str, Any]]) -> None:
    lines = [
        f"Error: {failure['policy']} failed with seed {failure['seed']}: {failure['error']}\n"
        f"  To repeat it: {failure['command']}"
        for failure in failures[:_FAILURES_SHOWN]
    ]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"{len(failures) - _FAILURES_SHOWN:,} more failed; --json lists them all.")
    lines.append("Finished runs are kept. The same command tries the failed ones again.")
    remark("\n".join(lines))
