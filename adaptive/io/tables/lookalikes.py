"""Ids and labels that may not be meant as they are written."""

import re
from collections.abc import Collection, Container, Iterable, Mapping

from adaptive.data.errors import InputError
from adaptive.io.tables.spelling import folded, is_total, listed, lookalikes, loose, shown, whole

NAME_CLASSES = "name every class with --class (replay.classes in a replay)"
_USUAL_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "-", "--", "?", "."}
_SPREADSHEET_ERRORS = {"#ref!", "#value!", "#name?", "#div/0!"}
MARKERS = _USUAL_MARKERS | _SPREADSHEET_ERRORS
# What programs write for a gap. `N/A` and `none` are left out, as people offer them on a scale.
_NULLS = {
    "None",
    "nan",
    "NaN",
    "NAN",
    "null",
    "Null",
    "NULL",
    "NA",
    "<NA>",
    "#N/A",
    "\\N",
    "undefined",
}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# Not `[unclear]` or `(none)`, which a person may have typed as an option.
_STRUCTURE = re.compile(r"""\{.*[:'"].*\}|\[(.*[,'"].*|[-\d. ]*)\]|c?\(['"].*\)""", re.S)
BETWEEN_LABELS = re.compile(r"\s*[,;|\n]\s*")
_RANGE = re.compile(r"\[[-\d. ]+,[-\d. ]+\]")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")  # 1.23457E+11
# Also 7.0 and 1,003.
_REWRITTEN = re.compile(_ROUNDED.pattern + r"|\d+[.,]0|[1-9]\d{0,2}([,.\s]\d{3})+")


_WRAPPED = re.compile(r"""(["'`]|\*\*?)(.+)\1|[“„‘«「](.+)[”“’»」]""", re.S)
APOLOGY = re.compile(
    r"\W*((i'm |i am )?sorry\b\W+(but|i)\b|i apologi[sz]e\b\W+\w|as an ai\b|i('m| am)? "
    r"(can ?not|can't|won't|unable to|not able to) (help|assist|comply|fulfil|provide"
    r"|(answer|assess|classify|determine|label|rate) (this|that|the)\b)"
    r"|as a (large )?language model)"
)  # of folded text


def is_apology(label: str, declared: Collection[str]) -> bool:
    return label not in declared and bool(APOLOGY.match(folded(label)))


def bare(label: str) -> str:
    """Without the quotes, Markdown or full stop with which people and models write a word."""
    for _ in range(3):
        label = label.rstrip(".。") or label
        if not (match := _WRAPPED.fullmatch(label)) or not any(map(str.isalnum, label)):
            break
        label = (match[2] or match[3]).strip()
    return label


def label_form(label: str) -> str:
    """The same for `Billing`, `billing.` and `"billing"`, or `1.0` and `1`.

    Not for `A` and `a`, or `1.1` and `1.10`, which some jobs do tell apart.
    """
    word = bare(label)
    return word if len(word) == 1 else whole(folded(word))


def resemblance(label: str) -> str:
    """The same for all labels that might be one class."""
    return loose(bare(label))


def class_meant(label: str, classes: Collection[str]) -> str | None:
    """The class that the label is, or is plainly another spelling of."""
    form = label_form(label)
    same = [label] if label in classes else [name for name in classes if label_form(name) == form]
    return same[0] if len(same) == 1 else None


def one_spelling(
    counts: Mapping[str, int], declared: Collection[str], place: str
) -> tuple[dict[str, str], list[str]]:
    """Each label's class, spelt as it was declared or else as most votes do, and warnings."""
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda text: (whole(bare(text)) != text, -counts[text], text)):
        usual.setdefault(label_form(label), label)
    spelt = {label: class_meant(label, declared) or usual[label_form(label)] for label in counts}
    spelt = {label: label if label == name else name for label, name in spelt.items()}
    for group in lookalikes(sorted(set(spelt.values())), resemblance):
        if not set(group).issubset(declared):
            raise InputError(
                f"{place}: the labels {listed(group)} differ only in {difference(group)}. If they "
                f"mean the same, spell them the same. If not, {NAME_CLASSES}."
            )
    return spelt, respellings(spelt, place)


def respellings(spelt: Mapping[str, str], place: str) -> list[str]:
    return [
        f"{place}: the label {shown(label)} was read as {shown(name)}."
        for label, name in sorted(spelt.items())
        if label != name
    ]


def nulls_among_numbers(labels: Collection[str], classes: Collection[str] = ()) -> list[str]:
    """The likes of `None`, if every other label is a number. Declared `classes` are no gaps."""
    nulls = sorted(_NULLS.intersection(labels).difference(classes))
    others = [label for label in labels if label not in _NULLS] if nulls else []
    return nulls if len(others) > 1 and all(map(_NUMBER.fullmatch, others)) else []


def read_as_no_answer(nulls: list[str]) -> str:
    return (
        f"{listed(nulls)} was read as no answer, because every other label is a number. Add "
        f"--missing {shown(nulls[0])} to confirm that. If it is a class, name every class with "
        "--class, or spell it another way."
    )


