"""Qualtrics' and Google Forms' responses: one row per worker, and one column per task."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from adaptive.data.errors import InputError
from adaptive.io.layouts.long_table import long_roles
from adaptive.io.layouts.melt import Parts, melt, named_columns, sharing_labels, value_counts
from adaptive.io.layouts.one_hot import is_ticked
from adaptive.io.layouts.records import Record, Records
from adaptive.io.layouts.selection import table_records
from adaptive.io.layouts.wide_table import RATERS, task_role
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, WORKER_NAMES, Role, header_key
from adaptive.io.tables.spelling import listed, loose, whole
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile

_RESPONSE = Role("worker", (("ResponseId",),))
_QUALTRICS = (_RESPONSE, Role("mark", (("StartDate", "EndDate", "RecordedDate", "Finished"),)))
_STAMPS = (
    *("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal", "Carimbo de data/hora"),
    *("Tijdstempel", "Informazioni cronologiche", "Отметка времени", "タイムスタンプ"),
)
_FORMS = (Role("mark", (_STAMPS,)),)
_RESPONDENT = (
    ("Email Address", "Username", "Email", "E-Mail-Adresse", "Adresse e-mail"),
    *WORKER_NAMES,
    ("Name", "Your name", "Full name"),
)
_NO_QUESTION = {
    header_key(name)
    for name in (
        *("StartDate", "EndDate", "Status", "IPAddress", "Progress", "Duration (in seconds)"),
        *("Finished", "RecordedDate", "ResponseId", "ResponseSet", "RecipientLastName"),
        *("RecipientFirstName", "RecipientEmail", "ExternalReference", "ExternalDataReference"),
        *("LocationLatitude", "LocationLongitude", "LocationAccuracy", "DistributionChannel"),
        *("UserLanguage", "Score", "Total score", *_STAMPS, *_RESPONDENT[0], *COMMENT_NAMES),
    )
}
# Marks of a quiz, free text, display order, timers and scores.
_BESIDE_QUESTION = re.compile(
    r".*(\[(Score|Feedback)\]|_TEXT|_DO(_.*)?|_(First Click|Last Click|Page Submit|Click Count))"
    r"|Q_[A-Z][a-z]\w+|SC\d+",
    re.S,
)
# As Qualtrics writes a response's type in words, and in numbers.
_DROPS = {
    **dict.fromkeys(("surveypreview", "surveytest", "offlinesurveypreview"), "preview"),
    **dict.fromkeys(("preview", "test", "1", "2", "17"), "preview"),
    **dict.fromkeys(("spam", "surveypreviewspam", "importedspam", "8", "9", "12"), "spam"),
}
_UNANSWERED = "-99"  # Qualtrics' code for a question that was seen and passed over
_HOW_TO_NAME = "Name the tasks' columns as in --label-column 'Q1,Q2' or --label-column 'Q3_*'."


def read_survey(file: TableFile, options: ReadOptions) -> Records | None:
    """None for a table that is no survey's."""
    if options.task_column:
        return None
    roles = long_roles(options)
    if file.has(_QUALTRICS):
        table = file.table(_QUALTRICS)
        is_long = all(role.candidates(table.header) for role in roles)
        return None if is_long else _read("qualtrics", table, _RESPONSE.names, options)
    if not file.has(_FORMS) or file.has(roles):
        return None
    table = file.table(_FORMS)
    is_wide = any(role.candidates(table.header) for role in (task_role(options), RATERS))
    has_email = table.optional(_RESPONDENT[:1]) is not None
    if is_wide or not (has_email or table.optional((_STAMPS,)) == 0):
        return None
    return _read("google_forms", table, _RESPONDENT, options)


