"""The tasks' columns that give away a rating, a tag, or the answer to one of several questions."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from adaptive.data.question import QuestionSpec, Rubric
from adaptive.io.options import ReadOptions
from adaptive.io.tables.numbers import number
from adaptive.io.tasks.shown_columns import ENOUGH_TASKS, MOST, telling_columns
from adaptive.io.tasks.task_list import TaskColumns

_RELATED = 0.2  # a correlation, which even a weak model's ratings reach
_SHORT = 3  # words, which an answer seldom passes and a text to judge nearly always does


def for_raters(
    columns: TaskColumns, rubric: Rubric, labels: Sequence[Mapping[str, str]], options: ReadOptions
) -> TaskColumns:
    """Without the columns that give a label away. `labels` has each question's, by task."""
    names, hidden = columns.names, set[int]()
    for spec, own in zip(rubric, labels, strict=True):
        hidden.update(telling_columns(names, columns.cells, own, options, spec.classes))
    if len(rubric) > 1 or rubric[0].values is not None:
        tags = {_words(s.name.removeprefix(f"{s.tag_of}: ")) for s in rubric if s.tag_of}
        for at in {*range(len(names))} - hidden:
            texts = {t: str(row[at]).strip() for t, row in columns.cells.items() if row[at] != ""}
            if any(text != task for task, text in texts.items()) and (
                _is_named_after(names[at], [*texts.values()], rubric)
                or _lists_tags([*texts.values()], tags)
                or any(_rates(texts, *pair) for pair in zip(rubric, labels, strict=True))
            ):
                hidden.add(at)
    return columns.without(sorted(hidden))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _is_named_after(header: str, cells: Sequence[str], rubric: Rubric) -> bool:
    """As `gpt_fluency` is. But a question may be named after the text that it is about."""
    names = {_words(name) for spec in rubric for name in (spec.name, spec.tag_of) if name}
    if not any(f" {name} " in f" {_words(header)} " for name in names):
        return False
    return sum(len(cell.split()) <= _SHORT for cell in cells) >= MOST * len(cells)


def _lists_tags(cells: Sequence[str], tags: set[str]) -> bool:
    lists = [{*map(_words, re.split(r"[,;|\n]", cell))} - {"", "none"} for cell in cells if tags]
    lists = [*filter(None, lists)]
    return bool(lists) and sum(items <= tags for items in lists) >= MOST * len(lists)


def _rates(texts: Mapping[str, str], spec: QuestionSpec, labels: Mapping[str, str]) -> bool:
    """Numbers on the scale, perhaps fractional, unless enough labels show them to be unrelated."""
    if spec.values is None:
        return False
    value = dict(zip(spec.classes, spec.values, strict=True))
    numbers = {task: number(text, decimal_comma="," in text) for task, text in texts.items()}
    on_scale = {t: n for t, n in numbers.items() if spec.values[0] <= n <= spec.values[-1]}
    if len(on_scale) < MOST * len(texts) or len({*on_scale.values()}) < 2:
        return False
    pairs = np.array([(n, value[labels[t]]) for t, n in on_scale.items() if t in labels])
    if len(pairs) < ENOUGH_TASKS or not pairs.std(axis=0).all():
        return True
    return bool(np.corrcoef(pairs.T)[0, 1] >= _RELATED)
