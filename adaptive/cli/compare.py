"""adaptive-crowd compare"""

from typing import Annotated

from typer import Exit, Option

from adaptive.cli import options
from adaptive.cli.terminal import progress_bar, remark, show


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
    measure: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Compare on this: accuracy, rmse, within_one, QUESTION.rmse, on_time_share...",
        ),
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
    from adaptive.experiments.compare import compare_in_folder
    from adaptive.reporting.report.comparison import comparison_document, failures_text
    from adaptive.scenario.commands import parse_sweeps

    keys = {
        "compare.policies": policy,
        "compare.votes_per_task": votes_per_task,
        "compare.money": budget,
        "compare.sweep": parse_sweeps(sweep) if sweep else None,
        "compare.replications": replications,
        "compare.measure": measure,
        "compare.accuracy": accuracy,
        "compare.level": level,
        "compare.precision": precision,
        "compare.max_replications": max_replications,
        "compare.copies": copies,
    }
    scenario = options.scenario_from(
        source,
        changes,
        {"estimator": estimator, "seed": seed, **keys},
        reading,
        truth=truth,
        choose_workers=choose_workers,
        model=model or None,
        features=features,
        known=known,
    )
    with progress_bar("Running replications") as bar:
        found = compare_in_folder(
            scenario, out, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=bar
        )
    show(found.summary if as_json else comparison_document(found))
    if found.failures:
        remark(failures_text(found.failures))
        raise Exit(1)
