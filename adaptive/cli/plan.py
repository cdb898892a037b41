"""adaptive-crowd plan"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import show, status_line


def plan(
    source: Annotated[
        str, Argument(help="A scenario file, a bundled scenario's name, or a pilot's export.")
    ],
    accuracy: Annotated[
        float | None, Option(help="The share of labels that must be right, such as 0.95.")
    ] = None,
    within: Annotated[
        int, Option(metavar="N", help="On a scale, a label this many steps off is still right.")
    ] = 0,
    on_time: Annotated[
        float | None,
        Option(help="With a team: the share of tasks to label by their due time. Else 0.95."),
    ] = None,
    budget: Annotated[
        float | None, Option(help="In place of --accuracy: what does this much money buy?")
    ] = None,
    tasks: options.Tasks = None,
    deadline: Annotated[
        str | None, Option(metavar="TIME", help="Such as 36h or 5d. A bare number is hours.")
    ] = None,
    policy: Annotated[list[str] | None, Option(help="Search only this policy. Repeatable.")] = None,
    price: options.Price = None,
    fee: options.Fee = None,
    certify: Annotated[
        bool, Option("--certify", help="Add the cost of an audit that certifies the target.")
    ] = False,
    expert_price: Annotated[
        float | None, Option(metavar="MONEY", help="What one check costs, in money like --price.")
    ] = None,
    seed: options.Seed = None,
    changes: options.Changes = None,
    jobs: options.Cores = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the plan as a page, a .html file.")
    ] = None,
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
    """Find the least money or staff for an accuracy, or the best accuracy for a budget."""
    from adaptive.io.writing import claimed_outputs
    from adaptive.reporting.jobs.plan import page_path
    from adaptive.reporting.jobs.plan_document import plan_document
    from adaptive.reporting.report.staffing import Staffing, staffing_document
    from adaptive.scenario.commands import parse_changes

    pages = [page_path(out)] if out else []
    inputs = [source, truth, *(model or ()), features, known, options.class_file(classes)]
    with claimed_outputs(pages, inputs, overwrite=overwrite), status_line("Planning") as status:
        found = adaptive.plan(
            source,
            accuracy=accuracy,
            within=within,
            on_time=on_time,
            budget=budget,
            deadline=deadline,
            policies=policy,
            truth=truth,
            model=model,
            features=features,
            known=known,
            classes=classes,
            tasks=tasks,
            price=price,
            fee=fee,
            certify=certify,
            expert_price=expert_price,
            reading=reading,
            seed=seed,
            changes=parse_changes(changes),
            jobs=jobs,
            progress=lambda runs: status(f"Planning: {runs} runs so far"),
        )
        if out:
            found.write(out)
    if as_json:
        show(found.summary | {"out": out and str(out)})
    elif isinstance(found, Staffing):
        show(staffing_document(found, out))
    else:
        show(plan_document(found, out))
