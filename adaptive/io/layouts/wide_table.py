"""The wide layout: one row per task, and one column per rater."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import NO_TICKS, chosen, named_columns, names_several, task_role
from adaptive.io.layouts.long_table import DETAIL_NAMES, by_question, long_roles, question_column
from adaptive.io.layouts.question_columns import is_about_the_work
from adaptive.io.layouts.records import Answer, Fit, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables import columns
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.spelling import is_total, listed, loose, named, shown
from adaptive.io.tables.table import TextTable

_PERSON = (
    "|".join(columns.RATER_NOUNS) + r"|judge|reviewer|voter|participant|expert|human|ann(?=\d)"
)
_ANSWER = "|".join(columns.LABEL_NAMES[0])
_NUMBERED = r"(?:{})(?:[\W_]*\d+|[\W_]+[a-z]|(?-i:(?<=[a-z])[A-Z]))"
SNORKEL = re.compile(r"lf(\d+|[\W_].+)", re.I)  # a labelling function, which abstains with -1
RATERS = Role(
    "rater", (), pattern=re.compile(f"{_NUMBERED.format(_PERSON)}|{SNORKEL.pattern}", re.I)
)
SLOTS = Role("answer", (), pattern=re.compile(_NUMBERED.format(_ANSWER), re.I))
_NO_RATER = {
    header_key(name)
    for names in (
        *(rank for ranks in DETAIL_NAMES.values() for rank in ranks),
        *columns.TASK_NAMES,
        *columns.LABEL_NAMES,
        columns.PRELABEL_NAMES,
        columns.COMMENT_NAMES,
        ("id", "text", "total", "batch", "split", "fold"),
        ("majority", "majority_vote", "consensus", "final", "final_label", "adjudicated"),
        ("majority_label", "consensus_label", "adjudicated_label", "mean", "average", "median"),
    )
    for name in names
}
_AND_THEN = (
    " (for headers such as 'ann_tone', only the names), and --missing for any value that means no "
    "answer. If the columns are questions, add a column that names the worker"
)
HOW_TO_NAME_RATERS = (
    "If each rater has a column, name them all: --worker-column 'ann,bo' or --worker-column 'r*'."
)


def fits(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """Raters that are named or numbered are sure. Columns that only share their labels are not."""
    header, flag = table.header, options.worker_column
    if (flag or options.label_column) and (flag in header or not names_several(flag)):
        return
    if crossed := _read_crossed(table, options):
        yield Fit("each rater has a column for each question", "--layout wide", lambda: crossed)
        return
    numbered = RATERS.candidates(header)
    if (task := row_ids(table, options, needed=bool(flag) or len(numbered) > 1)) is None:
        return
    free = ["" if at == task else name for at, name in enumerate(header)]
    _, worker, label = (role.candidates(free) for role in long_roles(options))

    def fit(raters: list[int], is_sure: bool, meaning: str = "each column is a rater") -> Fit:
        flags = f"--worker-column {named(','.join(header[at] for at in raters))}"
        return Fit(meaning, flags, partial(_read, table, options, task, raters), is_sure)

    if flag:
        yield fit(named_columns(free, flag, "--worker-column", table.place), True)
    elif len(numbered) > 1:
        slots = SLOTS.candidates(free)
        values = profile(table, [*label, *may_hold_votes(free)], options)
        given = {value for at in numbered for value in values[at]}
        answers = [values[at] for at in label]
        # Prose under `response1` is what the raters judged.
        if slots and not any(_is_prose(values[at]) for at in slots):
            raise InputError(
                f"{table.place}: has numbered columns of both workers and answers. Reshape it to "
                "one row per vote, with the columns task, worker and label."
            )
        if any(answers) and all(map(given.isdisjoint, answers)):
            return  # beside a column of labels, `rater_1` holds a name
        alike = sharing_labels({at: values[at] for at in may_hold_votes(free)})
        if others := [at for at in alike if at not in numbered]:
            names = listed([header[at] for at in others])
            yield fit(sorted({*numbered, *others}), False, f"{names} may hold votes too")
            yield fit(numbered, False, "only the numbered columns are raters")
        else:
            yield fit(numbered, True)
    elif not (worker or label) and (raters := columns_of_votes(table, task, options)):
        first = shown(next(cells[0] for _, cells in table.rows([task])))
        found = fit(raters, False, f"each row, such as {first}, is a task and each column a rater")
        yield found._replace(flags=found.flags + _AND_THEN)


def _is_prose(counts: Counter[str]) -> bool:
    return 2 * len(counts) > counts.total() and (len(counts) > 5 or " " in "".join(counts))


def row_ids(table: TextTable, options: ReadOptions, *, needed: bool = False) -> int | None:
    """The column of tasks, which may be a data frame's unnamed index."""
    role = task_role(options)
    if not (options.task_column or role.candidates(table.header)):
        if not table.header[0]:
            return 0
        if needed and len(texts := columns.TEXT.candidates(table.header)) == 1:
            return None if repeats(table, texts[0]) else texts[0]
    return table.find(role)[0] if needed or len(role.candidates(table.header)) == 1 else None


def may_hold_votes(header: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(header) if name and header_key(name) not in _NO_RATER]


def columns_of_votes(table: TextTable, key: int, options: ReadOptions) -> list[int]:
    """Two or more columns that share their labels, where no `key` has two rows."""
    others = [at for at in may_hold_votes(table.header) if at != key]
    if len(others) < 2 or repeats(table, key):
        return []
    return alike if len(alike := sharing_labels(profile(table, others, options))) > 1 else []


def repeats(table: TextTable, column: int) -> bool:
    seen: Counter[str] = Counter()
    for _, (cell,) in table.rows([column]):
        seen[cell] += bool(cell)
        if seen[cell] > 1:
            return True
    return False


def profile(table: TextTable, columns: list[int], options: ReadOptions) -> dict[int, Counter[str]]:
    return value_counts((cells for _, cells in table.rows(columns)), columns, options.markers)


def _read(table: TextTable, options: ReadOptions, task: int, raters: list[int]) -> Records:
    header = table.header
    workers = [header[at] for at in raters]
    if twice := [name for name, n in Counter(workers).items() if n > 1]:
        raise InputError(f"{table.place}: two columns are headed {shown(twice[0])}. Rename one.")
    free = ["" if at == task or at in raters else name for at, name in enumerate(header)]
    role = Role("gold", (columns.TRUTH_NAMES,))
    gold = table.find(role)[0] if role.candidates(free) else None
    asked = question_column(table, free, task, None, options)
    names = {"task": header[task], "worker": listed(workers, 10), "label": "the raters' cells"}
    names |= {
        part: header[at] for part, at in (("gold", gold), ("question", asked)) if at is not None
    }
    records = Records("wide", table.place, names, table)

    def answers() -> Iterator[Answer]:
        row, name = 0, ""
        for row, (name, truth, cell, *labels) in records.rows([task, gold, asked, *raters]):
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
