"""People's own tables as one long table, though their headers and their ids may differ."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts import doccano
from adaptive.io.layouts.common import task_role
from adaptive.io.layouts.long_table import long_roles
from adaptive.io.layouts.question_columns import is_about_the_work
from adaptive.io.options import ReadOptions
from adaptive.io.tables import columns
from adaptive.io.tables.columns import TEXT, Role, header_key
from adaptive.io.tables.frames import Frame
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.parts import Part
from adaptive.io.tables.spelling import folded, listed, named, shown, whole
from adaptive.io.tables.table import TextTable

# Keys that no header has.
TASK, WORKER, LABEL = "<task>", "<worker>", "<label>"
_RATER = Role("worker", columns.WORKER_NAMES[:1])
_BATCH = re.compile(
    r"(^|[\W_]+)((batch|part|round|week|day|set)[\W_]*\d+|20\d\d-?\d\d-?\d\d)(?![^\W_])[\W_]*", re.I
)
_NOT_THEIRS = {
    header_key(name)
    for name in (*columns.COMMENT_NAMES, *columns.TRUTH_NAMES, *columns.PRELABEL_NAMES)
}


@dataclass(eq=False)
class Sheet:
    """One part's cells, by a key that its column has in every part."""

    part: Part
    table: TextTable
    rows: list[int]
    cells: dict[str, list[str]]
    headers: dict[str, str]

    @classmethod
    def of(cls, part: Part, table: TextTable, options: ReadOptions) -> "Sheet":
        header = [_without_name(name, part.name) for name in table.header]
        keys = [*map(header_key, header)]
        _, worker, label = long_roles(options)
        if is_doccano := doccano.fits(table):
            label = Role("label", (doccano.LABELS,), chosen=options.label_column)
        for key, role in ((LABEL, label), (WORKER, worker), (TASK, task_role(options))):
            found = role.candidates(header)
            if len(found) > 1:
                columns.find_columns(header, [role], table.where(table.header_row))
            for at in found:
                keys[at], header[at] = key, ""
        if twice := [key for key, n in Counter(filter(None, keys)).items() if n > 1]:
            name = table.header[keys.index(twice[0])]
            raise InputError(f"{table.place}: has two columns {named(name)}. Rename one.")
        rows = [*table.rows()]
        cells = {key: [row[at] for _, row in rows] for at, key in enumerate(keys) if key}
        if is_doccano and LABEL in cells:
            cells[LABEL] = [doccano.label(cell, table.place) for cell in cells[LABEL]]
        headers = {k: h or given for k, h, given in zip(keys, header, table.header, strict=True)}
        return cls(part, table, [number for number, _ in rows], cells, headers)

    def values(self, key: str) -> set[str]:
        return {folded(cell) for cell in {*self.cells.get(key, ())} if cell}

    def own(self) -> list[str]:
        """The columns that may hold this person's answers, or else the tasks' texts."""
        return [
            key
            for key, cells in self.cells.items()
            if key not in (TASK, WORKER, LABEL, *_NOT_THEIRS) and any(cells)
            if not is_about_the_work(self.headers[key])
        ]


def _without_name(header: str, name: str) -> str:
    """In Ines's file, `tone_ines` is `tone`, and `Ines` is the label."""
    rest = re.sub(rf"(?<![^\W_]){re.escape(name)}('s)?(?![^\W_])", "", header, flags=re.I)
    is_hers = rest != header and name and not task_role(ReadOptions()).candidates([header])
    return (rest.strip(" _-.:()[]") or "label") if is_hers else header


def align(sheets: Sequence[Sheet], options: ReadOptions) -> None:
    """Find the labels and the tasks where a sheet has another header for them, or no ids."""
    _match(sheets, LABEL)
    for sheet in sheets:  # a data frame writes whole numbers so once their column has a gap
        if (ids := sheet.cells.get(TASK)) and all(whole(id_) != id_ for id_ in ids if id_):
            sheet.cells[TASK] = [*map(whole, ids)]
    text = _text_column(sheets)
    if text:
        _match(sheets, text)
    _match(sheets, TASK)
    with_text = [sheet for sheet in sheets if text in sheet.cells and not options.task_column]
    voting = [sheet for sheet in with_text if LABEL in sheet.cells] or with_text
    if text and (not all(TASK in s.cells for s in voting) or _ids_disagree(voting, text)):
        for sheet in sheets:
            sheet.cells.pop(TASK, None)
        for sheet in with_text:
            sheet.cells[TASK], sheet.headers[TASK] = sheet.cells.pop(text), sheet.headers[text]
        _as_first_written(with_text, TASK)
    elif text:
        _as_first_written(voting, text)
    if not options.task_column:
        _refuse_own_paths(sheets)
    if not options.worker_column:
        _without_authors([sheet for sheet in sheets if {TASK, WORKER} <= {*sheet.cells}])


