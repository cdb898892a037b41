"""adaptive-crowd next"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def next_votes(
    export: Annotated[str, Argument(metavar="VOTES", help="The job's export so far.")],
    out: Annotated[
        Path,
        Option(metavar="FILE", help="The round: .csv, .tsv, .xlsx, or .json for Label Studio."),
    ],
    votes: Annotated[
        int | None, Option(metavar="N", help="How many votes to buy in this round.")
    ] = None,
    total_votes: Annotated[
        int | None,
        Option(metavar="N", help="The whole job's budget. Alone, it also sizes the round."),
    ] = None,
    tasks: Annotated[
        str | None,
        Option(metavar="FILE", help="The open tasks and their columns. Else those in the export."),
    ] = None,
    team: Annotated[
        str | None,
        Option(metavar="FILE", help="Who labels: worker, and optionally capacity in tasks."),
    ] = None,
    pending: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A round that the team is still working on. Repeatable."),
    ] = None,
    open_crowd: Annotated[
        bool, Option("--open-crowd", help="People who have not voted yet will come.")
    ] = False,
    policy: Annotated[str, Option(help="A name, with settings if you like.")] = "auto",
    estimator: options.EstimatorName = None,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    price: options.VotePrice = 1.0,
    expert_price: options.ExpertPrice = None,
    accuracy: Annotated[
        float | None,
        Option(metavar="A", help="What an audit must certify. It changes only the advice."),
    ] = None,
    prelabels: options.Prelabels = None,
    miss_cost: options.MissCost = None,
    skills: options.Skills = None,
    max_votes_per_task: Annotated[
        int | None, Option(min=1, help="Counting the votes that a task has already.")
    ] = None,
    seed: Annotated[int, Option(help="Breaks ties between tasks.")] = 0,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Say which tasks of a live job should get the next votes."""
    from adaptive.io.round_file import ENDINGS
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.jobs.next_round import round_document
    from adaptive.workflows.miss_cost import parse_miss_cost

    inputs = [
        export,
        tasks,
        team,
        *(pending or ()),
        prelabels,
        *(model or ()),
        features,
        known,
        skills,
        options.class_file(classes),
    ]
    with claimed_outputs([out], inputs, overwrite=overwrite, also=ENDINGS):
        chosen = adaptive.next_round(
            export,
            votes,
            total_votes=total_votes,
            tasks=tasks,
            team=team,
            pending=pending or None,
            open_crowd=open_crowd,
            policy=policy,
            estimator=estimator,
            classes=classes,
            prelabels=prelabels,
            model=model,
            features=features,
            known=known,
            price=price,
            expert_price=expert_price,
            accuracy=accuracy,
            miss_cost=parse_miss_cost(miss_cost or ()),
            skills=skills,
            max_votes_per_task=max_votes_per_task,
            reading=reading,
            seed=seed,
        )
        chosen.write(out)
    show(chosen.summary | {"out": str(out)} if as_json else round_document(chosen.figures, out))
