"""From a layout's records to arrays of votes, with a reason for each record left out."""

from array import array
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adaptive.core import limits
from adaptive.core.errors import InputError
from adaptive.votefiles.doubts import id_doubts, label_doubts
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.records import Records
from adaptive.votefiles.spelling import listed, lookalikes, natural_key, whole

Codes = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class VoteFile:
    """The kept votes in file order, as indices into `tasks`, `workers` and `classes`.

    `records` is the number of kept votes plus the sum of `dropped`.
    """

    layout: str
    tasks: list[str]
    workers: list[str]
    classes: list[str]
    task: Codes
    worker: Codes
    label: Codes
    records: int
    dropped: dict[str, int]
    warnings: list[str]


class _Tally:
    """Usable records, with each text coded in order of first appearance."""

    def __init__(self, records: Records, markers: frozenset[str]) -> None:
        self.tasks: dict[str, int] = {}
        self.workers: dict[str, int] = {}
        self.labels: dict[str, int] = {}
        self.codes = array("i")
        self.dropped: Counter[str] = Counter()
        self.first_without_id: dict[str, int] = {}
        self._records = records
        self._markers = markers
        self._read()

    def _read(self) -> None:
        tasks, workers, labels, markers = self.tasks, self.workers, self.labels, self._markers
        count = 0
        for count, item in enumerate(self._records.items, 1):
            if count > limits.MAX_VOTES:
                raise self._too_many(limits.MAX_VOTES, "records")
            if isinstance(item, str):
                self.dropped[item] += 1
                continue
            row, task, worker, label = item
            if not (task and worker):
                reason = "no worker id" if task else "no task id"
                self.dropped[reason] += 1
                self.first_without_id.setdefault(reason, row)
            elif not label or label in markers:
                self.dropped["marked as missing" if label else "no label"] += 1
            else:
                if label not in labels:
                    self._add_label(label, row)
                self.codes.extend(
                    (
                        tasks.setdefault(task, len(tasks)),
                        workers.setdefault(worker, len(workers)),
                        labels[label],
                    )
                )
                if len(tasks) > limits.MAX_TASKS:
                    raise self._too_many(limits.MAX_TASKS, "tasks")
                if len(workers) > limits.MAX_WORKERS:
                    raise self._too_many(limits.MAX_WORKERS, "workers")
        self.count = count

    def _add_label(self, label: str, row: int) -> None:
        self.labels[label] = len(self.labels)
        if len(set(map(whole, self.labels))) > limits.MAX_CLASSES:
            raise InputError(
                f"{self._records.place}, row {row}: {self._records.label_source} has more than "
                f"{limits.MAX_CLASSES} different values, such as {listed(list(self.labels)[:3])}. "
                "That looks like free text or measurements, not classes. "
                "Choose the column of class labels with --label-column NAME."
            )

    def _too_many(self, limit: int, what: str) -> InputError:
        return InputError(
            f"{self._records.place}: has more than the limit of {limit:,} {what}. Split the file."
        )


def tally(records: Records, options: ReadOptions) -> VoteFile:
    seen = _Tally(records, options.markers)
    place, dropped = records.place, seen.dropped
    if not seen.codes:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(dropped.items()))
        detail = f"Every row was dropped ({reasons})." if dropped else "Nothing follows the header."
        raise InputError(f"{place}: has no votes. {detail} A vote needs a task, worker and label.")
    warnings = records.warnings + [
        f"{place}, row {row}: dropped for having {reason} ({dropped[reason]:,} in all)."
        for reason, row in seen.first_without_id.items()
    ]

    codes = np.frombuffer(seen.codes, np.int32).reshape(-1, 3)
    pairs = codes[:, 0].astype(np.int64) * len(seen.workers) + codes[:, 1]
    kept = codes[np.sort(np.unique(pairs, return_index=True)[1])]
    if len(kept) < len(codes):
        dropped["repeated worker-task pair"] = len(codes) - len(kept)

    spellings = list(seen.labels)
    for group in lookalikes(spellings, whole):
        group.sort(key=len)
        warnings.append(
            f"{place}: the labels {listed(group)} are one number, and were read as {group[0]!r}."
        )
        spellings = [group[0] if label in group else label for label in spellings]

    tasks, task = _in_order(list(seen.tasks), kept[:, 0])
    workers, worker = _in_order(list(seen.workers), kept[:, 1])
    classes, label = _in_order(spellings, kept[:, 2])
    doubts = label_doubts(classes, len(kept)) + id_doubts("task", tasks)
    warnings += [f"{place}: {doubt}" for doubt in doubts + id_doubts("worker", workers)]
    return VoteFile(
        layout=records.layout,
        tasks=tasks,
        workers=workers,
        classes=classes,
        task=task,
        worker=worker,
        label=label,
        records=seen.count,
        dropped=dict(sorted(dropped.items())),
        warnings=warnings,
    )


def _in_order(texts: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The texts that `codes` uses, in natural order, and the codes renumbered to match."""
    ordered = sorted({texts[code] for code in np.unique(codes).tolist()}, key=natural_key)
    position = {text: index for index, text in enumerate(ordered)}
    return ordered, np.array([position.get(text, -1) for text in texts], np.int32)[codes]