def _refuse_own_paths(sheets: Sequence[Sheet]) -> None:
    """A tool on each person's computer writes where the file lay there."""
    paths = [{id_ for id_ in s.values(TASK) if re.match(r"/|[a-z]:[/\\]", id_)} for s in sheets]
    names = [{PureWindowsPath(path).name for path in own} for own in paths]
    if overlap(names) and not overlap(paths):
        sheet = sheets[paths.index(max(paths, key=len))]
        raise InputError(
            f"{sheet.table.place}: has the others' file names in another folder, as in "
            f"{shown(max(sheet.cells[TASK]))}. If they are the same tasks, remove the folders "
            f"from the ids. If not, add --task-column {named(sheet.headers[TASK])}."
        )


def overlap(sets: Sequence[Collection[object]]) -> bool:
    return sum(map(len, sets)) > len(set[object]().union(*sets))


def _as_first_written(sheets: Sequence[Sheet], key: str) -> None:
    """A spreadsheet changes a text's quotes and spaces, and beside an id people correct it."""
    first: dict[str, str] = {}
    for sheet in sheets:
        pairs = [*zip(map(folded, sheet.cells[TASK]), sheet.cells[key], strict=True)]
        uses = Counter(task for task, _ in {*pairs})
        sheet.cells[key] = [
            first.setdefault(t, cell) if uses[t] == 1 else cell for t, cell in pairs
        ]


def _without_authors(sheets: Sequence[Sheet]) -> None:
    """A `user` who goes with the task from one person's table to the next wrote it."""
    pairs = [{*zip(sheet.cells[TASK], sheet.cells[WORKER], strict=True)} for sheet in sheets]
    distinct = set[tuple[str, str]]().union(*pairs)
    tasks, people = ({pair[at] for pair in distinct} for at in (0, 1))
    is_vague = not any(_RATER.candidates([sheet.headers[WORKER]]) for sheet in sheets)
    if is_vague and len(people) > 1 and len(tasks) == len(distinct) < sum(map(len, pairs)):
        for sheet in sheets:
            del sheet.cells[WORKER]


def _match(sheets: Sequence[Sheet], key: str) -> None:
    """A column that the others lack stands for the one of theirs whose values it has."""
    having = [sheet for sheet in sheets if key in sheet.cells]
    theirs = {other for sheet in having for other in sheet.cells}
    values = set[str]().union(*(sheet.values(key) for sheet in having))
    for sheet in (sheet for sheet in sheets if key not in sheet.cells):
        alike = [
            other
            for other in sheet.own()
            if other not in theirs
            and 2 * sum(folded(cell) in values for cell in sheet.cells[other])
            > sum(map(bool, sheet.cells[other]))
        ]
        if len(alike) == 1:
            sheet.cells[key], sheet.headers[key] = sheet.cells.pop(*alike), sheet.headers[alike[0]]


def _text_column(sheets: Sequence[Sheet]) -> str | None:
    """Of the columns of words that tell a sheet's rows apart, the one that most comes again."""
    uses: dict[str, Counter[str]] = {}
    for sheet in sheets:
        for key in sheet.own():
            values = sheet.values(key)
            share = 0.5 if TEXT.candidates([key]) else 0.9
            if len(values) > share * len(sheet.rows) and any(map(str.isalpha, "".join(values))):
                uses.setdefault(key, Counter()).update(values)
    scores = {
        key: (sum(n > 1 for n in seen.values()), bool(TEXT.candidates([key])))
        for key, seen in uses.items()
    }
    return max((key for key in scores if any(scores[key])), key=scores.__getitem__, default=None)


def _ids_disagree(sheets: Sequence[Sheet], text: str) -> bool:
    """As when each file numbers its own rows. A few texts may have been edited, or come twice."""
    ids: dict[str, set[str]] = {}
    texts: dict[str, str] = {}
    for sheet in sheets:
        pairs = {*zip(sheet.cells[TASK], map(folded, sheet.cells[text]), strict=True)}
        pairs = {pair for pair in pairs if all(pair)}
        same = {(task, words) for task, words in pairs if task in ids.get(words, ())}
        moved = {(task, words) for task, words in pairs - same if words in ids}
        changed = {(task, words) for task, words in pairs - same if task in texts}
        if moved & changed or len(moved | changed) > len(same):
            return True
        for task, words in pairs:
            ids.setdefault(words, set()).add(task)
            texts[task] = words
    return False


