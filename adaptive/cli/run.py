"""adaptive-crowd run"""

from typing import Annotated

from typer import Option

from adaptive.cli import options
from adaptive.cli.terminal import progress_bar, show


def run(
    source: options.Source,
    policy: Annotated[
        str | None, Option(help="A name, with settings if you like: 'delta(threshold=4)'.")
    ] = None,
    estimator: options.EstimatorName = None,
    votes_per_task: Annotated[
        float | None, Option(help="A budget of this many ordinary votes for each task.")
    ] = None,
    budget: Annotated[float | None, Option(help="The budget in money, fees included.")] = None,
    seed: options.Seed = None,
    changes: options.Changes = None,
    out: options.OutFolder = None,
    overwrite: options.Overwrite = False,
    xlsx: Annotated[bool, Option("--xlsx", help="Also write labels.xlsx.")] = False,
    as_json: options.AsJson = False,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    truth: options.Truth = None,
    choose_workers: options.ChooseWorkers = False,
    *,
    reading: options.Reading,
) -> None:
    """Run one policy once, and write its log and labels."""
    from adaptive.experiments.run import run_in_folder
    from adaptive.reporting.jobs.run import RunFigures, run_document

    keys = {"policy": policy, "budget.votes_per_task": votes_per_task, "budget.money": budget}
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
    with progress_bar("Buying votes") as bar:
        outcome, folder = run_in_folder(scenario, out, overwrite=overwrite, xlsx=xlsx, progress=bar)
    summary = outcome.summary | {"out": str(folder)}
    show(summary if as_json else run_document(RunFigures.of(summary), folder))
