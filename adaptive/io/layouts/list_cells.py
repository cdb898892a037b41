"""One row per task, with a list of workers in one cell and a list of their labels in another."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import orjson

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.anonymous import unsigned
from adaptive.io.layouts.long_table import long_roles
from adaptive.io.layouts.records import Answer, Fit, Records
from adaptive.io.layouts.wide_table import row_ids
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import TRUTH_NAMES, Role
from adaptive.io.tables.spelling import shown, whole
from adaptive.io.tables.table import TextTable

_SEPARATORS = ";|,\n"
_SAMPLED_ROWS = 1000
_SOME_LABELS = re.compile(r".+[\W_](labels|votes|annotations|ratings)", re.I)
# Python puts commas between items, and NumPy only spaces.
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"(?:np\.\w+\()?({_QUOTED})\)?|np\.\w+\(([^)]*)\)|([^,\s]+)")


def fits(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """The cells of the workers and of the labels plainly hold lists."""
    roles = [*map(or_plural, long_roles(options)[1:])]
    found = [role.candidates(table.header) for role in roles]
    if not all(found) or found[0] == found[1]:
        return
    sample = [cells for _, cells in islice(table.rows([at[0] for at in found]), _SAMPLED_ROWS)]
    separator = next((mark for mark in _SEPARATORS if any(mark in w for w, _ in sample)), ",")
    if _are_lists(sample, separator, table.header[found[0][0]]):
        read = partial(_read, table, options, roles, separator)
        yield Fit("each row lists workers and their labels", "--layout lists", read)


def fits_anonymous(table: TextTable, options: ReadOptions) -> Iterator[Fit]:
    """Lists of labels alone. They could be one person's tags, unless a label comes twice in one."""
    _, worker, label = map(or_plural, long_roles(options))
    label = replace(label, pattern=_SOME_LABELS)
    found, task = label.candidates(table.header), row_ids(table, options)
    if worker.candidates(table.header) or len(found) != 1 or task is None:
        return
    rows = [cells for _, cells in islice(table.rows(), _SAMPLED_ROWS) if cells[found[0]]]
    sample = [cells[found[0]] for cells in rows]
    separator = next((mark for mark in _SEPARATORS if any(mark in cell for cell in sample)), ",")
    lists = [[*filter(None, _items(cell, separator))] for cell in sample]
    # Or they label the words of another list, or are a 0 or a 1 for each tag.
    is_paired = any(
        all(
            _is_bracketed(c) and len(_items(c, ",")) == len(own)
            for c, own in zip(column, lists, strict=True)
        )
        for at, column in enumerate(zip(*rows, strict=True))
        if at != found[0]
    )
    is_ticks = {*chain(*lists)} <= {"0", "1"} and len({*map(len, lists)}) == 1
    is_other = is_paired or (is_ticks and table.header[found[0]].casefold().startswith("label"))
    if 2 * sum(len(labels) > 1 for labels in lists) > len(lists):
        yield Fit(
            "each label in a list is one vote",
            "--layout anonymous. If they are tags, add a column that names the worker",
            lambda: unsigned(
                "anonymous", table, options, task, found, lambda c: _items(c[0], separator)
            ),
            not is_other and any(len({*labels}) < len(labels) for labels in lists),
        )


def _read(table: TextTable, options: ReadOptions, roles: list[Role], separator: str) -> Records:
    task = row_ids(table, options, needed=True) or 0
    records = Records.of("lists", table, [task, *table.find(*roles)], gold=(TRUTH_NAMES,))

    def answers() -> Iterator[Answer]:
        for both, _ in records.with_cells():
            workers = _items(both.worker, separator)
            marks = separator + _SEPARATORS * (len(workers) > 1)
            splits = (_items(both.label, mark) for mark in marks)
            labels = next((split for split in splits if len(split) == len(workers)), None)
            if labels is None and both.label:
                raise InputError(
                    f"{table.where(both.row)}: the workers {shown(both.worker)} and the labels "
                    f"{shown(both.label)} are lists of different lengths, so they cannot be "
                    "paired. Give each worker one label, or an empty place."
                )
            records.mentioned.append(both.task)
            for worker, label in zip(workers, labels or (), strict=False):
                if label:
                    yield Answer(both.row, both.task, worker, label, both.gold)

    return records.giving(answers())


def or_plural(role: Role) -> Role:
    ends = ("s", "_list", "s_list")
    plurals = (tuple(name + end for name in rank for end in ends) for rank in role.names)
    # `label` beside `labels` is their majority.
    return replace(role, names=(*plurals, *role.names))


def _are_lists(sample: list[list[str]], separator: str, header: str) -> bool:
    """A name such as `Lee, Ann` is no list: it always comes whole, and beside one label."""
    filled = [(workers, labels) for workers, labels in sample if workers and labels]
    if filled and all(
        _is_bracketed(workers) and _is_bracketed(labels) for workers, labels in filled
    ):
        return True
    is_plural = header.casefold().endswith(("s", "list"))
    if not is_plural:  # so only the cells can show it, and bare separators show no vote
        filled = [(w, labels) for w, labels in filled if labels.strip(_SEPARATORS + " \t")]
    several = [labels for w, labels in filled if len({*_items(w, separator)} - {""}) > 1]
    paired = sum(_is_bracketed(cell) or bool({*cell} & {*_SEPARATORS}) for cell in several)
    if is_plural:
        return 2 * paired > len(several)
    names = [name for cell in {cell for cell, _ in filled} for name in set(_items(cell, separator))]
    recur = len(set(filter(None, names))) < len([*filter(None, names)]) or len(dict(filled)) == 1
    return recur and paired == len(several) > max(len(filled) / 2, 2 if separator == "," else 1)


def _is_bracketed(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("[]", "()")


def _items(cell: str, separator: str) -> list[str]:
    if not _is_bracketed(cell):
        return [item.strip() for item in cell.split(separator)] if cell else []
    try:
        values = orjson.loads(cell)
    except orjson.JSONDecodeError:
        inside = cell[1:-1]
        if "," in inside and not re.search(r"""['"(]""", inside):
            values = [*map(_bare, inside.rstrip(", ").split(","))]
        else:
            values = [
                _unquoted(m[1]) if m[1] else _bare(m[2] or m[3] or "")
                for m in _ITEM.finditer(inside)
            ]
    return [*map(common.as_text, values)]


def _bare(text: str) -> str:
    return "" if text.strip() in ("None", "nan", "NaN", "null") else whole(text.strip())


def _unquoted(text: str) -> str:
    try:
        return str(ast.literal_eval(text)) if "\\" in text else text[1:-1]
    except (SyntaxError, ValueError):
        return text[1:-1]
