"""adaptive-crowd label-studio"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import news_only, show


def _running(text: str, metavar: str | None = None, *names: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Running", **limits)


def label_studio(
    project: Annotated[int, Option(metavar="N", min=1, help="The project's number.")],
    votes_per_task: Annotated[
        float | None, Option(help="A budget of this many more ordinary votes for each task.")
    ] = None,
    budget: Annotated[float | None, Option(help="The budget in money.")] = None,
    price: options.VotePrice = 1.0,
    policy: Annotated[str, Option(help="A name, with settings if you like.")] = "auto",
    estimator: options.EstimatorName = None,
    max_votes_per_task: Annotated[
        int | None, Option(min=1, help="Counting the votes that a task has already.")
    ] = None,
    team: Annotated[
        str | None,
        Option(metavar="FILE", help="Who annotates, by email. Else it is learnt from the server."),
    ] = None,
    annotators: Annotated[
        int | None,
        Option(metavar="N", min=1, help="How many people annotate. No task waits for one more."),
    ] = None,
    expert_project: Annotated[
        int | None, Option(metavar="N", min=1, help="The project in which experts work.")
    ] = None,
    expert_price: options.ExpertPrice = None,
    model: options.Models = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Use the project's own predictions as a model.")
    ] = False,
    features: options.Features = None,
    known: options.Known = None,
    seed: Annotated[int, Option(help="Breaks ties between tasks.")] = 0,
    out: Annotated[
        Path | None, Option(help="The job's folder. Else reports/label-studio-N.")
    ] = None,
    dry_run: Annotated[
        bool, _running("Show what would change, and change nothing.", None, "--dry-run")
    ] = False,
    once: Annotated[bool, _running("Make one pass, and exit.", None, "--once")] = False,
    restore: Annotated[
        bool, _running("Put back the settings that the job changed.", None, "--restore")
    ] = False,
    add: Annotated[
        str | None, _running("Add these tasks, parked if a job has begun, and exit.", "FILE")
    ] = None,
    poll: Annotated[float, _running("The wait between passes.", "SECONDS")] = 5.0,
    open_votes: Annotated[
        int | None, _running("Votes open at a time. Else a tenth of the tasks.", "N", min=1)
    ] = None,
    expire_after: Annotated[
        float, _running("Wait this long for an absent person.", "HOURS")
    ] = 24.0,
    timeout: Annotated[
        float, _running("The longest wait for the server.", "SECONDS", min=0.01, max=3600)
    ] = 60.0,
    as_json: options.AsJson = False,
    *,
    reading: options.Reading,
) -> None:
    """Run a live job on the server in LABEL_STUDIO_URL, with the token in LABEL_STUDIO_API_KEY."""
    from adaptive.reporting.jobs.live_job import live_document

    job = adaptive.label_studio(
        project,
        out,
        votes_per_task=votes_per_task,
        budget=budget,
        price=price,
        expert_price=expert_price,
        policy=policy,
        estimator=estimator,
        max_votes_per_task=max_votes_per_task,
        annotators=annotators,
        team=team,
        model=model or None,
        features=features,
        known=known,
        predictions=predictions,
        open_votes=open_votes,
        expire_after=expire_after,
        poll=poll,
        seed=seed,
        reading=reading,
        expert_project=expert_project,
        once=once,
        dry_run=dry_run,
        restore=restore,
        add=add,
        timeout=timeout,
        progress=news_only(),
    )
    show(job.summary if as_json else live_document(job))
