"""The files of a report."""

from dataclasses import dataclass
from pathlib import Path

from adaptive.core.files import replacing
from adaptive.reporting import page
from adaptive.reporting.contents import gather
from adaptive.reporting.exports import ChartFormat, write_charts
from adaptive.reporting.markdown import render as render_markdown
from adaptive.reporting.results import Results


@dataclass(frozen=True)
class Written:
    page: Path
    markdown: Path | None
    charts: list[Path]


def write_files(
    results: Results,
    folder: Path,
    *,
    markdown: bool = False,
    charts: ChartFormat | None = None,
    show_workers: bool = False,
) -> Written:
    """Markdown links to the charts, so it brings them along: as SVG unless `charts` says PNG."""
    contents, form = gather(results, show_workers), charts or "svg"
    html = _write(folder / "report.html", page.render(contents))
    images = write_charts(contents.sections, folder, form) if charts or markdown else []
    text = _write(folder / "report.md", render_markdown(contents, form)) if markdown else None
    return Written(html, text, images)


def _write(path: Path, text: str) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())
    return path
