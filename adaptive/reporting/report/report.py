"""The report of a run or a comparison as a document, and its files."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from adaptive.io.files import Drafts
from adaptive.reporting import words
from adaptive.reporting.document import (
    Blocks,
    Bullets,
    Cards,
    Code,
    Document,
    Fold,
    Glossary,
    Item,
    Links,
    Section,
    Text,
    Title,
)
from adaptive.reporting.jobs.report_files import ReportFiles
from adaptive.reporting.logs.results import Results
from adaptive.reporting.render.chart_files import ChartFormat, draw_charts
from adaptive.reporting.render.markdown import render as render_markdown
from adaptive.reporting.render.page import render as render_page
from adaptive.reporting.report import phrases
from adaptive.reporting.report.accuracy import accuracy_section
from adaptive.reporting.report.charts import policy_styles
from adaptive.reporting.report.conclusion import advise, conclude
from adaptive.reporting.report.difficulty import effort_section, gap_section, measures_section
from adaptive.reporting.report.labels import audit_section, classes_section, confidence_section
from adaptive.reporting.report.questions import questions_section, scale_section
from adaptive.reporting.report.service import service_section
from adaptive.reporting.report.spending import spend_section
from adaptive.reporting.report.stages import hardest_section, stages_section
from adaptive.reporting.report.sweep import sweep_section
from adaptive.reporting.report.tables import (
    differences_section,
    results_section,
    sensitivity_section,
    target_section,
)
from adaptive.reporting.report.workers import workers_section
from adaptive.reporting.statistics.choice import recommend

_SOURCE_KINDS = {"simulation": "Simulation", "replay": "Replayed votes", "live": "Live job"}
_FOR_RESEARCHERS = {"differences", "stages", "effort", "gap", "measures"}


def report_document(results: Results, show_workers: bool = False) -> Document:
    """The answer, the charts that bear on it, every setting's figures, and then the detail."""
    sections = _sections(replace(results, advised=recommend(results).setting), show_workers)
    # These come before the table, which can run to several screens.
    opening = [s for s in sections if s.anchor in ("sweep", results.measure, "questions", "target")]
    if len(results.settings) == 1:  # there is nothing to choose, so its story comes first
        opening = [s for s in sections if s.anchor in ("stages", "spend")] + opening
    if results.is_service:
        first = [s for s in sections if s.anchor in ("sweep", "time")]
        opening = first + [s for s in opening if s not in first]
    research = [s for s in sections if s.anchor in _FOR_RESEARCHERS and s not in opening]
    rest = [results_section(results), *(s for s in sections if s not in opening + research)]
    footer = _footer(results)
    links = [(section.anchor, section.title) for section in rest]
    links += [("research", "For researchers")] * bool(research)
    links += [(footer.anchor, footer.title)] * bool(footer.title)
    blocks = [
        *answer_blocks(results),
        *opening,
        Links(links) if len(sections) > 2 else None,
        *rest,
        Fold(f"For researchers: {' · '.join(s.title for s in research)}", research, "research"),
        footer,
    ]
    name = f"{results.setup.source}: labelling report{' (partial)' * results.partial}"
    return Document(blocks, name, narrow=False)


def _sections(results: Results, show_workers: bool = False) -> list[Section]:
    """The sections for which the logs have something to show."""
    sections = (
        sweep_section(results),
        accuracy_section(results),
        questions_section(results),
        audit_section(results),
        differences_section(results),
        target_section(results),
        scale_section(results, show_workers),
        stages_section(results),
        spend_section(results),
        hardest_section(results),
        effort_section(results),
        gap_section(results),
        confidence_section(results),
        classes_section(results),
        service_section(results),
        workers_section(results, show_workers),
        sensitivity_section(results),
        measures_section(results),
    )
    return [section for section in sections if section is not None]


