"""Mechanical Turk's batch results: one row for each assignment, on one item or on several."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES
from adaptive.io.layouts import common
from adaptive.io.layouts.common import is_ticked
from adaptive.io.layouts.long_table import exclusive
from adaptive.io.layouts.records import Answer, Headers, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES, TASK_NAMES, TRUTH_NAMES, Role, header_key
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.spelling import chained, listed, shown
from adaptive.io.tables.table import TextTable

_ANSWER = re.compile(r"answer[._ ](.+)", re.I)
_INPUT = re.compile(r"input\.(.+)", re.I)
SIGNATURE = (
    Role("task", (("HITId",),)),
    Role("worker", (("WorkerId",),)),
    Role("mark", (("AssignmentStatus",),), pattern=re.compile(r"answer\..+", re.I)),
)
_DETAILS: dict[str, Headers] = {
    "finished": (("SubmitTime",),),
    "seconds": (("WorkTimeInSeconds",),),
    "price": (("Reward",),),
}
_GOLD = (tuple(f"Input.{name}" for name in TRUTH_NAMES), TRUTH_NAMES)
FORM = "Answer.taskAnswers"  # all the answers of a crowd-form, as JSON
BUTTONS = "buttons"  # the question that radio buttons with a name each make up
_LAST_NUMBER = re.compile(r"(.*?)(?<!\d)(\d{1,6})(\D*)", re.S)
_STATE = re.compile(r"true|false|on|off|[01](\.0)?", re.I)
Fields = Mapping[str, Any]  # one assignment's answers, by name
Question = Callable[[Fields], list[str]]
_OF_THE_PAGE = re.compile(r"(batch|hit|page|set|group|row|index|)(id|no|num|number|index)?")


@dataclass(frozen=True)
class _Form:
    """The columns that hold the answers, by the name of their field."""

    table: TextTable
    columns: dict[str, int]
    is_json: bool

    def fields(self, row: int, cells: list[str]) -> Fields:
        if self.is_json:
            return _form_fields(cells[0], self.table.where(row))
        return dict(zip(self.columns, cells, strict=True))

    def rows(self) -> Iterator[Fields]:
        return (self.fields(*row) for row in self.table.rows([*self.columns.values()]))

    def label(self, question: Question, fields: Fields) -> str:
        labels = question(fields)
        if not self.is_json:
            labels = [part for cell in labels if cell != "{}" for part in cell.split("|")]
        return common.packed(labels)

    def header(self, name: str) -> str:
        if self.is_json:
            return name
        return self.table.header[self.columns[name]] if name in self.columns else f"Answer.{name}"


def read(table: TextTable, options: ReadOptions) -> Records:
    """The answers to the questions, for each item that a HIT showed."""
    inputs = {m[1]: at for at, name in enumerate(table.header) if (m := _INPUT.fullmatch(name))}
    form = _form(table, options)
    is_plain = len(form.columns) < 2 and not form.is_json
    asked = {} if is_plain else _questions(form.rows())
    warnings: list[str] = []
    chosen = _choose(form, asked, _families(inputs), options, warnings)
    numbered = next(iter(chosen.values()))
    fields_of = {name: [*family.values()] or [name] for name, family in chosen.items()}
    questions = [[asked.get(one) or _single(one) for one in own] for own in fields_of.values()]
    items = _Items(table, inputs, list(numbered), options, warnings) if numbered else None
    ids = common.id_roles(
        replace(options, task_column=None) if items else options, "HITId", "WorkerId"
    )
    columns = [*table.find(*ids), next(iter(form.columns.values()))]
    records = Records.of("mturk", table, columns, gold=() if items else _GOLD, **_DETAILS)
    records.warnings += warnings
    headers = {
        name: listed([*map(form.header, own)]) if own[1:] else form.header(name)
        for name, own in fields_of.items()
    }
    records.asking(dict.fromkeys(chosen, "") if form.is_json else headers)
    records.tag_of = {
        n: "Answer" for n, own in fields_of.items() if isinstance(asked.get(own[0]), _Box)
    }
    if items:
        records.columns |= items.names
        records.has_pages = True
    marks = map(table.column, ("AssignmentStatus", "AssignmentId"))

    def answers() -> Iterator[Answer]:
        rows = records.with_cells(*marks, *inputs.values(), *form.columns.values())
        for hit, (status, assignment, *cells) in rows:
            data = dict(zip(inputs, cells, strict=False))
            fields = form.fields(hit.row, cells[len(inputs) :])
            refusal, hit.page = common.drop_for_status(status, table, hit.row), str(hit.row)
            places = items.of(data) if items else [(hit.task, hit.gold, data)]
            for at, (task, gold, its_data) in enumerate(places):
                records.contents.setdefault(task, its_data)
                labels = [form.label(own[at], fields) for own in questions]
                # The last HIT of a batch may have places with no item.
                if (
                    task
                    or {*labels} - {common.NO_TICKS, "no" if records.tag_of else ""}
                    or not items
                ):
                    answer = replace(
                        hit, task=task, drop=refusal, id=assignment and f"{assignment} {at}"
                    )
                    yield from records.spread(answer, labels, [gold] * (len(labels) == 1))

    return records.giving(answers())


def _form(table: TextTable, options: ReadOptions) -> _Form:
    header = table.header
    if FORM in header and options.label_column in (None, FORM):
        return _Form(table, {FORM: header.index(FORM)}, is_json=True)
    names = {name: match[1] for name in header if (match := _ANSWER.fullmatch(name))}
    usual = {header[at]: header[at] for at in Role("label", LABEL_NAMES).candidates(header)}
    others = Role("label", (), chosen=options.label_column).candidates(header)
    names = (names or usual) | {header[at]: header[at] for at in others if header[at] not in names}
    roles = {field: Role("label", (), "--label-column", name) for name, field in names.items()}
    return _Form(table, {field: table.find(role)[0] for field, role in roles.items()}, False)


def _choose(
    form: _Form,
    asked: dict[str, Question],
    inputs: dict[str, dict[int, str]],
    options: ReadOptions,
    warnings: list[str],
) -> dict[str, dict[int, str]]:
    """Each question's name and, if it is asked of several items, its name for each."""
    table = form.table
    names = list(asked or ({} if form.is_json else form.columns))
    repeated = {
        stem: family
        for stem, family in _families(names).items()
        if stem not in names and any(_paired(list(family), shown) for shown in inputs.values())
    }
    members = {name: stem for stem, family in repeated.items() for name in family.values()}
    wanted = options.questions if form.is_json else common.named_questions(options)
    if wanted:
        names = [*dict.fromkeys([*names, *repeated, *([] if form.is_json else form.columns)])]
    else:
        names = [*dict.fromkeys(members.get(name, name) for name in names)]
    if form.is_json:
        chosen = common.chosen(dict.fromkeys(names, ""), wanted, table.place) or [""]
    else:
        headers = {form.header(name): name for name in names}
        chosen = [headers[name] for name in common.answer_headers(table, options, headers)]
    numbers = max(([*repeated.get(name, ())] for name in chosen), key=len)
    if apart := [name for name in chosen if [*repeated.get(name, ())] != numbers]:
        cause = f"{listed([*map(form.header, apart)])} is not asked of each of a HIT's items"
        if wanted:
            raise InputError(f"{table.place}: {cause}. Read it in a job of its own.")
        warnings.append(f"{table.place}: {cause}, and was passed over. Read it with --question.")
        chosen = [name for name in chosen if name not in apart]
    for name in chosen:
        if name in members and len(chosen) == 1:
            warnings.append(
                f"{table.place}: only {shown(form.header(name))} was read, which is one of "
                f"{len(repeated[members[name]])} numbered answers. If each is on an item of its "
                f"own, the other items' votes are missing. To read all, give only --question "
                f"{members[name]!r}."
            )
        elif name in repeated and not wanted:
            _check_one_question(form, asked, name, list(repeated[name].values()))
        elif name not in repeated and len(chosen) == 1:
            warnings += _unpaired(form, name, names)
    return {name: repeated.get(name, {}) for name in chosen}


