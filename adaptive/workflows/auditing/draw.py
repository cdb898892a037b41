"""The labels in the audit's order, with the random numbers that decide what is checked."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats
from adaptive.io.tasks.audited import Audited
from adaptive.theory.audit import RIGHT, UNANSWERABLE, UNSEEN, WRONG, Mask, Outcomes


def fingerprint(tasks: Iterable[str], labels: Iterable[str], confidence: Floats) -> str:
    """The same in any order of the rows."""
    return _digest(sorted(zip(tasks, labels, _rounded(confidence).tolist(), strict=True)))


def fingerprint_of(*rubric: Audited) -> str:
    """What identifies a set of labels with their confidences."""
    each = [fingerprint(own.labels, own.labels.values(), own.confidence) for own in rubric]
    if not rubric[0].of_several:
        return each[0]
    return _digest(sorted(zip((own.question for own in rubric), each, strict=True)))


def draw_key(terms: Mapping[str, Any], rubric: Sequence[Audited]) -> str:
    """Whatever an earlier audit's checks could have influenced is part of it.

    That is the labels and confidences, the terms, and, for an audit that corrected nothing,
    the marks that it left in its output. Only the very same audit has the same draw.
    """
    marks = sorted(task for own in rubric for task in own.checked_before)
    return _digest([sorted(terms.items()), marks])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _rounded(confidence: Floats) -> Floats:
    return confidence.astype(float).round(6)


class Draw:
    """Surest first. A task's numbers come from the key and its id, so row order is no matter.

    All the questions thus sample the same tasks, and share the checks.
    """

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
        if audited.within:  # as if errors fell off exponentially, which affects only the cost
            self.confidence = 1 - (1 - self.confidence) ** (2 * audited.within + 1)
        self.audited = audited
        self._shuffle = shuffle[order]

    def outcomes(self, checks: Mapping[str, str | None]) -> Outcomes:
        def outcome(task: str, label: str) -> int:
            if task not in checks:
                return UNSEEN
            if (answer := checks[task]) is None:
                return UNANSWERABLE
            return RIGHT if self.audited.is_right(label, answer) else WRONG

        return np.array([*map(outcome, self.tasks, self.labels)], np.int8)

    def among(self, chosen: Mask) -> dict[str, float]:
        """These tasks, each with its place in a list for the expert, which hides our doubts."""
        return {self.tasks[at]: self._shuffle.item(at) for at in np.flatnonzero(chosen).tolist()}