def answer_blocks(results: Results) -> Blocks:
    """What to set, what that buys and how sure it is, with the cautions and the evidence."""
    choice, conclusion = recommend(results), conclude(results)
    setups = {s.policy: s.runs[0].setup for s in (choice.setting, *results.settings)}
    styles = policy_styles(results.policies)
    yield Title(conclusion.headline, "Labelling report", results.setup.source, _facts(results))
    yield Text(_partial(results), "warning", "Partial report.")
    yield Cards(advise(choice, results))
    yield Glossary([Item(p, phrases.policy_line(setup), styles[p]) for p, setup in setups.items()])
    yield Bullets(conclusion.cautions, cautions=True)
    if conclusion.sentences[1:]:  # one alone says no more than the cards
        yield Fold("The evidence", [Bullets(conclusion.sentences)])


def _footer(results: Results) -> Section:
    setup = results.setup
    given = (run.setup.command for setting in results.settings for run in setting.runs)
    commands = "\n".join(dict.fromkeys(filter(None, given)))
    scenario = json.dumps(setup.scenario, indent=2, ensure_ascii=False) if setup.scenario else ""
    which = " of the first run" if len(results.settings) > 1 else ""
    blocks: Blocks = [
        Code(commands),
        Fold(f"The scenario{which}, with every default", [Code(scenario)]),
        " · ".join(f"{name} {version}" for name, version in setup.versions.items()),
    ]
    title = "Repeat these results" if commands or scenario else ""
    return Section(title, blocks, "repeat", footer=True)


def _facts(results: Results) -> list[str]:
    runs = [run for setting in results.settings for run in setting.counted]
    facts = [_SOURCE_KINDS.get(results.setup.source_kind, results.setup.source_kind)]
    if results.setup.source_kind == "replay":
        if (chosen := results.choose_workers) is None:
            facts.append("Workers could be chosen in some runs")
        else:
            facts.append(f"Policies could {'' if chosen else 'not '}choose workers")
    if tasks := sorted({run.outcome.tasks for run in runs if not run.partial}):
        least = f"{tasks[0]:,} to " if len(tasks) > 1 else ""
        facts.append(least + words.count(tasks[-1], "task"))
    if questions := results.questions:
        facts.append(words.count(len(questions), "question"))
    estimators = sorted({run.setup.estimator for run in runs})
    facts.append(f"Votes combined by {words.listing(estimators)}")
    if not results.priced:
        facts.append("No price given, so costs are in votes")
    if len(runs) > 1:
        facts.append(words.count(len(runs), "run"))
    return facts


def _partial(results: Results) -> str:
    logs = [log.relative_to(results.folder).as_posix() for log in results.partial_logs]
    if not logs:
        return ""
    lead = f"{len(logs)} logs end before their runs do"
    if len(logs) == 1:
        lead = "One log ends before its run does"
    return (
        f"{lead}: {', '.join(logs[:3])}{' and others' if len(logs) > 3 else ''}. Means leave such "
        "runs out. A setting with no finished run shows its furthest checkpoint."
    )


def write_files(
    results: Results,
    folder: Path,
    *,
    markdown: bool = False,
    charts: ChartFormat | None = None,
    show_workers: bool = False,
    exports: Sequence[Path] = (),
) -> ReportFiles:
    """Write `report.html`, and on request `report.md` and each chart as a file.

    Markdown links to the charts, so it brings them along: as SVG unless `charts` says PNG.
    `exports` are the Markdown and charts of an earlier report. They go if the page changes.
    """
    document, form = report_document(results, show_workers), charts or "svg"
    html, text = folder / "report.html", folder / "report.md"
    drawn = draw_charts(document, form) if charts or markdown else ()
    images = {folder / name: image for name, image in drawn}
    files = {html: render_page(document).encode(), **images}
    if markdown:
        files[text] = render_markdown(document, form).encode()

    def clear_exports() -> None:
        if exports and not (html.is_file() and html.read_bytes() == files[html]):
            for path in exports:
                path.unlink(missing_ok=True)

    with Drafts() as drafts:
        for path, content in files.items():
            path.parent.mkdir(exist_ok=True)
            with drafts.of(path) as draft:
                draft.write_bytes(content)
        drafts.publish(clear_exports)
    audits = {audit.name: audit.standing for audit in results.audits}
    markdown_file = text if markdown else None
    return ReportFiles(html, results.partial, markdown_file, [*images] or None, audits or None)
