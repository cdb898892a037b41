"""From a layout's records to arrays of votes, with a reason for each record left out."""

from array import array
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.layouts.contents import refuse_renamed_tasks, without_orders
from adaptive.io.layouts.json_answers import unwrapped
from adaptive.io.layouts.measures import MeasureReader
from adaptive.io.layouts.records import PAID, REASONS, Detail, Mention, Records, in_words
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.lookalikes import (
    checked_ids,
    nulls_among_numbers,
    one_spelling,
    read_as_no_answer,
)
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import is_total, listed, named, natural_key, shown, whole
from adaptive.io.votes.gold import GoldAnswers
from adaptive.io.votes.guards import doubts_about_labels, most_dropped, refuse_lost_votes
from adaptive.io.votes.vote_file import Codes, VoteFile


class _Tally:
    """Usable records, with each text coded in order of first appearance."""

    def __init__(self, records: Records, markers: frozenset[str]) -> None:
        self.tasks: dict[str, int] = {}
        self.workers: dict[str, int] = {}
        self.labels: dict[str, int] = {}
        self.codes = array("i")
        self.dropped: Counter[str] = Counter()
        self.first_without_id: dict[str, int] = {}
        self.paid_in_vain = 0
        self.tried: list[tuple[str, str]] = []
        self.gold = GoldAnswers(records)
        self.rows = array("q")
        self._details: list[str] = []
        self._pages: Counter[tuple[str, ...]] = Counter()
        self._page_of: list[tuple[str, ...]] = []
        self._records = records
        self._markers = markers
        self._read()

    def _read(self) -> None:
        tasks, workers, labels, markers = self.tasks, self.workers, self.labels, self._markers
        at = {detail: place for place, detail in enumerate(self._records.details, 3)}
        drop_at, gold_at, page_at = at.get("drop"), at.get("gold"), _page_places(at)
        count = mentions = 0
        page: tuple[str, ...] = ()
        for count, item in enumerate(self._records.items, 1):
            if count > limits.MAX_VOTES:
                raise too_many(self._records.place, limits.MAX_VOTES, "records")
            if isinstance(item, str):
                if not isinstance(item, Mention):
                    self.dropped[item] += 1
                    continue
                mentions += 1
                if item:
                    tasks.setdefault(item.task, len(tasks))
                continue
            row, cells = item
            task, worker, label = cells[0], cells[1], cells[2]
            drop = cells[drop_at] if drop_at else ""
            if label not in labels and label.startswith(("[", "{")) and label not in markers:
                label, several = unwrapped(label)
                drop = drop or several
            if gold_at and task and cells[gold_at] and cells[gold_at] not in markers:
                self.gold.add(row, task, unwrapped(cells[gold_at])[0] or cells[gold_at])
            if page_at:
                page = tuple([cells[place] for place in page_at])
                self._pages[page] += 1
            if drop:
                self._drop(row, cells, drop)
            elif label and label in markers:
                self._drop(row, cells, "missing_marker")
            elif not (task and worker and label):
                lacking = "no_task" if not task else "no_label" if worker else "no_worker"
                self._drop(row, cells, lacking)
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
                if at:
                    self.rows.append(row)
                    self._details += cells[3:]
                if page_at:
                    self._page_of.append(page)
            if len(tasks) > limits.MAX_TASKS:
                raise too_many(self._records.place, limits.MAX_TASKS, "tasks")
            if len(workers) > limits.MAX_WORKERS:
                raise too_many(self._records.place, limits.MAX_WORKERS, "workers")
        self.count = count - mentions

    def details(self) -> dict[Detail, list[str]]:
        names = self._records.details
        return {name: self._details[place :: len(names)] for place, name in enumerate(names)}

    def page_sizes(self) -> Floats | float:
        """Dropped records took their share of a page too."""
        if not self._page_of:
            return 1.0
        return np.array([self._pages[page] if all(page) else 1 for page in self._page_of], float)

    def without(self, labels: list[str], codes: Codes) -> NDArray[np.intp]:
        """The places of the other votes. Those with these labels are dropped as missing."""
        missing = np.isin(codes[:, 2], [self.labels[label] for label in labels])
        tasks, workers = list(self.tasks), list(self.workers)
        self.tried += [(tasks[task], workers[who]) for task, who, _ in codes[missing].tolist()]
        self.dropped["missing_marker"] += int(missing.sum())
        self.paid_in_vain += int(missing.sum())
        return np.flatnonzero(~missing)

    def _drop(self, row: int, cells: list[str], reason: str) -> None:
        task, worker, label = cells[:3]
        self.dropped[reason] += 1
        if not (reason == "no_worker" and is_total(task)):
            self.paid_in_vain += reason in PAID and bool(worker or label)
            if task:
                self.tasks.setdefault(task, len(self.tasks))
        if task and worker and reason != "expired":
            self.tried.append((task, worker))
        if reason in ("no_task", "no_worker"):
            self.first_without_id.setdefault(reason, row)

    def _add_label(self, label: str, row: int) -> None:
        self.labels[label] = len(self.labels)
        if len(set(map(whole, self.labels))) > limits.MAX_CLASSES:
            raise InputError(
                f"{self._records.where(row)}: {shown(self._records.columns['label'])} has more "
                f"than {limits.MAX_CLASSES} different values, such as "
                f"{listed(list(self.labels)[:3])}. That looks like free text or measurements, "
                f"not classes. {self._records.how_to_choose_labels}"
            )


