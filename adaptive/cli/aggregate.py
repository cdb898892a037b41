"""adaptive-crowd aggregate"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.quality import agreement_line, print_by_class, print_confidence
from adaptive.cli.sources import print_sources
from adaptive.cli.terminal import print_json, print_table, say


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
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    truth: options.Truth = None,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Turn votes that you have already bought into labels."""
    from adaptive.io.writing import claimed_outputs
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
        result.write(out, workers=workers, probabilities=probabilities)
    spammers = sum(result.workers["likely_spammer"]) if workers else None
    summary = {
        "estimator": estimator,
        **result.summary,
        "likely_spammers": spammers,
        "out": str(out),
    }
    if as_json:
        print_json(summary)
        return
    print_table(("", ""), _lines(summary), left=2)
    print_by_class(summary["by_class"])
    print_sources(summary)
    print_confidence(summary)
    say(f"\nWrote {out}" + (f" and {workers}" if workers else ""))


def _lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Estimator", summary["estimator"]
    yield "Votes", f"{summary['votes']:,} on {summary['tasks']:,} tasks"
    yield "Workers", f"{summary['workers']:,}"
    if summary["likely_spammers"] is not None:
        yield "Likely spammers", f"{summary['likely_spammers']:,}"
    yield agreement_line(summary["krippendorff_alpha"])
    yield "Mean confidence", f"{summary['mean_confidence']:.2%}"
    if summary["accuracy"] is not None:
        yield "Accuracy", f"{summary['accuracy']:.2%} on {summary['scored_tasks']:,} tasks"
