"""adaptive-crowd audit"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def audit(
    labels: Annotated[
        str,
        Argument(metavar="LABELS", help="A task, a label and perhaps a confidence in each row."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The audit's folder, the same in each call.")],
    accuracy: Annotated[
        float | None, Option(metavar="A", help="Certify this share of right labels, such as 0.95.")
    ] = None,
    checks: Annotated[
        int | None, Option(metavar="N", help="Only measure the accuracy, with so many checks.")
    ] = None,
    within: Annotated[
        int, Option(metavar="N", help="On a scale, a label this many steps off is still right.")
    ] = 0,
    level: Annotated[float, Option(metavar="P", help="How sure the promise is.")] = 0.95,
    seed: Annotated[int, Option(metavar="N", help="Fixes the draw.")] = 0,
    checked: Annotated[
        str | None, Option(metavar="FILE", help="A copy of to-check.csv that the expert filled in.")
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="FILE", help="Right answers that play the expert, to rehearse.")
    ] = None,
    tasks: Annotated[
        str | None, Option(metavar="FILE", help="Columns to show the expert, such as the text.")
    ] = None,
    price: Annotated[float | None, Option(metavar="X", help="What one check costs.")] = None,
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Certify or measure labels' accuracy, with few checks by an expert."""
    from adaptive.reporting.jobs.audit import audit_document

    found = adaptive.audit(
        labels,
        out,
        accuracy=accuracy,
        checks=checks,
        within=within,
        level=level,
        seed=seed,
        checked=checked,
        truth=truth,
        tasks=tasks,
        classes=classes,
        price=price,
        reading=reading,
    )
    show(found.summary if as_json else audit_document(found))
