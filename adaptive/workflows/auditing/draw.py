"""The labels in the audit's order, with the random numbers that decide what is checked."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.io.tables.spelling import whole
from adaptive.io.tasks.audited import Audited
from adaptive.theory.audit import RIGHT, UNANSWERABLE, UNSEEN, WRONG, Mask, Outcomes


def fingerprint(tasks: Iterable[str], labels: Iterable[str], confidence: Floats) -> str:
    """The same in any order of the rows."""
    return _digest(sorted(zip(tasks, labels, _rounded(confidence).tolist(), strict=True)))


def fingerprint_of(audited: Audited) -> str:
    """What identifies a set of labels with their confidences."""
    return fingerprint(audited.labels, audited.labels.values(), audited.confidence)


def draw_key(terms: Mapping[str, Any], audited: Audited) -> str:
    """Whatever an earlier audit's checks could have influenced is part of it.

    That is the labels and confidences, the terms, and, for an audit that corrected nothing,
    the marks that it left in its output. Only the very same audit has the same draw.
    """
    return _digest([sorted(terms.items()), sorted(audited.checked_before)])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _rounded(confidence: Floats) -> Floats:
    return confidence.astype(float).round(6)


class Draw:
    """Surest first. A task's numbers come from the key and its id, so row order is no matter."""

    def __init__(self, audited: Audited, key: str) -> None:
        tasks = [*audited.labels]
        digests = b"".join(
            hashlib.blake2b(f"{key}\0{task}".encode(), digest_size=24).digest() for task in tasks
        )
        draws, ties, shuffle = (np.frombuffer(digests, "<u8").reshape(-1, 3) >> 11).T / 2.0**53
        confidence = _rounded(audited.confidence)
        order = np.lexsort((ties, -confidence))
        self.tasks: list[str] = [tasks[at] for at in order]
        self.labels = [audited.labels[task] for task in self.tasks]
        self.confidence, self.uniforms = confidence[order], draws[order]
        self.has_confidence = audited.has_confidence
        self._shuffle = shuffle[order]

    def outcomes(self, checks: Mapping[str, str | None]) -> Outcomes:
        def outcome(task: str, label: str) -> int:
            if task not in checks:
                return UNSEEN
            if (answer := checks[task]) is None:
                return UNANSWERABLE
            return RIGHT if whole(answer) == whole(label) else WRONG

        return np.array([*map(outcome, self.tasks, self.labels)], np.int8)

    def shuffled(self, chosen: Mask) -> list[str]:
        places = np.flatnonzero(chosen)
        return [self.tasks[at] for at in places[np.argsort(self._shuffle[places])]]
