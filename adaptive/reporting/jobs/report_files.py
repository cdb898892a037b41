"""The files that `report` wrote."""

from dataclasses import dataclass, field
from pathlib import Path

from adaptive.reporting.document import Document
from adaptive.reporting.jobs.result import IF_GIVEN, Result
from adaptive.reporting.logs.results import AuditStanding


@dataclass(frozen=True)
class ReportFiles(Result):
    """The files of a report, and how each audit that was found bears on its labels."""

    report: Path
    partial: bool
    markdown: Path | None = field(default=None, metadata=IF_GIVEN)
    charts: list[Path] | None = field(default=None, metadata=IF_GIVEN)
    audits: dict[str, AuditStanding] | None = field(default=None, metadata=IF_GIVEN)


def files_document(files: ReportFiles) -> Document:
    """Where the report was written."""
    written = [f"Wrote {path}" for path in (files.report, files.markdown) if path]
    written += [f"Wrote the charts in {chart.parent}" for chart in (files.charts or [])[:1]]
    return Document(["\n".join(written)])
