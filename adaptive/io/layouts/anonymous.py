"""Votes with no worker's id. A place in a row is not a person, so each vote is its own worker."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, repeat

from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_WORKERS
from adaptive.io.layouts.common import named_columns, varying
from adaptive.io.layouts.long_table import by_question, long_roles, question_column
from adaptive.io.layouts.records import Answer, Fit, Records
from adaptive.io.layouts.wide_table import RATERS, SLOTS, columns_of_votes, repeats, row_ids
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES, TRUTH_NAMES, Role
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import listed, named, shown, whole
from adaptive.io.tables.table import TextTable

_COUNT = r"(?:n|num|counts?|votes)"
_OF_A_CLASS = re.compile(rf"{_COUNT}[\W_]+(.+)|(.+?)[\W_]+{_COUNT}", re.I)
_TOTAL = re.compile(rf"((total|sum|{_COUNT}|vote|raters|annotators|workers|labels)[\W_]*)+", re.I)
_NO_CLASS = Role("", ((*TRUTH_NAMES, *chain(*LABEL_NAMES), "id", "majority", "majority_label"),))
_A_TIME = re.compile(r"time|date|_at$|seconds|duration", re.I)
_ENOUGH_ROWS = 5  # for equal sums to be no accident


def unsigned(
    layout: str,
    table: TextTable,
    options: ReadOptions,
    task: int,
    columns: Sequence[int],
    labels: Callable[[list[str]], Iterable[str]],
) -> Records:
    """`labels` gives the votes in a row's `columns`."""
    records = Records.of(layout, table, [task, task, task], gold=(TRUTH_NAMES,))
    names = listed([table.header[at] for at in columns], 10)
    records.columns |= {"worker": "", "label": names if columns[1:] else table.header[columns[0]]}
    numbers, asked = count(1), _question(table, options, task)

    def answers() -> Iterator[tuple[Answer, str]]:
        for answer, (question, *cells) in records.with_cells(asked, *columns):
            records.mentioned.append(answer.task)
            for label in filter(None, labels(cells)):
                worker = f"vote {next(numbers)}"
                yield Answer(answer.row, answer.task, worker, label, answer.gold), question

    if asked is None:
        return records.giving(answer for answer, _ in answers())
    records.columns["question"] = table.header[asked]
    return records.giving(by_question(records, answers(), options))


def _question(table: TextTable, options: ReadOptions, task: int) -> int | None:
    free = ["" if at == task else name for at, name in enumerate(table.header)]
    return question_column(table, free, task, None, options)


def _tasks(table: TextTable, options: ReadOptions) -> int | None:
    """Their column, if nothing in the table or the flags names workers."""
    named = options.worker_column or long_roles(options)[1].candidates(table.header)
    return None if named or RATERS.candidates(table.header) else row_ids(table, options)


