"""From a layout's answers to arrays of votes and gold, with a reason for each record left out."""

from array import array
from collections import Counter
from collections.abc import Callable, Collection
from itertools import compress
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import unwrapped
from adaptive.io.layouts.records import MEASURES, PAID, REASONS, Answer, Records, in_words
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.columns import header_key
from adaptive.io.tables.lookalikes import (
    MARKERS,
    NAME_CLASSES,
    checked_ids,
    class_meant,
    nulls_among_numbers,
    one_spelling,
    read_as_no_answer,
)
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import is_total, listed, named, natural_key, shown, whole
from adaptive.io.votes.guards import (
    doubts_about_labels,
    most_dropped,
    refuse_lost_votes,
    refuse_renamed_tasks,
    without_orders,
)
from adaptive.io.votes.measures import read_measures
from adaptive.io.votes.vote_file import Codes, VoteFile

_CHECKED_EVERY = 10_000  # records, against the limits
_FLAGS = {"0", "1", "true", "false", "yes", "no"}
_VOTES_TO_JUDGE_A_FLAG = 20


class _Tally:
    """The usable answers, with each text coded in order of first appearance."""

    def __init__(self, records: Records, markers: frozenset[str]) -> None:
        self.tasks: dict[str, int] = {}
        self.workers: dict[str, int] = {}
        self.labels: dict[str, int] = {}
        self.codes = array("i")  # a task, a worker and a label for each
        self.first_without_id: dict[str, int] = {}
        self.paid_in_vain = 0
        self.tried: list[tuple[str, str]] = []
        self.blank: list[tuple[str, str]] = []
        self.gold = _GoldAnswers(records)
        self._rows = array("q")
        self._cells: dict[str, tuple[dict[str, int], array[int]]] = {
            m: ({}, array("i")) for m in MEASURES if m in records.columns
        }
        self._pages: Counter[tuple[str, ...]] = Counter()
        self._page_of: list[tuple[str, ...]] = []
        self._records = records
        self._read(markers)

    def _read(self, markers: frozenset[str]) -> None:
        records, tasks, workers, labels = self._records, self.tasks, self.workers, self.labels
        measures = [(attrgetter(name), *coded) for name, coded in self._cells.items()]
        is_paged = records.has_pages or self._cells.keys() >= {"started", "finished"}
        exported: set[tuple[str, str, str]] = set()
        page: tuple[str, ...] = ()
        keep = self.codes.fromlist
        number = 0
        for number, answer in enumerate(records.answers, 1):
            if not number % _CHECKED_EVERY:
                self._check_limits(number)
            task, worker, label, drop = answer.task, answer.worker, answer.label, answer.drop
            if answer.id:
                # With the task and worker, as a spreadsheet rounds long ids until they collide.
                if (answer.id, task, worker) in exported:
                    records.dropped["duplicate_record"] += 1
                    continue
                exported.add((answer.id, task, worker))
            if label not in labels and label.startswith(("[", "{")) and label not in markers:
                label, several = unwrapped(label)
                drop = drop or several
            if answer.gold and task and answer.gold not in markers:
                self.gold.add(answer.row, task, unwrapped(answer.gold)[0] or answer.gold)
            if (
                is_paged
            ):  # without an id, a page is the work that one worker began and ended together
                page = (
                    (answer.page,)
                    if records.has_pages
                    else (worker, answer.started, answer.finished)
                )
                self._pages[page] += 1
            if drop or (label and label in markers):
                self._drop(answer, drop or "missing_marker")
            elif not (task and worker and label):
                self._drop(answer, "no_task" if not task else "no_label" if worker else "no_worker")
            else:
                if label not in labels:
                    self._add_label(label, answer.row)
                at, by = (
                    tasks.setdefault(task, len(tasks)),
                    workers.setdefault(worker, len(workers)),
                )
                keep([at, by, labels[label]])
                if measures:
                    self._rows.append(answer.row)
                    for cell_of, texts, codes in measures:
                        codes.append(texts.setdefault(cell_of(answer), len(texts)))
                    if is_paged:
                        self._page_of.append(page)
        for task in filter(None, records.mentioned):
            tasks.setdefault(task, len(tasks))
        self._check_limits(number)

    def _check_limits(self, n_records: int) -> None:
        for size, limit, what in (
            (n_records, limits.MAX_VOTES, "records"),
            (len(self.tasks), limits.MAX_TASKS, "tasks"),
            (len(self.workers), limits.MAX_WORKERS, "workers"),
        ):
            if size > limit:
                raise too_many(self._records.place, limit, what)

    def measures(self) -> tuple[Floats | None, Floats | None, Floats | None]:
        """Can be asked for once, as the texts may take most of the memory, and are let go."""
        cells = {
            name: ([*texts], np.asarray(codes)) for name, (texts, codes) in self._cells.items()
        }
        self._cells = {}
        # Dropped records took their share of a page too.
        sizes = [self._pages[page] if all(page) else 1 for page in self._page_of]
        return read_measures(self._records, cells, self._rows, np.array(sizes or [1], float))

    def without(self, labels: list[str], codes: Codes) -> NDArray[np.intp]:
        """The places of the other votes. Those with these labels are dropped as missing."""
        missing = np.isin(codes[:, 2], [self.labels[label] for label in labels])
        tasks, workers = list(self.tasks), list(self.workers)
        self.tried += [(tasks[task], workers[who]) for task, who, _ in codes[missing].tolist()]
        self._records.dropped["missing_marker"] += int(missing.sum())
        self.paid_in_vain += int(missing.sum())
        return np.flatnonzero(~missing)

    def never_answered(self, answered: NDArray[np.int64]) -> list[tuple[str, str]]:
        """Each task and worker with an empty label, unless another record has their answer."""
        tasks, workers = self.tasks, self.workers
        pairs = [
            tasks[t] * len(workers) + workers[w] if w in workers else -1 for t, w in self.blank
        ]
        return [*compress(self.blank, ~np.isin(pairs, answered))]

    def _drop(self, answer: Answer, reason: str) -> None:
        self._records.dropped[reason] += 1
        if not (reason == "no_worker" and is_total(answer.task)):
            self.paid_in_vain += reason in PAID and bool(answer.worker or answer.label)
            if answer.task:
                self.tasks.setdefault(answer.task, len(self.tasks))
        if answer.task and answer.worker and reason != "expired":
            self.tried.append((answer.task, answer.worker))
            self.blank += self.tried[-1:] * (reason == "no_label")
        if reason in ("no_task", "no_worker"):
            self.first_without_id.setdefault(reason, answer.row)

    def _add_label(self, label: str, row: int) -> None:
        self.labels[label] = len(self.labels)
        if len(set(map(whole, self.labels))) > limits.MAX_CLASSES:
            raise InputError(
                f"{self._records.where(row)}: {shown(self._records.columns['label'])} has more "
                f"than {limits.MAX_CLASSES} different values, such as "
                f"{listed(list(self.labels)[:3])}. That looks like free text or measurements, "
                f"not classes. {self._records.how_to_choose_labels}"
            )


