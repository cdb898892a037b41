"""Which of the tasks' columns a worker or an expert may see: none that gives a label away."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import (
    CONFIDENCE_NAMES,
    LABEL_NAMES,
    PRELABEL_NAMES,
    TRUTH_NAMES,
    Role,
    header_key,
)
from adaptive.io.tables.spelling import loose
from adaptive.io.tasks.model_answers import OF_A_CLASS

_TELLING = Role(
    "", (*LABEL_NAMES, TRUTH_NAMES, PRELABEL_NAMES, *CONFIDENCE_NAMES), None, None, OF_A_CLASS
)
_PLATFORM_PREFIX = re.compile(r"^(input|data|golden)[.:]", re.I)
_OFTEN_JUDGED = ("answer", "response")  # as when people rate a chatbot
MOST = 0.8
ENOUGH_TASKS = 30


def telling_columns(
    names: Sequence[str],
    rows: Mapping[str, Sequence[Any]],
    labels: Mapping[str, str],
    options: ReadOptions,
    classes: Collection[str] = (),
) -> list[int]:
    """The places in `names` of the columns that give a label away, by their header or their cells.

    `rows` has each task's cells, in the order of `names`. `labels` may cover only some tasks, or
    none, and `classes` adds to those that it has. A column of the tasks' ids is never telling.
    """
    labels = {task: loose(labels[task]) for task in rows if task in labels}
    known = {*map(loose, classes), *labels.values()}
    telling = []
    for at, name in enumerate(names):
        texts = {task: "" if row[at] is None else str(row[at]) for task, row in rows.items()}
        if all(text.strip() == task for task, text in texts.items()):
            continue
        cells = {task: loose(text) for task, text in texts.items() if text.strip()}
        pairs = [(cell, labels[task]) for task, cell in cells.items() if task in labels]
        if (
            name == options.label_column
            or _is_headed_as_label(name, cells.values(), known)
            or _holds_classes(cells.values(), pairs, known)
            or _follows_labels(pairs)
        ):
            telling.append(at)
    return telling


def _is_headed_as_label(name: str, cells: Collection[str], classes: set[str]) -> bool:
    """But a `response` with text of its own for each task is the thing to be labelled."""
    name, values = _PLATFORM_PREFIX.sub("", name), set(cells)
    if header_key(name) in _OFTEN_JUDGED and 2 * len(values) > len(cells):
        has_words = 2 * sum(" " in value for value in values) > len(values)
        if len(values - classes) > ENOUGH_TASKS or (has_words and values.isdisjoint(classes)):
            return False
    return bool(_TELLING.candidates([name]))


def _holds_classes(cells: Collection[str], pairs: list[tuple[str, str]], classes: set[str]) -> bool:
    """Unless enough labels show that it only shares their spelling, as any yes or no may."""
    if len(set(cells)) < 2 or sum(cell in classes for cell in cells) < MOST * len(cells):
        return False
    if len(pairs) < ENOUGH_TASKS:
        return True
    given, labelled = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(count * labelled[cell] for cell, count in given.items()) / len(pairs)
    agreed = sum(cell == label for cell, label in pairs)
    return agreed - chance >= 0.2 * (len(pairs) - chance)  # Cohen's kappa


def _follows_labels(pairs: list[tuple[str, str]]) -> bool:
    """Whether the cells repeat the labels, are a code for them, or have them as a folder's name."""
    folders = sum(label in re.split(r"[/\\]", cell)[:-1] for cell, label in pairs)
    copies = sum(cell == label for cell, label in pairs)
    if not pairs or max(copies, folders) >= MOST * len(pairs):
        return bool(pairs)
    if not 1 < len({cell for cell, _ in pairs}) <= len(pairs) / 5:  # text of its own for each task
        return False
    usual = {cell: count for (cell, _), count in reversed(Counter(pairs).most_common())}
    unexplained = len(pairs) - max(Counter(label for _, label in pairs).values())
    return len(pairs) - sum(usual.values()) < 0.05 * unexplained