def lists_several(label: str, classes: Collection[str]) -> bool:
    parts = set(BETWEEN_LABELS.split(label))
    return len(parts) > 1 and parts.issubset(classes) and not _NUMBER.fullmatch(label)


def may_be_free_text(classes: int, votes: int) -> bool:
    return classes > max(20, votes / 2) or classes > max(7, 0.8 * votes)


def refuse_non_classes(
    classes: Collection[str], declared: Container[str], place: str, how_to_choose_labels: str
) -> None:
    """A mark for no answer, or several answers in one, is a class only if it is declared."""
    nulls = nulls_among_numbers(classes)
    for label in (label for label in classes if label not in declared):
        is_sign = label in ("-", "--") and "+" in classes
        if (
            (label.casefold() in MARKERS and not is_sign)
            or label in nulls
            or APOLOGY.match(folded(label))
        ):
            raise InputError(
                f"{place}: the label {shown(label)} may mean no answer. If so, add --missing "
                f"{shown(label)}. If it is a class, {NAME_CLASSES}, or spell it another way."
            )
        is_packed = _STRUCTURE.fullmatch(label) and not _RANGE.fullmatch(label)
        if is_packed or lists_several(label, classes):
            raise InputError(
                f"{place}: labels such as {shown(label)} look like JSON or lists. If they are "
                "tags, add --tags. Else put one plain label in each cell, or leave these out with "
                "--missing. If each is one class, "
                f"{NAME_CLASSES}. {how_to_choose_labels}"
            )


def id_doubts(noun: str, ids: list[str]) -> list[str]:
    """Warnings, for ids that are taken as written."""
    doubts = _unclear_ids(noun, ids)
    numbers = [*filter(_REWRITTEN.fullmatch, ids)]
    if numbers and not doubts:
        doubts.append(
            f"the {noun} id {shown(numbers[0])} looks like a number that a spreadsheet rewrote "
            f"({len(numbers):,} such in all). Such ids may not match other files. If so, use the "
            "file as it was exported."
        )
    return doubts


def checked_ids(noun: str, ids: list[str], place: str, column: str, *, named: bool) -> list[str]:
    """Refuses ids that may split or merge votes. To name their column vouches for the words."""
    if rounded := next(filter(_ROUNDED.fullmatch, ids), None):
        raise InputError(
            f"{place}: the {noun} id {shown(rounded)} is a number that a spreadsheet rewrote, and "
            f"rounding can give several {noun}s one id. Use the file as it was exported."
        )
    if not (doubts := id_doubts(noun, ids)):
        return []
    if twins := lookalikes(ids, whole):
        raise InputError(
            f"{place}: the {noun} ids {listed(twins[0])} are one number written in two ways "
            f"({len(twins):,} such in all). Write each id in one way."
        )
    if not named and (unclear := _unclear_ids(noun, ids)):
        raise InputError(
            f"{place}: {unclear[0]} To take the ids as written, add --{noun}-column {column}."
        )
    return doubts


def _unclear_ids(noun: str, ids: list[str]) -> list[str]:
    doubts = [
        f"{shown(text)} stands as a {noun}'s id. If it means unknown, empty those cells."
        for text in ids
        if text.casefold() in MARKERS
    ]
    if noun == "task":
        doubts += [
            f"{shown(text)} stands as a task's id. If that is a row of totals, remove it."
            for text in filter(is_total, ids)
        ]
    # Leading zeros are part of an id, so `007` beside `7` is no cause for doubt.
    if groups := lookalikes(ids, lambda text: folded(whole(text)).removesuffix(".")):
        doubts.append(
            f"the {noun} ids {listed(groups[0])} differ only in {difference(groups[0])} "
            f"({len(groups):,} such in all). If they are one {noun}, spell them the same."
        )
    return doubts


def refuse_misspelt_tasks(ids: Iterable[str], job: Iterable[str], place: str) -> None:
    """A file that has `7` and lacks the job's `007` would miss that task."""

    def key(task: str) -> str:
        return folded(whole(task)).lstrip("0")

    given, tasks = set(ids), set(job)
    if not (strays := given - tasks):
        return
    lacking = {key(task): task for task in sorted(tasks - given)}
    if twins := sorted(task for task in strays if key(task) in lacking):
        raise InputError(
            f"{place}: has the task {shown(twins[0])}, where the job has "
            f"{shown(lacking[key(twins[0])])} ({len(twins):,} such in all). Write each id the same "
            "way in every file. If these are different tasks, give the file a row for both."
        )


def difference(group: list[str]) -> str:
    """What sets lookalikes apart, in words."""
    if len({text.casefold() for text in group}) == 1:
        return "case"
    if len(set(map(folded, group))) == 1:
        return "case, spacing or Unicode form"
    if len(set(map(loose, group))) > 1:
        return "quotes or a full stop"
    return "how the number is written"