def tally(records: Records, options: ReadOptions, allow_empty: bool = False) -> VoteFile:
    """The votes among the records. Raises `InputError` if they seem to have been misread."""
    seen = _Tally(records, options.markers)
    place, dropped, declared = records.place, records.dropped, declared_classes(options)
    if not seen.codes and not allow_empty:
        cause = (
            f"All records were dropped: {in_words(dropped)}" if +dropped else "It has no records"
        )
        raise InputError(f"{place}: has no votes. {cause}. A vote needs a task, worker and label.")
    for reason, row in seen.first_without_id.items():
        records.warn(f"dropped a record {REASONS[reason]} ({dropped[reason]:,} in all).", row)
    measures = seen.measures()

    codes = np.asarray(seen.codes).reshape(-1, 3)
    pairs = codes[:, 0].astype(np.int64) * len(seen.workers) + codes[:, 1]
    answered = np.arange(len(codes))
    if nulls := nulls_among_numbers(seen.labels, declared):
        answered = seen.without(nulls, codes)
        records.warn(read_as_no_answer(nulls))
    times = None if measures[1] is None else measures[1][answered]
    keep = answered[_earliest_of_each(pairs[answered], times)]
    dropped["repeat_pair"] = len(answered) - len(keep)
    seconds, finished_at, price = (None if part is None else part[keep] for part in measures)

    uses = np.bincount(codes[answered, 2], minlength=len(seen.labels)).tolist()
    counts = {text: count for text, count in zip(seen.labels, uses, strict=True) if count}
    spelt, respelt = one_spelling(counts, declared, place)
    spellings = [spelt.get(text, text) for text in seen.labels]
    records.warnings += respelt

    tasks, task = _in_order(list(seen.tasks), codes[keep, 0])
    workers, worker = _in_order(list(seen.workers), codes[keep, 1])
    classes, label = _in_order(spellings, codes[keep, 2])
    doubts = []
    for noun, ids in (("task", tasks), ("worker", workers)):
        column = records.columns.get(noun, "")
        flag = named(column) if column and records.layout != "wide" else "NAME"
        is_named = getattr(options, f"{noun}_column") is not None
        doubts += checked_ids(noun, ids, place, flag, named=is_named)
    changed = 0
    if dropped["repeat_pair"]:
        given = _in_order(spellings, codes[:, 2])[1]
        by_pair = keep[np.argsort(pairs[keep])]
        standing = by_pair[np.searchsorted(pairs[by_pair], pairs[answered])]
        changed = int((given[standing] != given[answered]).sum())
    refuse_lost_votes(dropped, len(keep), changed, place)
    doubts += doubts_about_labels(records, options, classes, task, label)
    for doubt in doubts + most_dropped(dropped, len(keep), records.how_to_choose_labels):
        records.warn(doubt)

    def gold_and_given(gold: dict[str, str]) -> list[tuple[str, str]]:
        votes = zip(task.tolist(), label.tolist(), strict=True)
        return [(gold[tasks[t]], classes[given]) for t, given in votes if tasks[t] in gold]

    gold = seen.gold.settle(classes, declared, gold_and_given)
    contents = without_orders({name: data for name, data in records.contents.items() if name})
    if options.task_column is None:
        refuse_renamed_tasks(contents, records.layout, records.columns.get("task", ""), place)
    return VoteFile(
        layout=records.layout,
        tasks=tasks,
        workers=workers,
        classes=classes,
        task=task,
        worker=worker,
        label=label,
        records=len(keep) + dropped.total(),
        dropped={reason: dropped[reason] for reason in REASONS if dropped[reason]},
        warnings=records.warnings,
        gold=gold,
        seconds=seconds,
        finished_at=finished_at,
        price=price,
        unvoted=sorted(seen.tasks.keys() - tasks, key=natural_key),
        columns=records.columns,
        contents=contents,
        paid_in_vain=seen.paid_in_vain + dropped["repeat_pair"],
        tried=seen.tried,
        blank=seen.never_answered(pairs),
    )


