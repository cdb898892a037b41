"""A finished job's labels are those that it logged, whatever today's estimator would say."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.errors import InputError
from adaptive.data.question import SCORE_COLUMNS
from adaptive.engine.labels import Labels
from adaptive.log.writing import Event


def as_logged(today: Labels, lines: Sequence[Event], summary: Event, path: Path) -> Labels:
    """`today`, with all that the `task_labelled` lines and the summary say in its place."""
    try:
        if [line["task"] for line in lines] != today.each[0].tasks:
            raise ValueError
        by_question = summary.get("by_question", {}).values()
        parts = [
            _restated(part, lines, figures, slice(number, None, len(today.parts)))
            for number, (part, figures) in enumerate(zip(today.parts, by_question, strict=True))
        ]
        return replace(_restated(today, lines, summary, slice(None)), parts=tuple(parts))
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{path}: its final labels do not fit its tasks. Restore it from a copy."
        ) from None


def _restated(labels: Labels, lines: Sequence[Event], figures: Event, entries: slice) -> Labels:
    def column(key: str) -> list[Any]:
        cells = (line[key] for line in lines if key in line)
        return [one for cell in cells for one in (cell if type(cell) is list else [cell])][entries]

    number = {name: place for place, name in enumerate(labels.classes)}
    index = np.array([number[name] for name in column("label")], int)
    keys = ["confidence", "delta", *(SCORE_COLUMNS if labels.score is not None else ())]
    numbers: dict[str, Any] = {key: np.array(column(key), float) for key in keys}
    # The log has only the label's probability. The other classes share the rest as they do today.
    rows, confidence = np.arange(len(index)), numbers["confidence"]
    chances = labels.probabilities + 1e-300
    chances[rows, index] = 0
    chances *= (1 - confidence[:, None]) / chances.sum(axis=1, keepdims=True).clip(1e-300)
    chances[rows, index] = confidence
    checked_on = figures.get("confidence_checked_on", 0)
    return replace(
        labels,
        label_index=index,
        probabilities=chances,
        sources=column("source") or None,
        models=figures.get("models", ()),
        confidence_checked_on=checked_on,
        why_unchecked=figures.get("why_unchecked", None if checked_on else labels.why_unchecked),
        **numbers,
    )
