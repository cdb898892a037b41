"""adaptive-crowd estimate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show
from adaptive.data.errors import InputError


def estimate(
    votes: Annotated[
        str | None, Argument(help="A vote file or a run's folder. Leave it out if there is none.")
    ] = None,
    tasks: Annotated[
        str | None,
        Option(metavar="FILE", help="All the tasks. Columns left and right give win rates."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Estimate for each group, such as system.")
    ] = None,
    cluster: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help="Make intervals hold for new values of this, such as prompt."
        ),
    ] = None,
    level: Annotated[float, Option(metavar="P", help="How often an interval should hold.")] = 0.95,
    precision: Annotated[
        float | None,
        Option(metavar="H", help="Say how many more tasks would bring each number to ± H."),
    ] = None,
    draw: Annotated[
        int | None, Option(metavar="N", help="Draw N more random tasks, as a round in --out.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A page with a chart (.html), or else the round, as in next."),
    ] = None,
    seed: Annotated[int, Option(help="Fixes the draw. Keep it the same throughout a job.")] = 0,
    model: options.Models = None,
    known: options.Known = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Estimate shares, mean ratings or win rates, with intervals that hold for any model."""
    from adaptive.io.round_file import ENDINGS
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.report.estimates import estimates_document
    from adaptive.workflows.estimate import is_page

    if draw is not None and not as_json and (out is None or is_page(out)):
        raise InputError("--draw needs a file for the round, such as --out round.csv.")
    inputs = [votes, tasks, *(model or ()), known, options.class_file(classes)]
    with claimed_outputs([out], inputs, overwrite=overwrite, also=ENDINGS):
        found = adaptive.estimate(
            votes,
            tasks=tasks,
            by=by,
            cluster=cluster,
            level=level,
            precision=precision,
            draw=draw,
            seed=seed,
            model=model,
            known=known,
            classes=classes,
            reading=reading,
        )
        if out:
            found.write(out)
    show(found.summary | {"out": out and str(out)} if as_json else estimates_document(found, out))