def _read(
    layout: str, table: TextTable, names: tuple[tuple[str, ...], ...], options: ReadOptions
) -> Records:
    header, is_qualtrics = table.header, layout == "qualtrics"
    warnings: list[str] = []
    worker = table.optional(names)
    if options.worker_column:
        (worker,) = table.find(Role("worker", (), "--worker-column", options.worker_column))
    response = table.optional(_RESPONSE.names) if is_qualtrics else None
    under = _under_header(table, response) if is_qualtrics else []
    titles = next((cells for cells in under if "ImportId" not in cells[0]), header)
    marks = [
        table.optional(((name,),)) if is_qualtrics else None
        for name in ("Status", "DistributionChannel", "Finished")
    ]
    header_ids = {cells[response] for cells in under if response is not None}

    def responses(columns: Sequence[int | None], warnings: list[str]) -> Iterator[Record | str]:
        for item in table_records(table, [*columns, response], warnings):
            if isinstance(item, str) or item[1].pop() not in header_ids:
                yield item

    def answers(columns: Sequence[int]) -> Iterator[list[str]]:
        rows = (item[1] for item in responses(columns, []) if not isinstance(item, str))
        return (["" if cell == _UNANSWERED else cell for cell in cells] for cells in rows)

    free = ["" if at == worker else name for at, name in enumerate(header)]
    if options.label_column:
        columns = named_columns(free, options.label_column, "--label-column", table.place)
    else:
        columns = [at for at, name in enumerate(free) if _may_be_question(name, at, under)]
    if not columns:
        raise InputError(f"{table.place}: is a survey with no questions. {_HOW_TO_NAME}")
    values = value_counts(answers(columns), columns, options.markers)
    if not options.label_column:
        columns = _tasks(table, titles, values, warnings)
    alone = {value for at in columns for value in values[at]}
    uses = Counter(header[at] for at in columns)
    tasks = [header[at] + f" (column {at + 1})" * (uses[header[at]] > 1) for at in columns]
    unfinished: list[int] = []

    def parts(row: int, cells: list[str]) -> Parts:
        name, finished, status, channel, is_done, *labels = cells
        labels = ["" if label == _UNANSWERED else label for label in labels]
        drop = _DROPS.get(header_key(whole(status))) or _DROPS.get(channel, "")
        if is_done and is_ticked(is_done) is False and any(labels) and not drop:
            unfinished.append(row)
        drops = [drop or "multi_label" * _is_several(label, alone) for label in labels]
        return tasks, f"row {row}" if worker is None else name, labels, drops, _dated(finished)

    when = table.optional((("EndDate",), ("RecordedDate",), _STAMPS))

    def items() -> Iterator[Record | str]:
        yield from melt(responses([worker, when, *marks, *columns], warnings), parts)
        if unfinished:
            warnings.append(
                f"{table.where(unfinished[0])}: the response was not finished, and the answers "
                f"that it has were kept ({len(unfinished):,} such in all). To leave them out, "
                "remove those rows."
            )

    read = {
        "task": listed(tasks, 10),
        "worker": "the rows" if worker is None else header[worker],
        "label": "the questions' cells",
        **({} if when is None else {"finished": header[when]}),
    }
    return Records(layout, table.place, read, items(), ("drop", "finished"), warnings)


def _under_header(table: TextTable, response: int | None) -> list[list[str]]:
    """Qualtrics' second and third header rows. Either may have been deleted."""
    top = [cells for _, cells in islice(table.rows(), 2)]
    first, second, *_ = *(cells[response or 0] for cells in top), "", ""
    if "ImportId" in second:
        return top
    is_translated = second.startswith("R_") and first and not first.startswith("R_")
    is_header = "ImportId" in first or header_key(first) == "responseid" or is_translated
    return top[:1] if is_header else []


def _may_be_question(name: str, column: int, under: list[list[str]]) -> bool:
    if any("ImportId" in cells[column] and "QID" not in cells[column] for cells in under):
        return False
    return bool(name) and not (header_key(name) in _NO_QUESTION or _BESIDE_QUESTION.fullmatch(name))


def _tasks(
    table: TextTable, titles: list[str], values: dict[int, Counter[str]], warnings: list[str]
) -> list[int]:
    """The largest set of questions with the same answers, and any that are worded like them."""
    if not any(values.values()):
        return list(values)
    groups: list[tuple[set[str], list[int]]] = []
    for column in sharing_labels(values):
        labels = set(values[column])
        joined = [group for group in groups if group[0] & labels]
        groups = [group for group in groups if not group[0] & labels]
        members = [column, *(at for _, columns in joined for at in columns)]
        groups.append((labels.union(*(group[0] for group in joined)), members))
    tasks = set(max(groups, key=lambda group: len(group[1]))[1] if groups else ())
    opening = {at: tuple(re.findall(r"[^\W\d]+", titles[at].casefold())[:3]) for at in values}
    openings = Counter(opening[at] for at in tasks or values)
    usual, count = openings.most_common(1)[0]
    odd = []
    if 2 * count > openings.total() and count > 1:
        odd = [table.header[at] for at in sorted(tasks) if opening[at] != usual]
        if len(usual) > 1:
            tasks |= {at for at in values if opening[at] == usual}
    if not tasks:
        raise InputError(
            f"{table.place}: is read as a survey with a row for each worker, but no two questions "
            f"share their answers. {_HOW_TO_NAME} If each row is one vote, add --task-column NAME."
        )
    if others := [table.header[at] for at in values if values[at] and at not in tasks]:
        warnings.append(
            f"{table.place}: {listed(others, 10)} have other answers than the {len(tasks):,} "
            f"questions that were read as tasks, and were left out. {_HOW_TO_NAME}"
        )
    if odd:
        raise InputError(
            f"{table.place}: {listed(odd, 10)} have the tasks' answers but are worded unlike them, "
            f"so they may not be tasks. {_HOW_TO_NAME}"
        )
    return sorted(tasks)


def _dated(stamp: str) -> str:
    """Forms' own download writes `2024/05/14 1:00:00 PM GMT+2`."""
    clock, _, zone = stamp.partition(" GMT")
    hours, _, minutes = zone[1:].partition(":")
    try:
        offset = f"{zone[:1] or '+'}{hours:0>2}{minutes:0>2}"
        return datetime.strptime(f"{clock} {offset}", "%Y/%m/%d %I:%M:%S %p %z").isoformat()
    except ValueError:
        return stamp


def _is_several(cell: str, labels: set[str]) -> bool:
    """Ticked boxes are joined by commas or semicolons, which one answer may have too."""
    parts = re.split("[,;]", cell)
    return len(parts) > 1 and all(loose(part) in labels for part in parts)