def _check_one_question(
    form: _Form, asked: dict[str, Question], stem: str, names: list[str]
) -> None:
    """`q1` and `q2` may as well be two questions on the pair `text1` and `text2`."""
    plain = ("", *LABEL_NAMES[0], *LABEL_NAMES[1], BUTTONS)
    if header_key(stem) in plain or not asked:
        return
    given: dict[str, set[str]] = {name: set() for name in names}
    for fields in form.rows():
        for name in names:
            given[name].update(filter(None, asked[name](fields)))
    if len(names) == 2 or sum(map(len, given.values())) == len(set().union(*given.values())):
        raise InputError(
            f"{form.table.place}: {listed([*map(form.header, names)])} may be one question "
            f"on several items. If so, add --question {stem!r}. If they are different questions, "
            "name each with --question NAME."
        )


def _unpaired(form: _Form, name: str, names: list[str]) -> list[str]:
    return [
        f"{form.table.place}: only {shown(form.header(name))} was read, which is one of "
        f"{len(family)} numbered answers. If each is on an item of its own, give each item an "
        "Input. column with its number, so that all can be read."
        for family in _families(names).values()
        if name in family.values()
    ]


def _form_fields(cell: str, where: str) -> dict[str, Any]:
    value = common.json_cell(cell, FORM, where)
    parts = value if isinstance(value, list) else [value]
    return {name: part[name] for part in parts if isinstance(part, dict) for name in part}


