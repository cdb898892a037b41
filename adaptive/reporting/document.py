"""What a result says, apart from where it is shown.

Every string here is plain text, never markup, so a renderer escapes all of it. Wherever blocks are
given, a bare string is a paragraph, and None or "" is left out.

>>> Document(["Done.", None, Section("Details", [""])]).blocks
[Text(text='Done.', tone='plain', label='')]
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias


@dataclass(frozen=True)
class Style:
    """An entry in a legend."""

    name: str
    colour: str
    shape: str = "square"


@dataclass(frozen=True)
class Title:
    """The answer in one line, under the `kind` of document and what it is about."""

    text: str
    kind: str = ""
    subject: str = ""
    facts: Sequence[str] = ()


@dataclass(frozen=True)
class Text:
    """A paragraph. A `label` opens it in bold."""

    text: str
    tone: Literal["plain", "lead", "soft", "warning"] = "plain"
    label: str = ""


@dataclass(frozen=True)
class Code:
    """Text whose lines and spaces matter, such as a command."""

    text: str


@dataclass(frozen=True)
class Item:
    """A name or a figure, with a smaller `note` and the `marker` that it has in charts."""

    text: str
    note: str = ""
    marker: Style | None = None


@dataclass(frozen=True)
class Bullets:
    """A list. Cautions qualify what stands above them."""

    items: Sequence[str]
    cautions: bool = False


@dataclass(frozen=True)
class Glossary:
    """Names, each with a note that explains it."""

    items: Sequence[Item]


@dataclass(frozen=True)
class Facts:
    """Pairs of a name and a value."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Card:
    """A figure with a sentence about it. `typed` means that it is for a command line."""

    title: str
    figure: str
    text: str
    typed: bool = False


@dataclass(frozen=True)
class Cards:
    """The few figures that a reader should see first."""

    items: Sequence[Card]


@dataclass(frozen=True)
class ResultTable:
    """Rows under a header. A row of one cell is the title of those below it.

    The first `left` columns hold words, and the others numbers. With `remarks`, the last holds
    words too.
    """

    header: Sequence[str]
    items: Sequence[Sequence[str | Item]]
    left: int = 1
    remarks: bool = False

    def is_number(self, column: int) -> bool:
        """Whether this column is aligned to the right."""
        return self.left <= column < len(self.header) - self.remarks

    def groups(self) -> list[tuple[str, list[list[Item]]]]:
        """The rows under each title. Those before the first title have an empty one."""
        groups: list[tuple[str, list[list[Item]]]] = [("", [])]
        for row in self.items:
            cells = [Item(cell) if isinstance(cell, str) else cell for cell in row]
            if len(cells) == 1:
                groups.append((cells[0].text, []))
            else:
                groups[-1][1].append(cells)
        return [group for group in groups if group[1]]


@dataclass(frozen=True)
class Bars:
    """Each bar's name, its value in words and its length, up to 1. The last is the one in hand."""

    items: Sequence[tuple[str, str, float]]


@dataclass(frozen=True)
class Chart:
    """A complete Vega-Lite chart. Users' text appears only as data, never in an expression."""

    title: str
    description: str
    spec: dict[str, Any]
    note: str = ""
    style: Style | None = None
    wide: bool = False
    folded: bool = False  # hidden on the page until the reader asks
    # For the chart as a file of its own. No text of the user's goes into its name.
    name: str = "chart"
    heading: str = ""
    legend: Sequence[Style] = ()


@dataclass(frozen=True)
class Charts:
    """Charts, perhaps two in a row, under a legend that they share."""

    items: Sequence[Chart]
    legend: Sequence[Style] = ()
    paired: bool = False


@dataclass(frozen=True)
class Links:
    """A page's table of contents, as pairs of an anchor and a title."""

    items: Sequence[tuple[str, str]]


class _Container:
    def __init__(self, blocks: "Blocks") -> None:
        made = (Text(block) if isinstance(block, str) else block for block in blocks if block)
        self.blocks: list[Block] = [block for block in made if not _is_empty(block)]

    def walk(self) -> Iterator["Block"]:
        """Every block, at any depth, in the order of reading."""
        for block in self.blocks:
            yield block
            if isinstance(block, _Container):
                yield from block.walk()

    def charts(self) -> list[Chart]:
        """Every chart, folded or not."""
        return [chart for b in self.walk() if isinstance(b, Charts) for chart in b.items]


class Section(_Container):
    """Blocks under a heading. A `footer` is set smaller, below a rule."""

    def __init__(
        self, title: str, blocks: "Blocks", anchor: str = "", *, footer: bool = False
    ) -> None:
        super().__init__(blocks)
        self.title, self.anchor, self.footer = title, anchor, footer


class Fold(_Container):
    """Blocks that a page hides until the reader asks for them."""

    def __init__(self, title: str, blocks: "Blocks", anchor: str = "") -> None:
        super().__init__(blocks)
        self.title, self.anchor = title, anchor


class Document(_Container):
    """`name` is for a browser's tab. A `narrow` page suits sentences, and a wide one charts."""

    def __init__(self, blocks: "Blocks", name: str = "", *, narrow: bool = True) -> None:
        super().__init__(blocks)
        self.name, self.narrow = name, narrow


_List: TypeAlias = Bullets | Glossary | Facts | Cards | ResultTable | Bars | Charts | Links
Block: TypeAlias = Title | Text | Code | _List | Section | Fold
Blocks: TypeAlias = Iterable[Block | str | None]


def _is_empty(block: Block) -> bool:
    if isinstance(block, Title | Text | Code):
        return not block.text
    return not (block.blocks if isinstance(block, _Container) else block.items)
