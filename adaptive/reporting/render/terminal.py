"""A document as plain lines for a terminal. It has no charts, and its folds are open."""

import textwrap
from collections.abc import Iterator
from typing import assert_never

from rich.console import Console
from rich.table import Table

from adaptive.reporting import document as doc

_WIDEST_TEXT, _WIDEST_TABLE = 100, 240
_TITLE_ROW = "\ue000"  # is not printable, so no cell holds it


def printable(text: object) -> str:
    """Spell out control characters, so that a user's file cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def render(document: doc.Document, width: int | None = None) -> str:
    """Without the `width` of a screen, each paragraph is one line, which a script can search."""
    shown = ("\n".join(_lines(block, width)) for block in document.walk())
    return "\n\n".join(filter(None, shown))


def _lines(block: doc.Block, width: int | None) -> Iterator[str]:
    def wrapped(text: str, first: str = "", rest: str = "") -> str:
        text = first + printable(text)
        if width is None:
            return text
        # A path or a flag must stay whole, to be copied.
        whole = textwrap.TextWrapper(min(width, _WIDEST_TEXT), subsequent_indent=rest)
        whole.break_long_words = whole.break_on_hyphens = False
        return "\n".join(map(whole.fill, text.splitlines()))

    match block:
        case doc.Title():
            yield wrapped(f"{block.text}.")
            if about := " · ".join(filter(None, [block.subject, *block.facts])):
                yield wrapped(about)
        case doc.Section() | doc.Fold():
            if block.title:
                yield wrapped(f"{block.title}{'' if block.title.endswith('?') else ':'}")
        case doc.Text():
            yield wrapped(f"{block.label} {block.text}" if block.label else block.text)
        case doc.Code():
            yield printable(block.text)
        case doc.Bullets():
            yield from (wrapped(i, "Note: " if block.cautions else "- ", "  ") for i in block.items)
        case doc.Glossary():
            yield from (wrapped(f"{item.text}: {item.note}", "", "  ") for item in block.items)
        case doc.Cards():
            for card in block.items:
                yield printable(f"{card.title}: {card.figure}")
                yield wrapped(card.text, "  ", "  ")
        case doc.Facts():
            yield from _table(doc.ResultTable(("", ""), block.items, left=2), width)
        case doc.Bars():
            yield from _table(doc.ResultTable(("", ""), [bar[:2] for bar in block.items]), width)
        case doc.ResultTable():
            yield from _table(block, width)
        case doc.Charts() | doc.Links():
            pass
        case _:
            assert_never(block)


def _table(block: doc.ResultTable, width: int | None) -> list[str]:
    """Notes stand beside their figures if the screen has room, and else under them."""
    lines = _laid_out(block, _WIDEST_TABLE, "{} ({})")
    if width and max(map(len, lines)) > width:
        return _laid_out(block, width, "{}\n{}")
    return lines


def _laid_out(block: doc.ResultTable, width: int, noted: str) -> list[str]:
    table, titles = Table(box=None, pad_edge=False, show_header=any(block.header)), []
    for column, heading in enumerate(block.header):
        number = block.is_number(column)
        table.add_column(printable(heading), justify="right" if number else "left", overflow="fold")
    for title, rows in block.groups():
        if title:  # Rich has no cell that spans columns, so a row keeps the title's place
            table.add_row(_TITLE_ROW)
            titles.append(printable(title))
        for row in rows:
            first, *rest = (noted.format(c.text, c.note) if c.note else c.text for c in row)
            table.add_row(*map(printable, ["  " * bool(title) + first, *rest]))
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as capture:
        console.print(table)
    lines = capture.get().splitlines()
    return [titles.pop(0) if _TITLE_ROW in line else line.rstrip() for line in lines]
