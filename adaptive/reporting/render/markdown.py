"""A document as Markdown, with its charts as linked images and its folds open."""

import re
from collections.abc import Iterable, Iterator
from typing import assert_never

from adaptive.reporting import document as doc
from adaptive.reporting.render.chart_files import ChartFormat, chart_path

# Markup, HTML, maths, mentions, and what turns bare text into a link.
_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~#$@]|:(?=\S)|(?<=www)\.|^[-+=]")


def escape(text: str) -> str:
    """Text that Markdown shows as it is, on one line."""
    text = _SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # not a numbered list


def render(document: doc.Document, form: ChartFormat = "svg") -> str:
    """The links are to the files of `chart_files.draw_charts`, in this `form`."""
    parts = (part for block in document.walk() for part in _paragraphs(block, form))
    return "\n\n".join(filter(None, parts)) + "\n"


def _paragraphs(block: doc.Block, form: ChartFormat) -> Iterator[str]:
    match block:
        case doc.Title():
            yield f"# {escape(block.text)}"
            yield escape(" · ".join(filter(None, [block.kind, block.subject, *block.facts])))
        case doc.Section():
            yield block.title and f"## {escape(block.title)}"
        case doc.Fold():
            yield f"**{escape(block.title)}**"
        case doc.Text():
            yield (block.label and f"**{escape(block.label)}** ") + escape(block.text)
        case doc.Code():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield f"{fence}\n{block.text}\n{fence}"
        case doc.Bullets(cautions=True):
            yield from (f"> {escape(item)}" for item in block.items)
        case doc.Bullets():
            yield "\n".join(f"- {escape(item)}" for item in block.items)
        case doc.Glossary():
            yield _named((item.text, item.note) for item in block.items)
        case doc.Facts() | doc.Bars():
            yield _named(item[:2] for item in block.items)
        case doc.Cards():
            for card in block.items:
                yield f"**{escape(card.title)}: {escape(card.figure)}**. {escape(card.text)}"
        case doc.ResultTable():
            yield "\n".join(f"| {' | '.join(cells)} |" for cells in _rows(block))
        case doc.Charts():
            yield from (f"![{escape(c.description)}]({chart_path(c, form)})" for c in block.items)
        case doc.Links():
            pass
        case _:
            assert_never(block)


def _named(pairs: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- {name and f'**{escape(name)}**: '}{escape(text)}" for name, text in pairs)


def _rows(table: doc.ResultTable) -> Iterator[Iterable[str]]:
    yield map(escape, table.header)
    yield ("---:" if table.is_number(column) else "---" for column in range(len(table.header)))
    for title, rows in table.groups():
        if title:
            yield [f"**{escape(title)}**"]
        for row in rows:
            yield (escape(f"{c.text} ({c.note})" if c.note else c.text) for c in row)
