"""adaptive-crowd report"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from adaptive.cli import options
from adaptive.cli.terminal import print_json, say


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or a comparison.")],
    as_json: options.AsJson = False,
) -> None:
    """Write DIR/report.html from the logs in DIR."""
    from adaptive.reporting import write_report

    path = write_report(folder)
    if as_json:
        print_json({"report": str(path)})
    else:
        say(f"Wrote {path}")