def _earliest_of_each(pairs: NDArray[np.int64], times: Floats | None) -> NDArray[np.intp]:
    """The places of the votes to keep. Equal or unknown times fall back on the file's order."""
    order = np.arange(len(pairs)) if times is None else np.argsort(times, stable=True)
    return np.sort(order[np.unique(pairs[order], return_index=True)[1]])


def _in_order(texts: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The texts that `codes` uses, in natural order, and the codes renumbered to match."""
    used = np.flatnonzero(np.bincount(codes)).tolist()
    # Not a set: a file's own order is often nearly sorted.
    ordered = sorted(dict.fromkeys(texts[code] for code in used), key=natural_key)
    position = {text: index for index, text in enumerate(ordered)}
    return ordered, np.array([position.get(text, -1) for text in texts], np.int32)[codes]


class _GoldAnswers:
    """Collects each task's gold answer. Disputed ones are left out, with a warning."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._answers: dict[str, str] = {}
        self._disputed: dict[str, int] = {}

    def add(self, row: int, task: str, label: str) -> None:
        known = self._answers.setdefault(task, label)
        if known != label and whole(known) != whole(label):
            self._disputed.setdefault(task, row)

    def settle(
        self,
        classes: list[str],
        declared: Collection[str],
        pairs: Callable[[dict[str, str]], list[tuple[str, str]]],
    ) -> dict[str, str]:
        """The answers in the votes' spelling. `pairs` gives gold and label for each gold vote."""
        classes = [*classes, *sorted(set(declared).difference(classes))]
        spelling = {label: class_meant(label, classes) for label in set(self._answers.values())}
        nulls = nulls_among_numbers({*classes, *self._answers.values()})
        gold = {
            task: spelling[label] or label
            for task, label in self._answers.items()
            if task not in self._disputed
            and (label in classes or not (label in nulls or label.casefold() in MARKERS))
        }
        if self._disputed:
            task, row = next(iter(self._disputed.items()))
            self._records.warn(
                f"task {shown(task)} has different gold answers, so it was given none "
                f"({len(self._disputed):,} such in all).",
                row,
            )
        if not gold or not classes:
            return gold
        labels = set(gold.values())
        strange = sorted(labels - set(classes), key=natural_key)
        unrelated = len(strange) == len(labels) and len(classes) > 1
        if unrelated or len(classes) + len(strange) > limits.MAX_CLASSES:
            return self._refuse(f"it has {listed(strange)} and the votes have {listed(classes)}")
        if self._may_be_a_flag(labels) and _no_better_than_chance(pairs(gold)):
            return self._refuse(
                "the votes match it no better than chance, so it may only mark the gold tasks. "
                "If it holds their answers, head it 'truth'"
            )
        if strange:
            raise InputError(
                f"{self._records.place}: nobody voted for the gold answer {listed(strange)}. Spell "
                f"it as the votes do, or {NAME_CLASSES}. If it means no answer, add --missing "
                f"{shown(strange[0])}."
            )
        return gold

    def _may_be_a_flag(self, labels: set[str]) -> bool:
        is_plain_gold = header_key(self._records.columns["gold"]) == "gold"
        return is_plain_gold and {label.casefold() for label in labels} <= _FLAGS

    def _refuse(self, cause: str) -> dict[str, str]:
        name = shown(self._records.columns["gold"])
        self._records.warn(f"{name} was not used as gold, as {cause}.")
        return {}


def _no_better_than_chance(pairs: list[tuple[str, str]]) -> bool:
    if len(pairs) < _VOTES_TO_JUDGE_A_FLAG:
        return False
    gold, given = zip(*pairs, strict=True)
    chance = sum(gold.count(label) * given.count(label) for label in set(gold)) / len(pairs) ** 2
    agreement = sum(right == label for right, label in pairs) / len(pairs)
    return chance < 1 and agreement - chance < 0.1 * (1 - chance)
