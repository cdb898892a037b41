"""Every kind of block, in every renderer, with text that tries to be markup."""

from html import unescape
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from adaptive.reporting import document as doc
from adaptive.reporting.render import markdown, page, terminal
from tests.reporting.report.test_page import Page

MARKUP = "</pre><i>[bold]*a*|:smile:{{1}}[x](y)```"
PLACES = 26


def hostile_document():
    """Each place for text has its own number."""
    texts = (f"{n}{MARKUP}{n}" for n in range(PLACES))

    def t():
        return next(texts)

    spec = {"height": 100, "config": {}, "datasets": {}}
    inner = [
        doc.Text(t(), "warning", t()),
        doc.Code(t()),
        doc.Bullets([t()]),
        doc.Bullets([t()], cautions=True),
        doc.Glossary([doc.Item(t(), t())]),
        doc.Facts([(t(), t())]),
        doc.Cards([doc.Card(t(), t(), t(), typed=True)]),
        doc.ResultTable([t(), t()], [[t()], [t(), doc.Item(t(), t())]]),
        doc.Bars([(t(), t(), 0.5)]),
        doc.Charts([doc.Chart(MARKUP, MARKUP, spec)], [doc.Style(MARKUP, "#000000")]),
        doc.Links([("top", MARKUP)]),
    ]
    title = doc.Title(t(), "Kind", t(), [t()])
    made = doc.Document([title, t(), doc.Section(t(), [doc.Fold(t(), inner)], "top")], MARKUP)
    assert {type(block) for block in made.walk()} == set(get_args(doc.Block))
    return made


def missing(text):
    return [n for n in range(PLACES) if f"{n}{MARKUP}{n}" not in text]


def test_the_terminal_shows_all_text_as_it_is():
    assert missing(terminal.render(hostile_document())) == []


def test_the_page_shows_all_text_as_it_is(monkeypatch):
    monkeypatch.setattr(page, "chart_scripts", lambda: "")
    shown = Page(page.render(hostile_document()))
    assert missing(shown.text) == []
    assert "i" not in {tag for tag, _ in shown.tags}


def test_markdown_shows_all_text_as_it_is():
    html = MarkdownIt("commonmark").enable("table").render(markdown.render(hostile_document()))
    assert missing(unescape(html)) == []
    assert not any(tag in html for tag in ("<i>", "<em>", "<a "))


@pytest.mark.parametrize("width", [None, 40])
def test_control_characters_cannot_steer_the_terminal(width):
    text = "\x1b[2J\r\ue000"
    table = doc.ResultTable([text, text], [[text], [text, text]])
    shown = terminal.render(doc.Document([doc.Title(text), text, doc.Code(text), table]), width)
    assert shown.replace("\n", "").isprintable()
    assert shown.count(r"\x1b[2J\r\ue000") == 8


def test_a_screen_wraps_sentences_but_keeps_a_path_whole():
    path = "reports/" + "a-long-name/" * 5
    document = doc.Document([f"{'word ' * 20}{path}"])
    *lines, last = terminal.render(document, 40).splitlines()
    assert (last, max(map(len, lines))) == (path, 39)
    assert "\n" not in terminal.render(document)


def test_a_long_title_of_rows_widens_no_column():
    table = doc.ResultTable(["Policy", "Votes"], [["A very long title of a group"], ["auto", "3"]])
    assert terminal.render(doc.Document([table])).splitlines() == [
        "Policy  Votes",
        "A very long title of a group",
        "  auto      3",
    ]


def test_notes_go_under_their_figures_on_a_narrow_screen():
    table = doc.ResultTable(["Policy", "Accuracy"], [["auto", doc.Item("90%", "88% to 92%")]])
    wide, narrow = (terminal.render(doc.Document([table]), width) for width in (24, 23))
    assert wide.splitlines()[1:] == ["auto    90% (88% to 92%)"]
    assert narrow.splitlines()[1:] == ["auto           90%", "        88% to 92%"]


def test_a_page_without_charts_has_no_script():
    assert "script" not in page.render(doc.Document(["Done."]))
