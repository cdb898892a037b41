"""Qualtrics' and Google Forms' responses: one row per worker, and one column per task."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import is_ticked, named_columns, packed, task_role
from adaptive.io.layouts.long_table import long_roles
from adaptive.io.layouts.records import Answer, Headers, Records
from adaptive.io.layouts.wide_table import RATERS, sharing_labels, value_counts
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, WORKER_NAMES, Role, header_key
from adaptive.io.tables.dates import UnreadableError, has_day_first, read_dates, zone_seconds
from adaptive.io.tables.spelling import listed, loose, shown, whole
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
_PREVIEW, _TEST, _SPAM = 1, 2, 8  # in numbers, a response's type is a sum of such marks
_ZONE = re.compile(r'"timeZone": ?"([^"]+)"')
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


def _read(layout: str, table: TextTable, names: Headers, options: ReadOptions) -> Records:
    header, is_qualtrics = table.header, layout == "qualtrics"
    records = Records(layout, table.place, table=table)
    worker = table.optional(names)
    if options.worker_column:
        (worker,) = table.find(Role("worker", (), "--worker-column", options.worker_column))
    response, *marks = (
        table.column(name) if is_qualtrics else None
        for name in ("ResponseId", "Status", "DistributionChannel", "Finished")
    )
    when = table.optional((("EndDate",), ("RecordedDate",), _STAMPS))
    under = _under_header(table, response) if is_qualtrics else []
    header_ids = {cells[response] for cells in under if response is not None}

    free = ["" if at == worker else name for at, name in enumerate(header)]
    if options.label_column:
        columns = named_columns(free, options.label_column, "--label-column", table.place)
    else:
        columns = [at for at, name in enumerate(free) if _may_be_question(name, at, under)]
    if not columns:
        raise InputError(f"{table.place}: is a survey with no questions. {_HOW_TO_NAME}")
    given = (
        cells for _, (id_, *cells) in table.rows([response, *columns]) if id_ not in header_ids
    )
    values = value_counts(given, columns, options.markers | {_UNANSWERED})
    if not options.label_column:
        titles = next((cells for cells in under if "ImportId" not in cells[0]), header)
        columns = _tasks(table, titles, values, records.warnings)
    alone = {value for at in columns for value in values[at]}
    several = {value for value in alone if _is_several(value, alone)}
    has_tags = options.tags or len(several) > 2  # and then some may never be ticked alone
    uses = Counter(header[at] for at in columns)
    tasks = [header[at] + f" (column {at + 1})" * (uses[header[at]] > 1) for at in columns]
    records.columns = {
        "task": listed(tasks, 10),
        "worker": "the rows" if worker is None else header[worker],
        "label": "the questions' cells",
        **({} if when is None else {"finished": header[when]}),
    }

    zone = next(filter(None, (_ZONE.search(cells[when or 0]) for cells in under)), None)
    offsets = _offsets(records, zone[1], when, len(under)) if zone and when is not None else {}

    def answers() -> Iterator[Answer]:
        unfinished = []
        for row, cells in records.rows([response, worker, when, *marks, *columns]):
            id_, name, finished, status, channel, is_done, *labels = cells
            if id_ in header_ids:
                continue
            records.mentioned, name = tasks, f"row {row}" if worker is None else name
            votes = [v for v in zip(tasks, labels, strict=True) if v[1] not in ("", _UNANSWERED)]
            refusal = _drop(status) or _drop(channel)
            ended = finished + offsets.get(finished, "")
            if is_done and is_ticked(is_done) is False and votes and not refusal:
                unfinished.append(row)
            for task, label in votes:
                if has_tags or _is_several(label, alone):
                    label = packed(re.split("[,;]", label))
                yield Answer(row, task, name, label, finished=ended, drop=refusal)
        if unfinished:
            records.warn(
                "the response was not finished, and the answers that it has were kept "
                f"({len(unfinished):,} such in all). To leave them out, remove those rows.",
                unfinished[0],
            )

    return records.giving(answers())


def _drop(status: str) -> str:
    """The reason to drop a response of this type, such as `EX Spam` or 40, or empty."""
    words = header_key(whole(status))
    marks = int(words) if words.isdecimal() and len(words) < 5 else 0
    if "spam" in words or marks & _SPAM:
        return "spam"
    return "preview" * bool(words.endswith(("preview", "test")) or marks & (_PREVIEW | _TEST))


def _offsets(records: Records, zone: str, column: int, skipped: int) -> dict[str, str]:
    """What each time lacks, such as ` -0600`: Qualtrics gives its zone only in the header."""
    assert records.table
    cells = {cell for _, (cell,) in islice(records.table.rows([column]), skipped, None)}
    texts = [cell for cell in cells if cell and zone_seconds(cell) is None]
    try:
        clock = UTC if zone == "Z" else ZoneInfo(zone)
        moments = read_dates(texts, has_day_first(texts, False)) if texts else ()
    except UnreadableError:  # which is reported with the other times
        return {}
    except (KeyError, OSError, ValueError):
        records.warn(f"the time zone {shown(zone)} is not known, so its times were read as UTC.")
        return {}
    local = (datetime.fromtimestamp(moment, UTC).replace(tzinfo=clock) for moment in moments)
    return {text: f"{moment: %z}" for text, moment in zip(texts, local, strict=True)}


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


def _is_several(cell: str, labels: set[str]) -> bool:
    """Ticked boxes are joined by commas or semicolons, which one answer may have too."""
    parts = re.split("[,;]", cell)
    return len(parts) > 1 and all(loose(part) in labels for part in parts)
