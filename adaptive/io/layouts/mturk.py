"""Mechanical Turk's batch results: one row per assignment, on one item or on several."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from adaptive.data.errors import InputError
from adaptive.io.layouts import common, mturk_answers
from adaptive.io.layouts.contents import Contents
from adaptive.io.layouts.melt import Parts, melt
from adaptive.io.layouts.mturk_answers import FORM, Fields, Question, families
from adaptive.io.layouts.mturk_items import Items, paired
from adaptive.io.layouts.records import Detail, Records
from adaptive.io.layouts.selection import Selection
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import LABEL_NAMES, TRUTH_NAMES, Role, header_key
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table import TextTable

_ANSWER = re.compile(r"answer[._ ](.+)", re.I)
_INPUT = re.compile(r"input\.(.+)", re.I)
SIGNATURE = (
    Role("task", (("HITId",),)),
    Role("worker", (("WorkerId",),)),
    Role("mark", (("AssignmentStatus",),), pattern=re.compile(r"answer\..+", re.I)),
)
_DETAILS: dict[Detail, tuple[tuple[str, ...], ...]] = {
    "finished": (("SubmitTime",),),
    "seconds": (("WorkTimeInSeconds",),),
    "price": (("Reward",),),
}
_GOLD = (tuple(f"Input.{name}" for name in TRUTH_NAMES), TRUTH_NAMES)


@dataclass(frozen=True)
class _Answers:
    """The columns that hold the answers, by the name of their field."""

    table: TextTable
    columns: dict[str, int]
    is_form: bool

    def fields(self, row: int, cells: list[str]) -> Fields:
        if self.is_form:
            return mturk_answers.form_fields(cells[0], self.table.where(row))
        return dict(zip(self.columns, cells, strict=True))

    def rows(self) -> Iterator[Fields]:
        return (self.fields(*row) for row in self.table.rows([*self.columns.values()]))

    def label(self, question: Question, fields: Fields) -> tuple[str, str]:
        labels = question(fields)
        if not self.is_form:
            labels = [part for cell in labels if cell != "{}" for part in cell.split("|")]
        return common.one_label(labels)

    def header(self, name: str) -> str:
        if self.is_form:
            return name
        return self.table.header[self.columns[name]] if name in self.columns else f"Answer.{name}"


def read(table: TextTable, options: ReadOptions) -> Records:
    inputs = {m[1]: at for at, name in enumerate(table.header) if (m := _INPUT.fullmatch(name))}
    answers = _answers(table, options)
    is_plain = len(answers.columns) < 2 and not answers.is_form
    asked = {} if is_plain else mturk_answers.questions(answers.rows())
    warnings: list[str] = []
    name, numbered = _choose(answers, asked, families(inputs), options, warnings)
    questions = [asked.get(one) or mturk_answers.single(one) for one in numbered.values() or [name]]
    items = Items(table, inputs, list(numbered), options, warnings) if numbered else None
    ids = common.id_roles(
        replace(options, task_column=None) if items else options, "HITId", "WorkerId"
    )
    columns = [*table.find(*ids), next(iter(answers.columns.values()))]
    chosen = Selection(table, columns, _DETAILS if items else {"gold": _GOLD, **_DETAILS})
    chosen.warnings += warnings
    if answers.is_form:
        chosen.names["question"] = name
    else:
        headers = [*map(answers.header, numbered.values())]
        chosen.names["label"] = listed(headers) or answers.header(name)
    marks = [table.optional(((name,),)) for name in ("AssignmentStatus", "AssignmentId")]
    first_input = len(chosen.columns) + len(marks)
    first_answer = first_input + len(inputs)
    contents: Contents = {}

    def parts(row: int, given: list[str]) -> Parts:
        hit, worker, _, *details, status, assignment = given[:first_input]
        data = dict(zip(inputs, given[first_input:first_answer], strict=True))
        fields = answers.fields(row, given[first_answer:])
        votes = [answers.label(question, fields) for question in questions]
        shown_items = items.of(data) if items else [(hit, "", data)]
        # The last HIT of a batch may have places with no item.
        places = [
            at for at, vote in enumerate(votes) if not items or shown_items[at][0] or any(vote)
        ]
        for task, _, its_data in shown_items:
            contents.setdefault(task, its_data)
        of_items: Parts = ([shown_items[at][1] for at in places], str(row)) if items else ()
        refusal = common.drop_for_status(status, table, row)
        return (
            [shown_items[at][0] for at in places],
            worker,
            [votes[at][0] for at in places],
            *details,
            [refusal or votes[at][1] for at in places],
            *of_items,
            [assignment and f"{assignment} {at}" for at in places],
        )

    details: tuple[Detail, ...] = (*chosen.details, "drop")
    if items:
        details += ("gold", "page")
        chosen.names |= items.names
    rows = chosen.records([*marks, *inputs.values(), *answers.columns.values()])
    records = common.without_duplicates(melt(rows, parts, keep_blanks=True))
    return Records(
        "mturk", table.place, chosen.names, records, details, chosen.warnings, contents=contents
    )


def _answers(table: TextTable, options: ReadOptions) -> _Answers:
    header = table.header
    if FORM in header and options.label_column in (None, FORM):
        return _Answers(table, {FORM: header.index(FORM)}, is_form=True)
    names = {name: match[1] for name in header if (match := _ANSWER.fullmatch(name))}
    usual = {header[at]: header[at] for at in Role("label", LABEL_NAMES).candidates(header)}
    others = Role("label", (), chosen=options.label_column).candidates(header)
    names = (names or usual) | {header[at]: header[at] for at in others if header[at] not in names}
    roles = {field: Role("label", (), "--label-column", name) for name, field in names.items()}
    return _Answers(table, {field: table.find(role)[0] for field, role in roles.items()}, False)


def _choose(
    answers: _Answers,
    asked: dict[str, Question],
    inputs: dict[str, dict[int, str]],
    options: ReadOptions,
    warnings: list[str],
) -> tuple[str, dict[int, str]]:
    """The question's name and, if it is asked of several items, its name for each."""
    table = answers.table
    names = list(asked or ({} if answers.is_form else answers.columns))
    repeated = {
        stem: family
        for stem, family in families(names).items()
        if stem not in names and any(paired(list(family), shown) for shown in inputs.values())
    }
    members = {name: stem for stem, family in repeated.items() for name in family.values()}
    wanted = options.question if answers.is_form else options.label_column or options.question
    if wanted:
        names = [*dict.fromkeys([*names, *repeated, *([] if answers.is_form else answers.columns)])]
    else:
        names = [*dict.fromkeys(members.get(name, name) for name in names)]
    if answers.is_form:
        offered = names if wanted else common.without_comments({name: name for name in names})
        name = common.choose("question", dict.fromkeys(offered, ""), wanted, table.place)
    else:
        headers = {answers.header(name): name for name in names}
        role = common.answer_role(table, options, headers)
        if role.chosen not in headers:
            table.find(role)
        name = headers[str(role.chosen)]
    if name in members:
        warnings.append(
            f"{table.place}: only {shown(answers.header(name))} was read, which is one of "
            f"{len(repeated[members[name]])} numbered answers. If each is on an item of its own, "
            f"the other items' votes are missing. To read all, give only --question "
            f"{members[name]!r}."
        )
    elif name in repeated and not wanted:
        _check_one_question(answers, asked, name, list(repeated[name].values()))
    elif name not in repeated:
        warnings += _unpaired(answers, name, names)
    return name, repeated.get(name, {})


def _check_one_question(
    answers: _Answers, asked: dict[str, Question], stem: str, names: list[str]
) -> None:
    """`q1` and `q2` may as well be two questions on the pair `text1` and `text2`."""
    plain = ("", *LABEL_NAMES[0], *LABEL_NAMES[1], mturk_answers.BUTTONS)
    if header_key(stem) in plain or not asked:
        return
    given: dict[str, set[str]] = {name: set() for name in names}
    for fields in answers.rows():
        for name in names:
            given[name].update(filter(None, asked[name](fields)))
    if len(names) == 2 or sum(map(len, given.values())) == len(set().union(*given.values())):
        raise InputError(
            f"{answers.table.place}: {listed([*map(answers.header, names)])} may be one question "
            f"on several items. If so, add --question {stem!r}. If they are different questions, "
            "choose one with --question NAME."
        )


def _unpaired(answers: _Answers, name: str, names: list[str]) -> list[str]:
    return [
        f"{answers.table.place}: only {shown(answers.header(name))} was read, which is one of "
        f"{len(family)} numbered answers. If each is on an item of its own, give each item an "
        "Input. column with its number, so that all can be read."
        for family in families(names).values()
        if name in family.values()
    ]
