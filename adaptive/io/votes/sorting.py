"""One pass over a layout's answers, which sorts them into a pile for each question."""

from array import array
from collections import Counter
from operator import attrgetter

import numpy as np

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import NO_TICKS, unwrapped
from adaptive.io.layouts.records import MEASURES, PAID, Answer, Records
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import is_total, listed, shown, whole
from adaptive.io.votes.gold import GoldAnswers
from adaptive.io.votes.measures import read_measures
from adaptive.io.votes.tags import ticks_in

_CHECKED_EVERY = 10_000  # records, against the limits


class Pile:
    """One question's answers, with each label coded in order of first appearance."""

    def __init__(self, name: str, records: Records) -> None:
        self.name, self.gold = name, GoldAnswers(records)
        self.labels: dict[str, int] = {}
        self.codes = array("i")  # a task, a worker, a label and a place in the file for each
        self.dropped: Counter[str] = Counter()
        self.first_without_id: dict[str, int] = {}
        self.paid_in_vain = 0
        self.tried: list[tuple[str, str, str]] = []  # task, worker and why that gave no answer
        self.overflow: InputError | None = None
        self._words: set[str] = set()

    def drop(self, answer: Answer, reason: str) -> None:
        self.dropped[reason] += 1
        if not (reason == "no_worker" and is_total(answer.task)):
            worked = answer.worker or answer.label not in ("", NO_TICKS)
            self.paid_in_vain += reason in PAID and bool(worked)
        if answer.task and answer.worker and reason != "expired":
            self.tried.append((answer.task, answer.worker, reason))
        if reason in ("no_task", "no_worker"):
            self.first_without_id.setdefault(reason, answer.row)

    def add_label(self, label: str, records: Records, row: int) -> None:
        self.labels[label] = len(self.labels)
        self._words.update(map(whole, ticks_in(label)))  # few tags make many sets
        if min(len(self._words), len(self.labels)) > limits.MAX_CLASSES:
            self.overflow = InputError(
                f"{records.where(row)}: {shown(self.name or records.columns['label'])} has more "
                f"than {limits.MAX_CLASSES} different values, such as "
                f"{listed(list(self.labels)[:3])}. That looks like free text or measurements, "
                f"not classes. {records.how_to_choose_labels}"
            )
            if not self.name:
                raise self.overflow


class Sorting:
    """The piles, and the tasks and workers that they share, coded in order of first appearance."""

    def __init__(self, records: Records, markers: frozenset[str]) -> None:
        self.tasks: dict[str, int] = {}
        self.workers: dict[str, int] = {}
        self.piles: dict[str, Pile] = {}
        self._rows = array("q")
        self._cells: dict[str, tuple[dict[str, int], array[int]]] = {
            m: ({}, array("i")) for m in MEASURES if m in records.columns
        }
        self._pages: dict[tuple[str, ...], int] = {}
        self._page_sizes = array("i")
        self._page_of = array("i")
        self._records = records
        self._read(markers)

    def _read(self, markers: frozenset[str]) -> None:
        records, tasks, workers, piles = self._records, self.tasks, self.workers, self.piles
        measures = [(attrgetter(name), *coded) for name, coded in self._cells.items()]
        is_paged = records.has_pages or self._cells.keys() >= {"started", "finished"}
        exported: set[tuple[str, str, str, str]] = set()
        number = page = kept = 0
        for number, answer in enumerate(records.answers, 1):
            if not number % _CHECKED_EVERY:
                self._check_limits(number)
            task, worker, label, drop = answer.task, answer.worker, answer.label, answer.drop
            pile = piles.get(answer.question) or self._new_pile(answer.question)
            labels = pile.labels
            if answer.id:
                # With the task and worker, as a spreadsheet rounds long ids until they collide.
                if (key := (answer.id, task, worker, answer.question)) in exported:
                    pile.dropped["duplicate_record"] += 1
                    continue
                exported.add(key)
            if label not in labels and label.startswith(("[", "{")) and label not in markers:
                label = unwrapped(label)
            if answer.gold and task and answer.gold not in markers:
                pile.gold.add(answer.row, task, unwrapped(answer.gold))
            if is_paged:
                page = self._page(answer)
            if label and label in markers:
                drop = drop or "missing_marker"
            elif not (task and worker and label):
                drop = drop or ("no_task" if not task else "no_label" if worker else "no_worker")
            if drop:
                pile.drop(answer, drop)
                if task and not (drop == "no_worker" and is_total(task)):
                    tasks.setdefault(task, len(tasks))
            elif not pile.overflow:
                if label not in labels:
                    pile.add_label(label, records, answer.row)
                at = tasks.setdefault(task, len(tasks))
                by = workers.setdefault(worker, len(workers))
                pile.codes.fromlist([at, by, labels[label], kept])
                kept += 1
                if measures:
                    self._rows.append(answer.row)
                    for cell_of, texts, codes in measures:
                        codes.append(texts.setdefault(cell_of(answer), len(texts)))
                    if is_paged:
                        self._page_of.append(page)
        for task in filter(None, records.mentioned):
            tasks.setdefault(task, len(tasks))
        self._check_limits(number)

    def _new_pile(self, name: str) -> Pile:
        if len(self.piles) == limits.MAX_QUESTIONS:
            raise too_many(self._records.place, limits.MAX_QUESTIONS, "questions")
        return self.piles.setdefault(name, Pile(name, self._records))

    def _page(self, answer: Answer) -> int:
        """Without an id, a page is the work that one worker began and ended together."""
        has_ids = self._records.has_pages
        page = (answer.page,) if has_ids else (answer.worker, answer.started, answer.finished)
        at = self._pages.setdefault((answer.question, *page), len(self._pages))
        if at == len(self._page_sizes):
            self._page_sizes.append(1)
        elif all(page):  # dropped records take their share too
            self._page_sizes[at] += 1
        return at

    def _check_limits(self, n_records: int) -> None:
        for size, limit, what in (
            (n_records, limits.MAX_VOTES, "records"),
            (len(self.tasks), limits.MAX_TASKS, "tasks"),
            (len(self.workers), limits.MAX_WORKERS, "workers"),
        ):
            if size > limit:
                raise too_many(self._records.place, limit, what)

    def measures(self, by_day: bool = False) -> tuple[Floats | None, Floats | None, Floats | None]:
        """Can be asked for once, as the texts may take most of the memory, and are let go."""
        cells = {
            name: ([*texts], np.asarray(codes)) for name, (texts, codes) in self._cells.items()
        }
        self._cells, self._pages = {}, {}
        sizes = np.asarray(self._page_sizes, float)[self._page_of] if self._page_of else 1.0
        return read_measures(self._records, cells, self._rows, sizes, by_day)