def fits_rows(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """A row for each vote. Any other column that differs within a task may name its worker."""
    task, labels = _tasks(table, options), long_roles(options)[2].candidates(table.header)
    if task is None or len(labels) != 1 or not repeats(table, task):
        return
    asked = _question(table, options, task)
    others = [at for at in range(len(table.header)) if at not in (task, asked, *labels)]
    rivals = [
        at
        for at in varying(table, task, others)
        if repeats(table, at) and not _A_TIME.search(table.header[at])
    ]
    pairs = Counter((*cells,) for _, cells in table.rows([task, asked, *labels]))
    if not rivals or options.layout:
        read = partial(unsigned, "anonymous", table, options, task, labels, list)
        # With no label twice on a task, the rows could be one person's tags.
        yield Fit("each row is one vote", "--layout anonymous", read, max(pairs.values()) > 1)


def fits_places(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """Columns such as `label1` to `label5`. Numbered answers may be to several questions."""
    task, slots = _tasks(table, options), SLOTS.candidates(table.header)
    if task is None or not slots[1:] or not {*slots} <= {*columns_of_votes(table, task, options)}:
        return
    rows = ([*filter(None, cells)] for _, cells in table.rows(slots))
    yield Fit(
        "each numbered column holds a vote, but not always one person's",
        "--layout anonymous",
        partial(unsigned, "anonymous", table, options, task, slots, list),
        table.header[slots[0]].casefold().startswith(("label", "vote", "annotation", "judg"))
        and any(len({*row}) < len(row) for row in rows),
    )


def fits_counts(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """A column for each class, or `task,label,count`. Headers or sums tell counts from ratings."""
    header, flag = table.header, options.label_column
    if (task := _tasks(table, options)) is None:
        return
    free = ["" if at == task else name for at, name in enumerate(header)]
    totals = [at for at, name in enumerate(free) if _TOTAL.fullmatch(name)]
    labels = long_roles(options)[2].candidates(free)
    if len(totals) == len(labels) == 1 and totals != labels and repeats(table, task):
        read = partial(_read_counts, table, options, task, totals, labels[0])
        yield Fit(f"{named(header[totals[0]])} counts the votes", "--layout counts", read)
        return
    if not options.layout and (flag or repeats(table, task)):
        return
    passed = {*totals, *_NO_CLASS.candidates(free)}
    columns = [at for at, name in enumerate(free) if name and at not in passed]
    marked = [at for at in columns if _OF_A_CLASS.fullmatch(header[at])]
    if flag:
        columns = named_columns(free, flag, "--label-column", table.place)
    else:
        columns = _of_counts(table, marked if marked[1:] else columns)
    if len(columns) < 2:
        return
    is_named = all(
        re.search(r"(\b|_)(count(s|er)?|votes)(\b|_)", header[at], re.I) for at in columns
    )
    is_sure = bool(flag) or is_named or _add_up(table, columns, totals)
    flags = f"--layout counts --label-column {named(','.join(header[at] for at in columns))}"
    read = partial(_read_counts, table, options, task, columns, None)
    if is_sure or options.layout or not labels:
        yield Fit("each cell counts the votes for its column's class", flags, read, is_sure)


def _is_count(cell: str) -> bool:
    return len(cell) < 16 and (whole(cell) or "0").isdecimal()


def _count(cell: str) -> int:
    return int(whole(cell) or 0) if _is_count(cell) else 0


def _of_counts(table: TextTable, columns: list[int]) -> list[int]:
    """A stray cell must be refused in its row, and not cost the file a class."""
    lead: Counter[int] = Counter()
    for _, cells in table.rows(columns) if columns else ():
        for at, cell in zip(columns, cells, strict=True):
            lead[at] += bool(cell) if _is_count(cell) else -1
    return sorted(+lead)


def _add_up(table: TextTable, columns: list[int], totals: list[int]) -> bool:
    """To a stated number of votes, or all to one sum. Ranks and percentages are no counts."""
    for at in _of_counts(table, totals):
        if not re.fullmatch("total|sum", table.header[at], re.I):  # which may be of ratings
            numbers = ([*map(_count, row)] for _, row in table.rows([at, *columns]))
            if all(total == sum(counts) for total, *counts in numbers):
                return True
    rows = Counter((*sorted(map(_count, row)),) for _, row in table.rows(columns))
    sums = {*map(sum, rows)}
    return len(sums) == 1 and sums != {100} and len(rows) > 1 and rows.total() >= _ENOUGH_ROWS


def _read_counts(
    table: TextTable, options: ReadOptions, task: int, columns: list[int], label: int | None
) -> Records:
    total = 0
    for row, cells in table.rows(columns):
        if odd := [cell for cell in cells if not _is_count(cell)]:
            raise InputError(f"{table.where(row)}: {shown(odd[0])} is no count of votes. Mend it.")
        if (total := total + sum(map(_count, cells))) > MAX_WORKERS:
            raise too_many(table.place, MAX_WORKERS, "votes with no worker's id")
    classes = [table.header[at] for at in columns]
    if all(marks := [*map(_OF_A_CLASS.fullmatch, classes)]):
        classes = [mark[1] or mark[2] for mark in marks if mark]
    elif len({name.partition(".")[:2] for name in classes}) == 1 and label is None:
        classes = [name.partition(".")[2] for name in classes]  # the fields of a JSON object

    def votes(cells: list[str]) -> Iterable[str]:
        counts = map(_count, cells[: len(columns)])
        return chain.from_iterable(map(repeat, cells[len(columns) :] or classes, counts))

    return unsigned(
        "counts", table, options, task, columns if label is None else [*columns, label], votes
    )