def _page_places(at: dict[Detail, int]) -> tuple[int, ...]:
    """Without a page id, a page is the work that one worker began and ended together."""
    if "page" in at:
        return (at["page"],)
    return (1, at["started"], at["finished"]) if "started" in at and "finished" in at else ()


def tally(records: Records, options: ReadOptions, allow_empty: bool = False) -> VoteFile:
    seen = _Tally(records, options.markers)
    place, dropped = records.place, seen.dropped
    if not seen.codes and not allow_empty:
        cause = f"All records were dropped: {in_words(dropped)}" if dropped else "It has no records"
        raise InputError(f"{place}: has no votes. {cause}. A vote needs a task, worker and label.")
    warnings = records.warnings + [
        f"{records.where(row)}: dropped a record {REASONS[reason]} ({dropped[reason]:,} in all)."
        for reason, row in seen.first_without_id.items()
    ]
    reader = MeasureReader(records, seen.details(), seen.rows)
    measures = reader.read(seen.page_sizes())

    codes = np.array(seen.codes, np.int32).reshape(-1, 3)
    pairs = codes[:, 0].astype(np.int64) * len(seen.workers) + codes[:, 1]
    answered = np.arange(len(codes))
    if nulls := nulls_among_numbers(seen.labels, declared_classes(options)):
        answered = seen.without(nulls, codes)
        warnings.append(f"{place}: {read_as_no_answer(nulls)}")
    times = None if measures.finished_at is None else measures.finished_at[answered]
    keep = answered[_earliest_of_each(pairs[answered], times)]
    dropped["repeat_pair"] = len(answered) - len(keep)
    seconds, finished_at, price = (None if part is None else part[keep] for part in measures)

    uses = np.bincount(codes[answered, 2], minlength=len(seen.labels)).tolist()
    counts = {text: count for text, count in zip(seen.labels, uses, strict=True) if count}
    spelt, respelt = one_spelling(counts, declared_classes(options), place)
    spellings = [spelt.get(text, text) for text in seen.labels]
    warnings += respelt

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
    doubts += most_dropped(dropped, len(keep), records.how_to_choose_labels)

    def gold_and_given(gold: dict[str, str]) -> list[tuple[str, str]]:
        votes = zip(task.tolist(), label.tolist(), strict=True)
        return [(gold[tasks[t]], classes[given]) for t, given in votes if tasks[t] in gold]

    gold = seen.gold.settle(classes, declared_classes(options), gold_and_given)
    contents = without_orders({name: data for name, data in records.contents.items() if name})
    if options.task_column is None:
        refuse_renamed_tasks(contents, records.layout, records.columns.get("task", ""), place)
    warnings += [f"{place}: {doubt}" for doubt in doubts]
    return VoteFile(
        layout=records.layout,
        tasks=tasks,
        workers=workers,
        classes=classes,
        task=task,
        worker=worker,
        label=label,
        records=seen.count,
        dropped={reason: dropped[reason] for reason in REASONS if dropped[reason]},
        warnings=warnings + reader.warnings + seen.gold.warnings,
        gold=gold,
        seconds=seconds,
        finished_at=finished_at,
        price=price,
        unvoted=sorted(seen.tasks.keys() - tasks, key=natural_key),
        columns=records.columns,
        contents=contents,
        paid_in_vain=seen.paid_in_vain + dropped["repeat_pair"],
        tried=seen.tried,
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
