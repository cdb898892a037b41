"""adaptive-crowd calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import print_json, print_table, say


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
    if as_json:
        print_json({**fit.summary, "out": str(out)})
        return
    origins = fit.summary["origins"]
    measure = "Accuracy" if fit.summary["with_truth"] else "Agreement with inferred labels"
    say(f"{measure}, on the fitted crowd and on the pilot's own votes:\n")
    rows = [(policy, count, f"{a:.1%}", f"{b:.1%}") for policy, count, a, b in fit.check]
    print_table(("Policy", "Votes per task", "Simulated", "Replayed"), rows)
    if pools := fit.scenario.model_pools:
        say()
        models = [
            (p.name, f"{p.accuracy:.1%}", "-" if p.labels_only else f"{p.overconfidence:g}")
            for p in pools
        ]
        print_table(("Model", measure.split()[0], "Overconfidence"), models)
    assumed = [key.rpartition(".")[2] for key, origin in origins.items() if origin == "assumed"]
    say(f"\nWrote {out}. Check what it assumes: {', '.join(dict.fromkeys(assumed))}.")
