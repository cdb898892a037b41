"""adaptive-crowd bounds"""

from typing import Annotated

from typer import Argument, Option

from adaptive.cli import options
from adaptive.cli.terminal import progress_bar, show, warn


def bounds(
    source: Annotated[str, Argument(metavar="SCENARIO", help="A file, or a bundled name.")],
    error: Annotated[float, Option(help="The share of wrong labels to aim for.")] = 0.05,
    constant: Annotated[float, Option(help="Your guess at the theorems' unknown C.")] = 1.0,
    rank: Annotated[int, Option(help="Your guess at the rank of the crowd's matrix F.")] = 1,
    simulate: Annotated[bool, Option(help="Find the votes that are needed in fact.")] = True,
    seed: options.Seed = None,
    changes: options.Changes = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what Lee and Shah's theorems promise, beside what is needed in fact."""
    scenario = options.scenario_from(source, changes, {"seed": seed})

    from adaptive.experiments.bounds import bounds as work_out
    from adaptive.reporting.jobs.bounds import bounds_document

    with progress_bar("Simulating") as progress:
        found = work_out(
            scenario, error, constant=constant, rank=rank, simulated=simulate, progress=progress
        )
    warn(found.warnings)
    show(found.summary if as_json else bounds_document(found))
