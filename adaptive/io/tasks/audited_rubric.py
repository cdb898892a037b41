"""An audit's files, question by question. Each part is read as a file of one question would be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from adaptive.data.errors import InputError
from adaptive.data.question import SCORE_COLUMNS, TAG_CLASSES
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.frames import Source
from adaptive.io.tables.grids import Row
from adaptive.io.tables.lookalikes import class_meant
from adaptive.io.tables.spelling import folded, listed, loose, named, shown
from adaptive.io.tables.table import TextTable
from adaptive.io.tasks.audited import (
    EXPERT_COLUMN,
    QUESTION_COLUMN,
    Audited,
    Part,
    Scale,
    rating,
    read_audited,
    with_own_label,
)
from adaptive.io.tasks.checks import CANNOT_TELL, Checks, Request, answer_role, read_checks
from adaptive.io.tasks.model_answers import OF_A_CLASS
from adaptive.io.tasks.side_table import Job, side_table, task_role
from adaptive.io.tasks.task_values import value_role
from adaptive.io.votes.tags import ticks_in

_WIDEST = 1_000  # steps of a scale that is only implied


def read_rubric(source: Source, options: ReadOptions, within: int = 0) -> list[Audited]:
    """The labels of each question to audit. On a scale, one that is `within` steps is right."""
    options = with_own_label(options, source)
    answers = replace(value_role("prelabel", options), pattern=OF_A_CLASS)
    table = side_table(source, options, answers)
    (key,) = table.find(task_role(options))
    column, scored = _question_column(table, key), [*map(table.column, SCORE_COLUMNS)]
    scored = [] if None in scored or options.label_column in SCORE_COLUMNS else scored
    groups = _grouped(table, key, column) if column is not None or scored else {}
    pairs = [cells[key] for rows in groups.values() for _, cells in rows]
    # With one row for each task, `question` is the task's own text.
    several = len(groups) > 1 and (
        len(set(pairs)) < sum(len({c[key] for _, c in rows}) for rows in groups.values())
        or any(folded(name) in map(folded, groups) for name in options.questions)
    )
    if not several:
        named_once = len(options.questions) == 1 and options.questions[0]
        lone = next(iter(groups)) if len(groups) == 1 else ""
        if len(options.questions) > 1 or (
            named_once and lone and folded(named_once) != folded(lone)
        ):
            raise InputError(
                f"{table.place}: has the labels of one question only. Leave out --question, or "
                f"give a file whose column {QUESTION_COLUMN!r} has {listed(options.questions)}."
            )
        groups = {lone or named_once or "": sorted(row for rows in groups.values() for row in rows)}
    elif "" in groups:
        raise InputError(f"{table.where(groups[''][0][0])}: has no question. Fill it in.")
    rubric = []
    for name in _chosen([*groups], options.questions, table.place):
        rows, hidden = groups[name], [column, *scored]
        part = _part(table, source, name * several, rows, hidden) if several or scored else source
        scores = {c[key]: [c[at] for at in scored if at is not None] for _, c in rows if scored}
        own = read_audited(part, options)
        rubric.append(replace(own, question=name, of_several=several, scores=scores))
    rubric[0].warnings.extend(doubt for doubt in table.warnings if doubt not in rubric[0].warnings)
    return _on_scales(rubric, options, within, [*groups], table.place)


def read_rubric_checks(
    source: Source,
    rubric: Sequence[Audited],
    options: ReadOptions,
    requests: Sequence[Request] | None = None,
) -> tuple[list[Checks], list[str]]:
    """`read_checks` for each question, from a `question` column or a column for each question."""
    options = with_own_label(options, source)
    parts, warnings = _parts_of_checks(source, rubric, options, requests is not None)
    found = []
    for at, (audited, part) in enumerate(zip(rubric, parts, strict=True)):
        request = requests[at] if requests else None
        checks, doubts = read_checks(part, audited, options, request) if part else ({}, [])
        found.append(checks)
        warnings += doubts
    return found, warnings


def _parts_of_checks(
    source: Source, rubric: Sequence[Audited], options: ReadOptions, is_real: bool
) -> tuple[Sequence[Source | None], list[str]]:
    if not rubric[0].question:
        return [source], []
    ids = task_role(options)
    names = {audited.question: at for at, audited in enumerate(rubric)}
    role = answer_role(options, EXPERT_COLUMN)
    role = replace(role, names=(*role.names, tuple(names)))
    table = side_table(source, options, role, Job({t for own in rubric for t in own.labels}))
    (key,) = table.find(ids)
    spelt = {folded(name): name for name in names} | {name: name for name in names}
    parts: dict[str, Source] = {}
    if (column := _question_column(table, key)) is not None:
        groups: dict[str, list[Row]] = {}
        for name, rows in _grouped(table, key, column).items():
            groups.setdefault(spelt.get(name, spelt.get(folded(name), name)), []).extend(rows)
        if "" in groups and rubric[0].of_several:
            raise InputError(f"{table.where(groups[''][0][0])}: has no question. Fill it in.")
        parts = {
            n: _part(table, source, n, sorted(groups[n]), [column]) for n in names if n in groups
        }
        strange = [name for name in groups if name not in names and not options.questions]
    if not parts:
        strange, parts = [], dict(_by_column(table, source, key, [*names]))
    tags = [own.question for own in rubric if own.of_several and own.classes <= {*TAG_CLASSES}]
    if column is None and (tags := [name for name in tags if name not in parts]):
        role = Role("", (("tags", "labels"), *(() if parts else role.names)), chosen=role.chosen)
        parts |= _by_tag(table, source, key, role, tags, options)
    if not parts and len(rubric) == 1 and (column is None or not rubric[0].of_several):
        return [source], []
    if not parts and table.first_rows():
        raise InputError(
            f"{table.place}: answers none of the questions {listed([*names], 30)}. Name them in a "
            f"column {QUESTION_COLUMN!r}, or give each a column of its own."
        )
    notes = [f"questions that are not under audit were ignored: {listed(strange)}."] * bool(strange)
    if lacking := [name for name in names if name not in parts]:
        if not is_real:
            raise InputError(
                f"{table.place}: has no answers to {listed(lacking)}. Add them, or choose the "
                "other questions with --question."
            )
        notes.append(f"has no answers to {listed(lacking)}.")
    return [*map(parts.get, names)], table.warnings + [f"{table.place}: {note}" for note in notes]


def _by_column(
    table: TextTable, source: Source, key: int, names: list[str]
) -> Iterator[tuple[str, Source]]:
    """Such a heading does not say whose answers these are, so they are treated as `label` is."""
    header = ["" if at == key else name for at, name in enumerate(table.header)]
    columns = {name: Role("", (), chosen=name).candidates(header) for name in names}
    taken = [at for found in columns.values() for at in found]
    rows = list(table.rows()) if taken else []
    for name, found in columns.items():
        if len(found) > 1 or any(taken.count(at) > 1 for at in found):
            raise InputError(
                f"{table.place}: it is unclear which column is {named(name)}. Keep one."
            )
        if found:
            part = _part(table, source, name, rows, [at for at in taken if at != found[0]])
            part.header[sum(at not in taken for at in range(found[0]))] = "label"
            yield name, part


def _by_tag(
    table: TextTable, source: Source, key: int, role: Role, tags: list[str], options: ReadOptions
) -> Iterator[tuple[str, Source]]:
    """From a list of tags in one cell, where `[]` is none and an empty cell is still to come."""
    if len(found := role.candidates(table.header)) != 1:
        return
    rows, gaps = [*table.rows([key, *found])], {"", CANNOT_TELL, *options.markers}
    lists = {cell: ticks_in(cell) for _, (_, cell) in rows if cell not in gaps}
    meant = {tick: class_meant(tick, tags) for ticks in lists.values() for tick in ticks}
    if not any(meant.values()) and "[]" not in lists:
        return
    if (strange := [tick for tick in meant if not meant[tick]]) and not options.questions:
        raise InputError(
            f"{table.place}: {shown(strange[0])} is not one of the tags {listed(tags, 30)}. "
            "Correct it, or name those to audit with --question. Write [] for no tag."
        )
    heading = EXPERT_COLUMN if table.header[found[0]] == EXPERT_COLUMN else "label"
    numbers, (tasks, cells) = (
        [table.header_row, *dict(rows)],
        zip(*dict(rows).values(), strict=True),
    )
    for tag in tags:
        said = {cell: TAG_CLASSES[tag in map(meant.get, ticks)] for cell, ticks in lists.items()}
        columns = [[*tasks], [said.get(cell, cell) for cell in cells]]
        place, header = f"{table.place}, question {named(tag)}", [table.header[key], heading]
        yield tag, Part(place, header, columns, numbers=numbers, whole=source)


def _question_column(table: TextTable, key: int) -> int | None:
    keys = enumerate(map(header_key, table.header))
    return next((at for at, name in keys if name == QUESTION_COLUMN and at != key), None)


def _grouped(table: TextTable, key: int, column: int | None) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in table.rows():
        name = "" if column is None else row[1][column]
        if name or row[1][key]:
            groups.setdefault(name, []).append(row)
    return groups


def _part(
    table: TextTable, source: Source, name: str, rows: list[Row], hidden: Sequence[int | None]
) -> Part:
    kept = [
        at
        for at, heading in enumerate(table.header)
        # Each question fills only the p_ columns of its own classes.
        if at not in hidden and (not OF_A_CLASS.fullmatch(heading) or any(c[at] for _, c in rows))
    ]
    place = f"{table.place}, question {named(name)}" if name else table.place
    columns = [[cells[at] for _, cells in rows] for at in kept]
    numbers = [table.header_row, *(number for number, _ in rows)]
    return Part(place, [table.header[at] for at in kept], columns, numbers=numbers, whole=source)


def _chosen(names: list[str], wanted: Sequence[str], place: str) -> list[str]:
    spelt = {folded(name): name for name in names} | {name: name for name in names}
    found = {name: spelt.get(name, spelt.get(folded(name))) for name in wanted}
    if strange := [name for name in wanted if found[name] is None]:
        raise InputError(
            f"{place}: has no question {named(strange[0])}. Choose from {listed(names, 30)}."
        )
    return [name for name in names if not wanted or name in found.values()]


def _on_scales(
    rubric: list[Audited], options: ReadOptions, within: int, names: list[str], place: str
) -> list[Audited]:
    general, by_name = options.scales.get(""), {n: s for n, s in options.scales.items() if n}
    if any(names):
        by_name = {_chosen(names, [name], place)[0]: steps for name, steps in by_name.items()}
    elif len(by_name) == 1:
        by_name = {"": next(iter(by_name.values()))}
    declared = [
        by_name.get(own.question, general if _may_use(own, general or ()) else None)
        for own in rubric
    ]
    numbered = [
        own
        for own, scale in zip(rubric, declared, strict=True)
        if options.ordered and not scale and None not in map(rating, set(own.labels.values()))
    ]
    ratings = {rating(label) or 0 for own in numbered for label in set(own.labels.values())}
    scaled = []
    for own, scale in zip(rubric, declared, strict=True):
        if scale:
            may_be_tag = own.of_several and own.question not in by_name and _is_binary(own)
            own = _on_declared_scale(own, scale, within * (not may_be_tag))
        elif own in numbered:
            own = _on_whole_numbers(own, ratings, within)
        scaled.append(own)
    if (options.ordered or options.scale) and not any(own.scale for own in scaled):
        raise InputError(
            f"{place}: its labels, such as {listed(sorted(rubric[0].classes), 3)}, are not "
            + (
                "on the scale. Correct --scale."
                if options.scale
                else "numbers. Give --scale A,B,C."
            )
        )
    if within and not any(own.within for own in scaled):
        raise InputError(
            f"--within {within} needs a scale with at least {within + 2} steps, or every label "
            "would be right. Give them all in order, as in --scale 1,2,3,4,5, or add --ordered."
        )
    return scaled


def _is_binary(own: Audited) -> bool:
    """Tags are often written so, and any would be within one step."""
    return {*map(rating, set(own.labels.values()))} <= {0, 1}


def _may_use(own: Audited, scale: Sequence[str]) -> bool:
    """One scale for all is for the questions that use it, and so not for tags."""
    steps, labels = {*map(loose, scale)}, {*map(loose, set(own.labels.values()))}
    return not own.of_several or (labels <= steps if _is_binary(own) else bool(labels & steps))


def _on_declared_scale(own: Audited, names: Sequence[str], within: int) -> Audited:
    scale = Scale(tuple(names))
    if off := next((task for task, x in own.labels.items() if scale.place(x) is None), None):
        raise InputError(
            f"{own.place}: task {shown(off)} has the label {shown(own.labels[off])}, which is not "
            f"on the scale {listed(names, 12)}. Correct the label, or --scale."
        )
    return _with_scale(own, scale, names, within * (len(names) > within + 1))


def _on_whole_numbers(own: Audited, ratings: set[float], within: int) -> Audited:
    """The labels in use do not show the steps: 1 and 3 would be neighbours if no label were 2."""
    low, high = int(min(ratings)), int(max(ratings))
    if any(value % 1 for value in ratings) or high - low > _WIDEST:
        if within:
            raise InputError(
                f"{own.place}: the labels do not show what one step is. Give every step in order, "
                "as in --scale 1,1.5,2,2.5,3."
            )
        return replace(own, scale=Scale())
    steps = [*map(str, range(low, high + 1))]
    return _with_scale(own, Scale(), steps, within * (not _is_binary(own)))


def _with_scale(own: Audited, scale: Scale, names: Sequence[str], within: int) -> Audited:
    spelt = set(map(loose, own.classes))
    classes = own.classes.union(name for name in names if loose(name) not in spelt)
    return replace(own, scale=scale, classes=classes, within=within)
