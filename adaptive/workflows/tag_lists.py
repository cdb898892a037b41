"""Labels with each group of tags as one list, where the long form has a row for each tag."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import orjson

from adaptive.data.errors import InputError
from adaptive.data.question import SCORE_COLUMNS
from adaptive.engine.labels import Labels

_YES_OR_NO = ({"no", "yes"}, {"0", "1"}, {"false", "true"})
_YES = ("yes", "1", "true")
_GROUP = "tags"  # of the questions that were asked one by one


def with_tag_lists(labels: Labels, tasks: Sequence[Any]) -> dict[str, Any]:
    """Columns as `Labels` has them. A list's confidence is that all of its tags are right."""
    groups: dict[tuple[str, bool], list[Labels]] = {}
    for part in labels.each:
        assert part.spec
        name, words = part.spec.name, {text.casefold() for text in part.classes}
        is_tag = bool(name) and any(words <= pair for pair in _YES_OR_NO)
        groups.setdefault((part.spec.tag_of or _GROUP if is_tag else name, is_tag), []).append(part)
    if not any(is_tag for _, is_tag in groups):
        raise InputError("--tag-lists: this job has no tags or yes-or-no questions. Remove it.")
    each = [_as_list(own) if is_tag else own[0].columns() for (_, is_tag), own in groups.items()]
    columns: dict[str, Any] = {"task": [task for task in tasks for _ in groups]}
    if len(groups) > 1:
        columns["question"] = [name for name, _ in groups] * len(tasks)
    columns["label"] = [*_woven([own["label"] for own in each])]
    blank = np.full(len(tasks), np.nan)
    for name in ("confidence", "votes", *SCORE_COLUMNS):
        if any(name in own for own in each):
            columns[name] = np.column_stack([own.get(name, blank) for own in each]).ravel()
    return columns


def as_cell(label: Any) -> Any:
    """JSON, as a tag may hold any separator, and no tags must differ from no answer."""
    return orjson.dumps(label).decode() if isinstance(label, list) else label


def _woven(columns: Sequence[Sequence[Any]]) -> Iterator[Any]:
    return (cell for row in zip(*columns, strict=True) for cell in row)


def _as_list(tags: Sequence[Labels]) -> dict[str, Any]:
    lists: list[list[str]] = [[] for _ in tags[0].tasks]
    for tag in tags:
        assert tag.spec
        text = tag.spec.name.removeprefix(f"{tag.spec.tag_of}: ")
        means_yes = np.array([name.casefold() in _YES for name in tag.classes])
        for task in np.flatnonzero(means_yes[tag.label_index]).tolist():
            lists[task].append(text)
    return {
        "label": lists,
        "confidence": np.prod([tag.confidence for tag in tags], axis=0),
        "votes": np.max([tag.votes for tag in tags], axis=0),
    }
