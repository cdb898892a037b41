"""adaptive-crowd judge"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def judge(
    votes: Annotated[str, Argument(help="A vote file, in which people share some tasks.")],
    model: Annotated[
        list[str], Option(metavar="FILE", help="A model's labels or probabilities. Repeatable.")
    ],
    margin: Annotated[
        float,
        Option(
            metavar="E",
            help="How much worse it may be: 0.1 for a crowd, 0.15 if skilled, 0.2 for experts.",
        ),
    ] = 0.1,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page with a chart, a .html file.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Test whether a model can stand in for the annotators."""
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.report.judges import judgement_document, page_path

    inputs = [votes, *model, options.class_file(classes)]
    with claimed_outputs([page_path(out)] if out else [], inputs, overwrite=overwrite):
        found = adaptive.judge(votes, model=model, margin=margin, classes=classes, reading=reading)
        if out:
            found.write(out)
    show(found.summary | {"out": out and str(out)} if as_json else judgement_document(found, out))
