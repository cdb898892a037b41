"""Whether a question's answers are sets of tags, and which tags each has."""

from collections.abc import Collection, Mapping

from adaptive.io.layouts.common import NO_TICKS, labels_in, packed, parsed, unpacked, unwrapped
from adaptive.io.tables.lookalikes import lists_several

# Fewer answers with several labels than this are slips in a single choice.
_FEWEST, _LEAST_SHARE = 5, 0.05
_SHARE_IN_A_SMALL_FILE = 0.4


def tag_name(group: str, tag: str) -> str:
    """For a tag whose own text is another question's name too."""
    return f"{group}: {tag}"


def ticks_in(cell: str, marks: str = "\n;|,") -> list[str]:
    """The labels in a cell that holds a list, in brackets or with the first of `marks` between.

    >>> ticks_in("rude; spam"), ticks_in("['spam']"), ticks_in("[1, 2]"), ticks_in("[]")
    (['rude', 'spam'], ['spam'], ['1', '2'], [])
    """
    if cell.startswith(("[", "{")):
        return unpacked(packed(labels_in(parsed(unwrapped(cell))) or ()))
    mark = next((mark for mark in NO_TICKS + marks if mark in cell), NO_TICKS)
    return unpacked(packed(unpacked(cell.replace(mark, NO_TICKS))))


def as_tags(
    counts: Mapping[str, int], declared: Collection[str], *, is_sure: bool, empty_is_written: bool
) -> dict[str, list[str]] | None:
    """The tags in each answer, or None for a single choice. `counts` has how often each came.

    Plain text is cut only at a mark that stands between labels which also come alone, so that
    `Yes, mostly` stays one class.
    """
    alone = {*counts, *declared}
    lists = [text for text in counts if text not in declared and lists_several(text, alone)]
    marks = "".join(m for m in "\n;|," if any(m in text for text in (counts if is_sure else lists)))
    several = sum(
        n
        for text, n in counts.items()
        if text not in declared and (len(unpacked(text)) > 1 or any(m in text for m in marks[:1]))
    )
    if several and empty_is_written:  # a single choice has no use for `[]`
        several += max(counts.get(NO_TICKS, 0) - 1, 0)
    share = several / max(sum(n for text, n in counts.items() if text != NO_TICKS), 1)
    is_common = several >= _FEWEST and share > _LEAST_SHARE
    if not (is_sure or is_common or (several > 1 and share >= _SHARE_IN_A_SMALL_FILE)):
        return None
    return {text: [text] if text in declared else ticks_in(text, marks[:1]) for text in counts}