def _families(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """Names that differ only in a number, by the rest of the name and then in order of number."""
    found: dict[str, dict[int, str]] = {}
    for name in names:
        stem, number = _numbered(name)
        if number is not None:
            found.setdefault(stem, {})[number] = name
    return {stem: dict(sorted(names.items())) for stem, names in found.items() if len(names) > 1}


def _numbered(name: str) -> tuple[str, int | None]:
    match = _LAST_NUMBER.fullmatch(name)
    if not match:
        return name, None
    return (match[1].rstrip("_-. ") + match[3]).strip("_-. "), int(match[2])


def _single(name: str) -> Question:
    return lambda fields: _labels(fields.get(name))


def _questions(rows: Iterable[Fields]) -> dict[str, Question]:
    """By name. The true-or-false fields of one group of buttons make one question."""
    names: dict[str, None] = {}
    boxes: dict[tuple[str, str], int] = {}
    plain: set[str] = set()
    patterns: Counter[frozenset[int]] = Counter()
    for fields in rows:
        names.update(dict.fromkeys(fields))
        ticked = []
        for name, value in fields.items():
            states = None if name in plain else _states(name, value)
            if states is None:
                plain.add(name)
            for option, state in (states or {}).items():
                box = boxes.setdefault((name, option), len(boxes))
                ticked += [box] * state
        patterns[frozenset(ticked)] += 1
    keys = {box: key for key, box in boxes.items() if key[0] not in plain}
    groups: dict[str, dict[int, str]] = {}
    for box, (name, option) in keys.items():
        groups.setdefault(name.removesuffix(f".{option}"), {})[box] = option
    lone = {box: name for name, group in groups.items() if len(group) == 1 for box in group}
    groups = {name: group for name, group in groups.items() if len(group) > 1}
    groups |= _pooled(lone, patterns)
    used = {keys[box][0] for group in groups.values() for box in group}
    if groups:  # a button that nobody pressed may have an empty column
        used |= names.keys() - plain - {name for name, _ in keys.values()}
    alone = {name: _Box(*keys[box]) for box, name in lone.items() if keys[box][0] not in used}
    used |= {box.field for box in alone.values()}
    return {
        **{name: _single(name) for name in names if name not in used},
        **alone,
        **{
            name: _ticked({label: keys[box] for box, label in group.items()})
            for name, group in groups.items()
        },
    }


@dataclass(frozen=True)
class _Box:
    """A tick box that is in no group of buttons, and so is a tag."""

    field: str
    option: str

    def __call__(self, fields: Fields) -> list[str]:
        states = _states(self.field, fields.get(self.field)) or {}
        return [TAG_CLASSES[states.get(self.option, False)]]


def _pooled(
    lone: dict[int, str], patterns: Mapping[frozenset[int], int]
) -> dict[str, dict[int, str]]:
    """Buttons such as `cat.on` and `dog.on`, or `cat1.on` and `dog1.on` for the first item."""
    by_item: dict[int | None, dict[int, str]] = {}
    for box, name in lone.items():
        stem, number = _numbered(name)
        by_item.setdefault(number, {})[box] = stem
    by_item.pop(None, None)
    if len(by_item) > 1 and all(len(group) > 1 for group in by_item.values()):
        return {f"{BUTTONS}{number}": group for number, group in by_item.items()}
    chosen = exclusive(set(lone), patterns)
    return {BUTTONS: {box: lone[box] for box in chosen}} if chosen else {}


def _states(name: str, value: Any) -> dict[str, bool] | None:
    """Whether each button of a field is on, or None if the field is not made of buttons."""
    if isinstance(value, dict):
        return value if all(isinstance(state, bool) for state in value.values()) else None
    _, dot, option = name.rpartition(".")
    if not dot or option in ("label", "labels") or not isinstance(value, str):
        return None
    if not value:
        return {}
    # `yes` and `no` are answers in their own right.
    return {option: bool(is_ticked(value))} if _STATE.fullmatch(value) else None


def _ticked(buttons: dict[str, tuple[str, str]]) -> Question:
    return lambda fields: [
        label
        for label, (name, option) in buttons.items()
        if (_states(name, fields.get(name)) or {}).get(option)
    ]


def _labels(value: Any) -> list[str]:
    if isinstance(value, list):
        return [label for part in value for label in _labels(part)]
    if not isinstance(value, dict):
        return [common.as_text(value)]
    ticked = [name for name, state in value.items() if state is True]  # radio buttons
    return ticked or _labels(value.get("label", value.get("labels")))


def _paired(numbers: Sequence[int], inputs: Mapping[int, str]) -> list[str]:
    """The input for each answer's number, or none. One may count from 0 and the other from 1."""
    if len(numbers) == len(inputs):
        return list(inputs.values())
    return [inputs[number] for number in numbers] if inputs.keys() >= {*numbers} else []


class _Items:
    """The items of a HIT that shows several, as `Input.image1`, `Input.image2` and so on.

    An item's id is its own id, else all that it showed, so it is the same in every HIT.
    """

    def __init__(
        self,
        table: TextTable,
        inputs: Mapping[str, int],
        numbers: Sequence[int],
        options: ReadOptions,
        warnings: list[str],
    ) -> None:
        pairs = {stem: _paired(numbers, family) for stem, family in _families(inputs).items()}
        self._own = {stem: names for stem, names in pairs.items() if names}
        numbered = {name for stem in self._own for name in _families(inputs)[stem].values()}
        self._shared = [name for name in inputs if name not in numbered]
        self._count = len(numbers)
        stems = list(self._own)
        self._gold = [stems[at] for at in Role("gold", (TRUTH_NAMES,)).candidates(stems)][:1]
        self._context: list[str] = []
        if options.task_column:
            self._keys = self._named(options.task_column, table.place)
        else:
            ids = Role("task", (*TASK_NAMES[:2], ("id",))).candidates(stems)
            self._keys = [stems[at] for at in ids[:1]] or [s for s in stems if s not in self._gold]
            self._context = self._deciding(table, inputs)
        self.names = {"task": " | ".join(f"Input.{key}" for key in self._context + self._keys)}
        if self._gold:
            self.names["gold"] = f"Input.{self._gold[0]}"
        if self._context:
            warnings.append(
                f"{table.place}: one item comes with several values of {listed(self._context)}, "
                "and was read as a task for each. If it is one task, add --task-column "
                f"{'Input.' + self._keys[0]!r}."
            )

    def of(self, data: Mapping[str, str]) -> list[tuple[str, str, dict[str, str]]]:
        """The id, gold answer and data of each place in a HIT. An empty place has no id."""
        items = []
        for place in range(self._count):
            own = {stem: data[names[place]] for stem, names in self._own.items()}
            keys = [own[key] for key in self._keys]
            is_empty = all(not key or key.casefold() in MARKERS for key in keys)
            task = (
                "" if is_empty else chained(" | ", [*(data[name] for name in self._context), *keys])
            )
            shared = {name: data[name] for name in self._shared}
            items.append((task, "".join(own[stem] for stem in self._gold), shared | own))
        return items

    def _named(self, wanted: str, place: str) -> list[str]:
        for stem, names in self._own.items():
            spellings = [f"{start}{name}" for start in ("", "Input.") for name in (stem, *names)]
            if header_key(wanted) in map(header_key, spellings):
                return [stem]
        raise InputError(
            f"{place}: each HIT has several items, which {shown(wanted)} does not tell apart. "
            f"Give --task-column one of {listed([f'Input.{stem}' for stem in self._own], 30)}."
        )

    def _deciding(self, table: TextTable, inputs: Mapping[str, int]) -> list[str]:
        """The shared inputs that vary for one item: a page is a new task under each query."""
        names = [name for name in self._shared if not _OF_THE_PAGE.fullmatch(header_key(name))]
        first: dict[str, dict[str, str]] = {}
        varying: set[str] = set()
        for _, cells in table.rows([*inputs.values()]) if names else ():
            for task, _, data in self.of(dict(zip(inputs, cells, strict=True))):
                if task:
                    earlier = first.setdefault(task, data)
                    varying.update(name for name in names if earlier[name] != data[name])
        return [name for name in names if name in varying]