def refuse_left_out(others: Sequence[Sheet], kept: Sequence[Sheet]) -> None:
    """Nobody's answers are passed over because their header is odd, or missing."""
    if not others or any(len(sheet.values(WORKER)) > 1 for sheet in kept):
        return  # beside everybody's votes, another table is the tasks' own data
    tasks, labels = (set[str]().union(*(s.values(key) for s in kept)) for key in (TASK, LABEL))
    keys = {key for sheet in kept for key in sheet.cells} - {LABEL}
    for sheet in others:
        cells = {folded(cell) for row in sheet.table.first_rows() for cell in row}
        new = [key for key in (*sheet.own(), LABEL) if key not in keys and sheet.values(key)]
        repeating = [key for key in new if 2 * len(sheet.values(key)) <= len(sheet.rows)]
        has_answers = repeating or (cells & labels and (new or not sheet.cells))
        if has_answers and (cells & tasks or LABEL in repeating):
            raise InputError(
                f"{sheet.table.place}: seems to hold answers, but its columns "
                f"{listed([*filter(None, sheet.table.header)])} do not match the others' task and "
                "label. Give it the same header row, or move it away if it has no votes."
            )


def only_question(sheets: Sequence[Sheet]) -> str | None:
    """The header of the one column in which people differ, unless another has the same answers."""
    given: dict[str, set[tuple[str, str]]] = {}
    for sheet in sheets:
        for key in sheet.own():
            pairs = zip(sheet.cells[TASK], map(folded, sheet.cells[key]), strict=True)
            given.setdefault(key, set()).update(pair for pair in pairs if pair[1])
    values = {key: {cell for _, cell in pairs} for key, pairs in given.items()}
    repeating = [key for key in given if len(values[key]) < len(given[key])]
    differing = [key for key in repeating if len(dict(given[key])) < len(given[key])] or repeating
    if len(differing) != 1 or sum(bool(values[differing[0]] & own) for own in values.values()) > 1:
        return None
    return next(sheet.headers[differing[0]] for sheet in sheets if differing[0] in sheet.cells)


def refuse_unlike(sheets: Sequence[Sheet]) -> None:
    """With no column of labels, the headers are questions, and must be the same for everybody."""
    fullest = max(sheets, key=lambda sheet: len(sheet.own()))
    for sheet in sheets:
        extra, lacking = (
            [one.headers[key] for key in one.own() if key not in other.cells]
            for one, other in ((sheet, fullest), (fullest, sheet))
        )
        if extra and lacking:
            raise InputError(
                f"{sheet.table.place}: has {listed(extra)} where {fullest.table.place} has "
                f"{listed(lacking)}. Give the answers the same header in both, such as 'label'."
            )


def worker_names(parts: Sequence[Part], place: str) -> list[str]:
    """The files' names, or else their folders' or their sheets': whichever tells them apart."""
    levels = [[p.stem for p in parts], [p.folder.rpartition("/")[2] for p in parts]]
    if len({(part.folder, part.stem) for part in parts}) == 1:
        levels.insert(len(parts) == 1 and not parts[0].sheet, [part.sheet for part in parts])
    # A person may hand in several batches, if only one level is then left to name people.
    bare = [[_BATCH.sub("", name) for name in names] for names in levels]
    people = [names for names in bare if len({*map(folded, names)}) > 1]
    if bare != levels and len(people) == 1 and all(people[0]):
        first = {folded(name): name for name in people[0][::-1]}
        if len(first) < len(parts):
            _refuse_copies([*first.values()], place)
            return [first[folded(name)] for name in people[0]]
    for names in levels:
        if all(names) and len({*map(folded, names)}) == len(names):
            _refuse_copies(names, place)
            return names
    paths = ["/".join(filter(None, (part.folder, part.stem, part.sheet))) for part in parts]
    raise InputError(
        f"{place}: the names {listed(paths)} do not say whose each table is. Keep one file or "
        "sheet for each person, or give each table a column 'worker'."
    )


def _refuse_copies(names: list[str], place: str) -> None:
    first: dict[str, str] = {}
    for name in names:
        bare = re.sub(
            r"^copy of |( ?\(\d+\)|[\W_]+(copy( \d+)?|v\d+|old|new|final|backup))+$",
            "",
            folded(name),
        )
        if (other := first.setdefault(bare, name)) != name and bare in map(folded, names):
            raise InputError(
                f"{place}: {shown(other)} and {shown(name)} seem to be one person's, who would "
                "count twice. Remove one, or rename it if they are two people."
            )


def stacked(sheets: Sequence[Sheet], place: str, options: ReadOptions) -> Frame:
    """Every sheet must have its tasks and its workers by now."""
    if sum(len(sheet.rows) for sheet in sheets) > limits.MAX_VOTES:
        raise too_many(place, limits.MAX_VOTES, "records")
    headers = {key: sheet.headers[key] for sheet in sheets[::-1] for key in sheet.cells}
    for key, role in zip((TASK, WORKER, LABEL), long_roles(options), strict=True):
        if key in headers and not role.candidates([headers[key]]):
            headers[key] = role.chosen or role.noun
    cells = [
        [cell for sheet in sheets for cell in sheet.cells.get(key) or [""] * len(sheet.rows)]
        for key in headers
    ]
    return Frame(place, [*headers.values()], cells)
