"""The commands, in the groups that --help shows."""

from collections.abc import Callable
from typing import Annotated

import typer

import adaptive
from adaptive.cli.aggregate import aggregate
from adaptive.cli.audit import audit
from adaptive.cli.bounds import bounds
from adaptive.cli.calibrate import calibrate
from adaptive.cli.compare import compare
from adaptive.cli.estimate import estimate
from adaptive.cli.explain import explain
from adaptive.cli.flags import Command, with_groups
from adaptive.cli.inspect import inspect
from adaptive.cli.judge import judge
from adaptive.cli.label_studio import label_studio
from adaptive.cli.next import next_votes
from adaptive.cli.plan import plan
from adaptive.cli.report import report
from adaptive.cli.run import run
from adaptive.cli.terminal import reporting_errors, show
from adaptive.reporting.document import Document

app = typer.Typer(
    help="Know what crowd labels will cost before you buy them, then buy fewer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Real jobs": (inspect, calibrate, plan, next_votes, label_studio, aggregate, audit),
    "Numbers and judges": (estimate, judge),
    "Simulation and replay": (run, compare, report, explain, bounds),
}
for panel, commands in _PANELS.items():
    for command in commands:
        name = command.__module__.rpartition(".")[2].replace("_", "-")
        app.command(name, cls=Command, rich_help_panel=panel)(
            reporting_errors(with_groups(command))
        )


def _show_version(wanted: bool) -> None:
    if wanted:
        show(Document([f"adaptive-crowd {adaptive.__version__}"]))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass
