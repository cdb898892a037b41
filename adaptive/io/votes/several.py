"""A folder, a zip or a workbook as one job. A table with no worker column is one person's."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, field, replace

from adaptive.data.errors import InputError
from adaptive.io.layouts import doccano
from adaptive.io.layouts.common import names_several, task_role
from adaptive.io.layouts.long_table import long_roles
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.layouts.wide_table import RATERS
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import TEXT, header_key
from adaptive.io.tables.frames import Frame, Source
from adaptive.io.tables.parts import Part, is_notes, parts_of
from adaptive.io.tables.spelling import composed, listed, shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import TableFile
from adaptive.io.votes import stacking
from adaptive.io.votes.stacking import LABEL, TASK, WORKER, Sheet, overlap

Reader = Callable[[TableFile, ReadOptions], Records]
ExportReader = Callable[[TableFile, ReadOptions], Records | None]
Where = Callable[[int], str]

_NOBODY = re.compile(
    r"((gold|ground|truth|true|known|answer|key|standard|final|adjudicat\w+?|consensus|majority"
    r"|merged|combined|all|master|summary|results?|agreement|model|predictions?|template|tasks"
    r"|labels?|votes?|resol(ved|ution)|reconcil(ed|iation)|disagreements?|conflicts?|agreed"
    r"|aggregated?)[\W_]*)+(v\d+|(?<=[\W_])20\d\d[\d_-]*)?",
    re.I,
)
_OUR_LABELS = {"task", "confidence", "votes"}


def read_several(
    source: Source,
    options: ReadOptions,
    read: Reader,
    read_export: ExportReader,
    beside: Collection[object] = (),
) -> Records:
    """The records of all the parts. `read` takes one file, and `read_export` only a platform's."""
    place, parts = str(source), parts_of(source, options.encoding, beside)
    is_folder = not isinstance(source, Frame) and os.path.isdir(source)
    if len(parts) == 1 and not is_folder and not _is_doccano(parts[0].file):
        return read(parts[0].file, options)
    whole: list[tuple[Part, Records]] = []
    tables: list[tuple[Part, TextTable]] = []
    task, worker, label = task_role(options), *long_roles(options)[1:]
    empty = [part for part in parts if part.file.is_empty]
    for part in (part for part in parts if part not in empty):
        if records := read_export(part.file, options):
            records.warnings[:0] = part.file.warnings
            whole.append((part, records))
            continue
        table = part.file.table((task, worker, label, TEXT))
        if is_notes(part) and not worker.candidates(table.header):
            continue
        is_shaped = options.layout not in (None, "long") or names_several(options.worker_column)
        has_raters = len(RATERS.candidates(table.header)) > 1
        if has_raters or (is_shaped and (options.layout or part.file.has([task]))):
            whole.append((part, read(part.file, options)))
        else:
            tables.append((part, table))
    sheets, others = _peoples(tables, options, bool(whole), _nobodys([p for p, _ in tables]))
    if not whole and not _are_answers(sheets, options):
        sheets, others = _peoples(tables, options, False, ())
    if not whole and not _are_answers(sheets, options):
        # Batches in some other layout, or nothing that we know: each must stand by itself.
        own = [sheet.part for sheet in sheets] or others or parts
        whole, sheets = [(part, read(part.file, options)) for part in own], []
        others = [part for part in others if part not in own]
    joined = _Joined(whole[0][1].layout if whole else "long", place)
    if others := others + empty:
        joined.warn(
            f"passed over {listed([part.name for part in others], 10)}, which seem to hold "
            "nobody's votes. To count such a table, give it the columns task, worker and label."
        )
    if sheets:
        _add_sheets(joined, sheets, options, read)
    _add_exports(joined, whole)
    return joined


def _is_doccano(file: TableFile) -> bool:
    """Even alone, such a file is named after its user."""
    roles = doccano.SIGNATURE
    return not file.is_empty and file.has(roles) and doccano.fits(file.table(roles))


def _nobodys(parts: Sequence[Part]) -> set[Part]:
    """Those with a name such as `final`, where others beside them have people's names."""
    is_one_file = len({(part.folder, part.stem) for part in parts}) == 1
    found = {p for p in parts if _NOBODY.fullmatch(p.sheet if is_one_file else p.stem)}
    peopled = {part.folder for part in parts if part not in found}
    return {part for part in found if part.folder in peopled}


def _peoples(
    tables: list[tuple[Part, TextTable]],
    options: ReadOptions,
    has_votes: bool,
    nobodys: Collection[Part],
) -> tuple[list[Sheet], list[Part]]:
    """The tables that may hold people's answers, lined up, and the other parts."""
    roles = (task_role(options), *long_roles(options)[1:], TEXT)
    uses = Counter(key for _, table in tables for key in {*map(header_key, table.header)} if key)
    sheets = []
    for part, table in tables:
        header = table.header
        is_nobodys = part in nobodys or {*header} >= _OUR_LABELS
        if is_nobodys and not roles[1].candidates(header):
            continue
        is_table = any(role.candidates(header) for role in roles)
        if is_table or sum(uses[header_key(name)] > 1 for name in header) > 1:
            sheets.append(Sheet.of(part, table, options))
        else:
            sheets.append(Sheet(part, table, [], {}, {}))
    stacking.align(sheets, options)
    kept = [sheet for sheet in sheets if LABEL in sheet.cells]
    if not (kept or has_votes):
        kept = [s for s in sheets if any(k != TASK and not TEXT.candidates([k]) for k in s.cells)]
    kept = [sheet for sheet in kept if TASK in sheet.cells] or kept
    stacking.refuse_left_out([sheet for sheet in sheets if sheet not in kept], kept)
    taken = {sheet.part for sheet in kept}
    return kept, [part for part, _ in tables if part not in taken]


