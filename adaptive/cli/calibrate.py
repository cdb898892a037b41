"""adaptive-crowd calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show


def calibrate(
    votes: Annotated[str, Argument(help="The export of a pilot.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the scenario, a .toml file.")],
    tasks: options.Tasks = None,
    price: options.Price = None,
    fee: options.Fee = None,
    jobs: options.Cores = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    truth: options.PilotTruth = None,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Fit a scenario to a pilot, and check it against the pilot's own votes."""
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.jobs.calibration import calibration_document
    from adaptive.workflows.calibrate import scenario_path

    inputs = [votes, truth, *(model or ()), features, known, options.class_file(classes)]
    with claimed_outputs([scenario_path(out)], inputs, overwrite=overwrite):
        fit = adaptive.calibrate(
            votes,
            truth=truth,
            model=model,
            features=features,
            known=known,
            classes=classes,
            tasks=tasks,
            price=price,
            fee=fee,
            reading=reading,
            jobs=jobs,
        )
        fit.write(out)
    show(fit.summary | {"out": str(out)} if as_json else calibration_document(fit.figures, out))
