"""A report's sections, each as its sentences, its table and its charts."""

from types import SimpleNamespace

from adaptive.reporting import read_results
from adaptive.reporting.document import ResultTable, Section, Text
from adaptive.reporting.report.report import report_document


def parts_of(section):
    def blocks(kind):
        return [block for block in section.walk() if isinstance(block, kind)]

    return SimpleNamespace(
        text=" ".join(block.text for block in blocks(Text)),
        table=[[*row] for table in blocks(ResultTable) for row in (table.header, *table.items)],
        figures=section.charts(),
    )


def sections_in(folder, **options):
    """By anchor, without the two that every report has."""
    return {
        block.anchor: parts_of(block)
        for block in report_document(read_results(folder), **options).walk()
        if isinstance(block, Section) and block.anchor not in ("results", "repeat")
    }
