"""A taxonomy whose top branches are separate questions, such as Colour and Size."""

from collections import Counter
from collections.abc import Sequence

from adaptive.data.errors import InputError
from adaptive.io.layouts.json_answers import PATH
from adaptive.io.tables.spelling import listed


def split_question(wanted: str | None) -> tuple[str | None, str | None]:
    """`tree > Size` names a question and one of its facets."""
    question, _, facet = (wanted or "").partition(PATH)
    return question or None, facet or None


def choose_facet(
    answers: Sequence[list[str]], question: str, wanted: str | None, place: str, warnings: list[str]
) -> str:
    """How the labels to read start. Empty for an ordinary question."""
    picks = [
        {label.partition(PATH)[0] for label in labels if PATH in label}
        for labels in answers
        if labels
    ]
    counts = Counter(root for roots in picks for root in sorted(roots))
    if wanted in counts:
        return f"{wanted}{PATH}"
    several = sum(len(roots) > 1 for roots in picks)
    complete = [root for root, count in counts.items() if count == len(picks)]
    if not wanted and not (several and (complete or several > len(picks) / 4)):
        return ""
    names = listed([f"{question}{PATH}{root}" for root in counts], 30)
    if wanted or len(complete) != 1:
        raise InputError(
            f"{place}: the taxonomy has the facets {names or 'none'}. "
            "Choose one with --question NAME."
        )
    warnings.append(
        f"{place}: the taxonomy has the facets {names}. {complete[0]!r} was read, as every "
        "answer has it. Choose another with --question NAME."
    )
    return complete[0] + PATH
