"""The wide layout: one row per task, and one column per rater."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import NO_TICKS, chosen, named_columns, task_role
from adaptive.io.layouts.long_table import DETAIL_NAMES, by_question, question_column
from adaptive.io.layouts.question_columns import is_about_the_work
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables import columns
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.spelling import is_total, listed, loose, named, shown
from adaptive.io.tables.table import TextTable

_PERSON = "worker|annotator|rater|labell?er|coder|contributor|judge|reviewer|voter|participant"
_ANSWER = "|".join(columns.LABEL_NAMES[0])
_NUMBERED = r"(?:{})(?:[\W_]*\d+|[\W_]+[a-z]|(?-i:(?<=[a-z])[A-Z]))"
RATERS = Role("rater", (), pattern=re.compile(_NUMBERED.format(_PERSON), re.I))
_SLOTS = Role("answer", (), pattern=re.compile(_NUMBERED.format(_ANSWER), re.I))
_NO_RATER = {
    header_key(name)
    for names in (
        *(rank for ranks in DETAIL_NAMES.values() for rank in ranks),
        *columns.TASK_NAMES,
        *columns.LABEL_NAMES,
        columns.PRELABEL_NAMES,
        columns.COMMENT_NAMES,
        ("id", "text", "batch", "split", "fold"),
        ("majority", "majority_vote", "consensus", "final", "final_label", "adjudicated"),
    )
    for name in names
}
HOW_TO_NAME_RATERS = (
    "If each rater has a column, name them all: --worker-column 'ann,bo' or --worker-column 'r*'."
)


def read_wide(table: TextTable, options: ReadOptions) -> Records | None:
    """None where the table is not plainly wide."""
    role, header = task_role(options), table.header
    if records := _read_crossed(table, options):
        return records
    numbered = RATERS.candidates(header)
    if numbered and _SLOTS.candidates(header) and not options.worker_column:
        raise InputError(
            f"{table.place}: has numbered columns of both workers and answers. Reshape it to one "
            "row per vote, with the columns task, worker and label."
        )
    if role.candidates(header) or ((options.task_column or header[0]) and _is_sure(table, options)):
        (task,) = table.find(role)
    elif not header[0] and not options.task_column:
        task = 0  # a data frame's index
    else:
        return None
    free = ["" if column == task else name for column, name in enumerate(header)]
    if options.worker_column:
        raters = named_columns(free, options.worker_column, "--worker-column", table.place)
    elif not (raters := _by_content(table, task, free, options)):
        return None
    for column in raters:
        free[column] = ""
    if twice := [name for name, n in Counter(header[at] for at in raters).items() if n > 1]:
        raise InputError(f"{table.place}: two columns are headed {shown(twice[0])}. Rename one.")
    gold = Role("gold", (columns.TRUTH_NAMES,))
    gold_column = table.find(gold)[0] if gold.candidates(free) else None
    workers = [header[column] for column in raters]

    names = {"task": header[task], "worker": listed(workers, 10), "label": "the raters' cells"}
    if gold_column is not None:
        names["gold"] = header[gold_column]
    records = Records("wide", table.place, names, table)

    if (asked := question_column(table, free, task, None, options)) is not None:
        names["question"] = header[asked]

    def answers() -> Iterator[Answer]:
        row, name = 0, ""
        for row, (name, truth, cell, *labels) in records.rows([task, gold_column, asked, *raters]):
            records.mentioned.append(name)
            for worker, label in zip(workers, labels, strict=True):
                if label:
                    yield Answer(row, name, worker, label, truth, question=cell)
        if is_total(name):
            raise InputError(
                f"{table.where(row)}: {shown(name)} looks like a row of totals. Remove it, or "
                "move it up if it is a task."
            )

    if asked is None:
        return records.giving(answers())
    return records.giving(by_question(records, ((a, a.question) for a in answers()), options))


def _read_crossed(table: TextTable, options: ReadOptions) -> Records | None:
    """A column for each rater and question, such as `rater1_tone` or `tone (ann)`."""
    header, role = table.header, task_role(options)
    people = [name.strip() for name in (options.worker_column or "").split(",") if name.strip()]
    if not role.candidates(header) or any(table.column(name) is not None for name in people):
        return None
    rater = "|".join(map(re.escape, people)) or _NUMBERED.format(_PERSON)
    forms = (rf"(?P<who>{rater})[\W_]+(?P<what>\w.*)", rf"(?P<what>.+?)[\W_]+(?P<who>{rater})\W*")
    cells: dict[tuple[str, str], int] = {}
    for at, name in enumerate(header):
        match = next(filter(None, (re.fullmatch(form, name, re.I) for form in forms)), None)
        if match and cells.setdefault((match["who"], match["what"]), at) != at:
            raise InputError(f"{table.place}: two columns are headed {shown(name)}. Rename one.")
    workers = [*dict.fromkeys(who for who, _ in cells)]
    offered = {what: "" for _, what in cells if not is_about_the_work(what)}
    is_crossed = len({what for _, what in cells}) < len(cells)
    if not (is_crossed and offered) or len(RATERS.candidates(header)) > 1:
        return None
    names = chosen(offered, options.questions, table.place)
    (task,) = table.find(role)
    columns = {"task": header[task], "worker": listed(workers, 10), "label": "the raters' cells"}
    records = Records("wide", table.place, columns, table).asking(dict.fromkeys(names, ""))
    places = [cells.get((who, what)) for who in workers for what in names]

    def answers() -> Iterator[Answer]:
        for row, (name, *labels) in records.rows([task, *places]):
            records.mentioned.append(name)
            for at, worker in enumerate(workers):
                if any(own := labels[at * len(names) : (at + 1) * len(names)]):
                    ticks = (label or NO_TICKS for label in own)
                    yield from records.spread(Answer(row, name, worker, ""), ticks)

    return records.giving(answers())


def _is_sure(table: TextTable, options: ReadOptions) -> bool:
    return bool(options.worker_column) or len(RATERS.candidates(table.header)) > 1


def _by_content(
    table: TextTable, task: int, header: Sequence[str], options: ReadOptions
) -> list[int]:
    """Numbered raters. Other columns that share their labels may be raters, so they are refused."""
    numbered = RATERS.candidates(header)
    is_sure = len(numbered) > 1
    candidates = [
        at for at, name in enumerate(header) if name and header_key(name) not in _NO_RATER
    ]
    labels = Role("label", columns.LABEL_NAMES).candidates(header)
    if is_sure and labels:
        # Beside a column of labels, `rater_1` may hold a name rather than a vote.
        given, _ = _profile(table, task, [*labels, *numbered], options.markers)
        final = {value for column in labels for value in given[column]}
        if final and all(final.isdisjoint(given[column]) for column in numbered):
            return []
    if is_sure and candidates == numbered:
        return numbered
    if len(candidates) < 2:
        return []
    values, tasks_repeat = _profile(table, task, candidates, options.markers)
    alike = sharing_labels(values)
    if is_sure:
        if others := [header[column] for column in alike if column not in numbered]:
            raise InputError(
                f"{table.place}: {listed(others)} may hold votes too, beside the numbered raters. "
                f"To read only those, add {_naming(header, numbered)}. To read all, add "
                f"{_naming(header, sorted({*numbered, *alike}))}."
            )
        return numbered
    # A task on several rows, or a column of labels, is the mark of a long table.
    if tasks_repeat or len(alike) < 2 or labels:
        return []
    first = next(cells[0] for _, cells in table.rows([task]))
    raise InputError(
        f"{table.place}: has no worker column, and can be read in several ways. If each row, such "
        f"as {shown(first)}, is a task and each column a rater, add {_naming(header, alike)}, and "
        "--missing for any value that means no answer. For headers such as 'ann_tone', give only "
        "the names: --worker-column 'ann,bo'. If the rows are workers, the columns are "
        "different questions, or the cells count votes, reshape it to one row per vote, with the "
        "columns task, worker and label."
    )


def _naming(header: Sequence[str], raters: Sequence[int]) -> str:
    return f"--worker-column {named(','.join(header[at] for at in raters))}"


def _profile(
    table: TextTable, task: int, candidates: list[int], markers: frozenset[str]
) -> tuple[dict[int, Counter[str]], bool]:
    """How often each column has each value, and whether any task has two rows."""
    tasks: Counter[str] = Counter()

    def rows() -> Iterator[list[str]]:
        for _, (name, *cells) in table.rows([task, *candidates]):
            tasks[name] += 1
            yield cells

    values = value_counts(rows(), candidates, markers)
    return values, any(count > 1 for name, count in tasks.items() if name)


def refuse_headless(table: TextTable) -> None:
    """Without a header, a matrix of votes cannot be told from a long table of small numbers."""
    rows = table.first_rows()
    first = [cells[0] for cells in rows]
    if not table.header[0] and all(first) and len(set(first)) == len(first):
        return  # a data frame's index
    below = {loose(cell) for cells in rows for cell in cells}
    top = [loose(name) for name in table.header if name]
    if len(table.header) > 1 and 2 * sum(name in below for name in top) > len(top):
        raise InputError(
            f"{table.place}: seems to have no header, as {listed(table.header)} look like the "
            "cells below. If each row is a task and each column a worker, as for MACE, add a first "
            "column of task ids and the header task,rater_1,rater_2 and so on. If each row is one "
            "vote, add a header such as task,worker,label."
        )


def value_counts(
    rows: Iterable[Sequence[str]], columns: Sequence[int], markers: frozenset[str]
) -> dict[int, Counter[str]]:
    """How often each column has each value. `rows` hold the cells of just those columns."""
    written: list[Counter[str]] = [Counter() for _ in columns]
    for cells in rows:
        for counts, cell in zip(written, cells, strict=True):
            if cell and len(counts) <= 2 * limits.MAX_CLASSES:
                counts[cell] += 1
    values: dict[int, Counter[str]] = {column: Counter() for column in columns}
    for column, counts in zip(columns, written, strict=True):
        for cell, count in counts.items():
            if cell not in markers and cell.casefold() not in MARKERS:
                values[column][loose(cell)] += count
    return values


def sharing_labels(values: Mapping[int, Counter[str]]) -> list[int]:
    """The columns in which at least half the cells have a value that another column has too."""
    columns_with = Counter(value for counts in values.values() for value in counts)
    return [
        column
        for column, counts in values.items()
        if 2 * sum(n for value, n in counts.items() if columns_with[value] > 1)
        >= counts.total()
        > 0
    ]
