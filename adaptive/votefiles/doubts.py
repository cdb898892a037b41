"""Warnings about ids and labels that were read as written, but may not be meant that way."""

from adaptive.votefiles.spelling import folded, listed, lookalikes, loose, shown, whole

_USUAL_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "-", "--", "?", "."}
_SPREADSHEET_ERRORS = {"#ref!", "#value!", "#name?", "#div/0!"}
MARKERS = _USUAL_MARKERS | _SPREADSHEET_ERRORS


def lookalike_labels(classes: list[str]) -> list[str]:
    return [
        f"the labels {listed(group)} differ only in {difference(group)}, and were kept as "
        "separate classes. If they mean the same, spell them the same."
        for group in lookalikes(classes, loose)
    ]


def label_doubts(classes: list[str], votes: int) -> list[str]:
    doubts = lookalike_labels(classes)
    doubts += [
        f"{shown(label)} was read as a class. If it means no answer, add --missing {shown(label)}."
        for label in classes
        if label.casefold() in MARKERS
    ]
    if len(classes) > max(20, votes / 2):
        doubts.append(
            f"{votes:,} votes have {len(classes)} different labels, which looks like free text. "
            "If another column holds the classes, choose it with --label-column NAME."
        )
    return doubts


def id_doubts(noun: str, ids: list[str]) -> list[str]:
    doubts = [
        f"{shown(text)} was read as one {noun}'s id. If it means unknown, empty those cells."
        for text in ids
        if text.casefold() in MARKERS
    ]
    # Leading zeros are part of an id, so `007` beside `7` is no cause for doubt.
    groups = lookalikes(ids, lambda text: folded(whole(text)))
    if not groups:
        return doubts
    return [
        *doubts,
        f"the {noun} ids {listed(groups[0])} differ only in {difference(groups[0])}, and were "
        f"kept apart ({len(groups):,} such in all). If they are one {noun}, spell them the same.",
    ]


def difference(group: list[str]) -> str:
    """What sets lookalikes apart, in words."""
    if len({text.casefold() for text in group}) == 1:
        return "case"
    if len(set(map(folded, group))) == 1:
        return "case, spacing or Unicode form"
    return "how the number is written"
