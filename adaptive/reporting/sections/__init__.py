"""The chart sections, one to a file. Each returns None when the logs give it nothing to show."""

from collections.abc import Callable

from adaptive.reporting.figures import Section
from adaptive.reporting.results import Results
from adaptive.reporting.sections import accuracy, effort, measures, spend

SECTIONS: tuple[Callable[[Results], Section | None], ...] = (
    accuracy.section,
    spend.section,
    effort.section,
    measures.section,
)


def build_sections(results: Results) -> list[Section]:
    return [section for build in SECTIONS if (section := build(results)) is not None]