def _are_answers(sheets: Sequence[Sheet], options: ReadOptions) -> bool:
    """Other columns than a label's are questions only where several people have one task."""
    keys = {key for sheet in sheets for key in sheet.cells}
    if (len(sheets) == 1 and WORKER in keys) or not keys & {TASK, LABEL}:
        return False
    if options.questions or keys & {LABEL, WORKER}:
        return True
    return overlap([sheet.values(TASK) for sheet in sheets])


@dataclass
class _Joined(Records):
    """Its rows run on from one part to the next, and messages give each part's own."""

    ends: list[int] = field(default_factory=list)
    wheres: list[Where] = field(default_factory=list)
    given: list[Answer] = field(default_factory=list)

    def where(self, row: int) -> str:
        at = bisect_left(self.ends, row)
        return self.wheres[at](row - (self.ends[at - 1] + 1 if at else 0))

    def add(self, records: Records, answers: list[Answer], where: Where) -> None:
        if self.given and answers and bool(self.given[0].question) != bool(answers[0].question):
            raise InputError(
                f"{records.place}: is laid out unlike the others in {self.place}, as only one "
                "kind names its questions. Keep one kind of file there."
            )
        start = self.ends[-1] + 1 if self.ends else 0
        self.ends.append(start + max((answer.row for answer in answers), default=0))
        self.wheres.append(where)
        for answer in answers:
            answer.row += start
        for task, data in records.contents.items():
            earlier = self.contents.setdefault(task, data)
            if (
                not any(earlier.get(name) == value for name, value in data.items())
                and data
                and earlier
            ):
                raise InputError(
                    f"{records.place}: its task {shown(task)} has other data than in another "
                    "file. Name a field that tells the tasks apart with --task-column NAME."
                )
        self.given += answers
        self.answers, self.columns = self.given, records.columns | self.columns
        self.warnings += records.warnings
        self.dropped += records.dropped
        self.mentioned += records.mentioned
        self.questions |= records.questions
        self.tag_of |= records.tag_of
        self.has_pages |= records.has_pages
        self.month_first |= records.month_first


def _add_sheets(joined: _Joined, sheets: list[Sheet], options: ReadOptions, read: Reader) -> None:
    for sheet in sheets:
        if TASK not in sheet.cells:
            sheet.table.find(task_role(options))
        joined.warnings += [*sheet.part.file.warnings, *sheet.table.warnings]
        joined.dropped["blank_row"] += sheet.table.blank_rows
        joined.dropped["repeated_header"] += sheet.table.repeated_headers
    nameless = [sheet for sheet in sheets if not any(sheet.cells.get(WORKER, ()))]
    names = stacking.worker_names([s.part for s in nameless], joined.place) if nameless else []
    if names and any(len(sheet.values(WORKER)) > 1 for sheet in sheets):
        joined.warn(f"{listed(names)} have no worker column, so each was read as one worker's.")
    for sheet, name in zip(nameless, names, strict=True):
        sheet.cells[WORKER], sheet.headers[WORKER] = [composed(name)] * len(sheet.rows), "worker"
    # So that `inspect` says where they came from.
    if len(nameless) == len(sheets):
        options = replace(options, worker_column="the tables' names")
    if not long_roles(options)[0].candidates([header := sheets[0].headers[TASK]]):
        options = replace(options, task_column=options.task_column or header)
    if not any(LABEL in sheet.cells for sheet in sheets):
        stacking.refuse_unlike(sheets)
        if not (options.questions or options.label_column):
            options = replace(options, label_column=stacking.only_question(sheets))
    file = TableFile(stacking.stacked(sheets, joined.place, options))
    rows = [(sheet.table, row) for sheet in sheets for row in sheet.rows]
    records = read(file, options)
    joined.add(records, [*map(copy, records.answers)], lambda n: TextTable.where(*rows[n - 2]))
    joined.layout, joined.table = records.layout, records.table


def _add_exports(joined: _Joined, exports: list[tuple[Part, Records]]) -> None:
    """People who each ran a tool of their own are all its first user, so their files name them."""
    each = [[*map(copy, records.answers)] for _, records in exports]
    work = [{(answer.task, answer.finished) for answer in answers} for answers in each]
    tasks = [{task for task, _ in own} for own in work]
    is_one_user = len({answer.worker for answers in each for answer in answers}) == 1
    if is_one_user and overlap(tasks) and not overlap(work):
        names = stacking.worker_names([part for part, _ in exports], joined.place)
        for name, answers in zip(names, each, strict=True):
            for answer in answers:
                answer.worker = composed(name)
    for number, ((_, records), answers) in enumerate(zip(exports, each, strict=True), 1):
        if records.columns.get("worker") in ("", "the rows") and exports[1:]:
            for answer in answers:  # whose worker is only a place in its own table
                answer.worker += f" of table {number}"
        joined.add(records, answers, records.where)
