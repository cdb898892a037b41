"""Results, and how they are shown.

A job's typed result (`jobs`), or the logs of a run or a comparison (`report`), become one
`document`, which `render` shows in a terminal, as a page or as Markdown. The functions here import
what they need when they are called, so that a document costs no numerical or chart library.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adaptive.reporting.logs.results import Results


def read_results(folder: Path) -> "Results":
    """Read every `events.jsonl` under `folder`."""
    from adaptive.reporting.logs.results import read_folder

    return read_folder(folder)


def prepare_report() -> None:
    """Do the seconds of a report's work that need no results. It is kept for the process."""
    from adaptive.reporting.render.page import chart_scripts

    chart_scripts()


def write_report(folder: Path, results: "Results | None" = None) -> Path:
    """Write `folder/report.html` from the logs under `folder`, and return its path.

    A caller that has already read the folder can pass its `results`, to save a pass over the logs.
    """
    results = results or read_results(folder)  # a bad log should not wait for the chart libraries
    from adaptive.reporting.report.report import write_files

    return write_files(results, folder).report
