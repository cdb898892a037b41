"""adaptive-crowd aggregate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def aggregate(
    votes: Annotated[str, Argument(help="A vote file.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the labels: CSV, or .xlsx.")],
    estimator: Annotated[str, Option(help="How votes become labels.")] = "auto",
    workers: Annotated[
        Path | None, Option(metavar="FILE", help="Also write each worker's votes and skill.")
    ] = None,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    prelabels: options.Prelabels = None,
    miss_cost: options.MissCost = None,
    skills: options.Skills = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a p_CLASS column for each class.")
    ] = False,
    tag_lists: Annotated[
        bool, Option("--tag-lists", help="Write a task's tags as a list, and not a row for each.")
    ] = False,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    truth: options.Truth = None,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Turn votes that you have already bought into labels."""
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.jobs.aggregation import aggregation_document
    from adaptive.workflows.miss_cost import parse_miss_cost

    inputs = [
        votes,
        *(model or ()),
        features,
        known,
        prelabels,
        skills,
        truth,
        options.class_file(classes),
    ]
    with claimed_outputs([out, workers], inputs, overwrite=overwrite):
        result = adaptive.aggregate(
            votes,
            estimator=estimator,
            model=model,
            features=features,
            known=known,
            classes=classes,
            prelabels=prelabels,
            miss_cost=parse_miss_cost(miss_cost or ()),
            skills=skills,
            truth=truth,
            reading=reading,
        )
        result.write(out, workers=workers, probabilities=probabilities, tag_lists=tag_lists)
    spammers = sum(result.workers["likely_spammer"]) if workers else None
    figures, files = result.figures, [*filter(None, (out, workers))]
    summary = {
        "estimator": estimator,
        **figures.summary,
        "likely_spammers": spammers,
        "out": str(out),
    }
    show(summary if as_json else aggregation_document(figures, estimator, spammers, files))
