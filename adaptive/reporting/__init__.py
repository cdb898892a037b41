"""Tables and pages, made from event logs and nothing else."""

from pathlib import Path

from adaptive.reporting.results import Results, read_results

__all__ = ["Results", "read_results", "write_report"]


def write_report(folder: Path, results: Results | None = None) -> Path:
    """Write `folder/report.html` from the logs under `folder`, and return its path.

    A caller that has already read the folder can pass its `results`, to save a pass over the logs.
    """
    results = results or read_results(folder)
    # The chart libraries take seconds to import, which a table or a bad log should not cost.
    from adaptive.reporting.writing import write_files

    return write_files(results, folder).page
