"""adaptive-crowd report"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from adaptive.cli import options
from adaptive.cli.terminal import show


class Image(StrEnum):
    svg = "svg"
    png = "png"


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or a comparison.")],
    markdown: Annotated[
        bool, Option("--markdown", help="Also write DIR/report.md, and the charts that it shows.")
    ] = False,
    charts: Annotated[Image | None, Option(help="Also write each chart to DIR/charts.")] = None,
    show_workers: Annotated[
        bool, Option("--show-workers", help="Name workers, whose ids are otherwise hidden.")
    ] = False,
    audit: Annotated[
        Path | None, Option(metavar="DIR", help="An audit of these labels that is kept elsewhere.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write DIR/report.html from the logs in DIR."""
    from adaptive.reporting.jobs.report_files import files_document
    from adaptive.workflows.report import report as write

    files = write(
        folder,
        markdown=markdown,
        charts=charts.value if charts else None,
        show_workers=show_workers,
        audit=audit,
    )
    show(files.summary if as_json else files_document(files))
