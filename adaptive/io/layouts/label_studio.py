"""Label Studio's exports: its JSON, and its flat CSV, TSV and JSON-MIN."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.common import PATH, as_path, is_region, labels_in, parsed
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import COMMENT_NAMES, LABEL_NAMES, TASK_NAMES, TRUTH_NAMES, Role
from adaptive.io.tables.json_rows import Entry, JsonGrid, is_entries, plain
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table import TextTable

OUR_PREFIX = "adaptive_"  # of the fields that a round adds to a task's data
OUR_TASK = f"{OUR_PREFIX}task"

Tasks = list[tuple[Entry, list[Entry]]]
_MARKS = ("id", "annotator", "annotation_id", "lead_time")
_OWN = Role("own", ((*_MARKS, "created_at", "updated_at", "agreement"),))
_NO_VOTES = Role("other", ((*COMMENT_NAMES, *TRUTH_NAMES),))
_OF_A_CONTROL = re.compile(r'\[?\{\s*"(choices|rating)"')
_LABEL = Role("label", LABEL_NAMES)
SIGNATURE = tuple(Role(name, (), chosen=name) for name in _MARKS)
Columns = dict[str, Sequence[str]]


def fits_json(grid: JsonGrid) -> bool:
    """Whether any record is a task. An empty list is a project with none."""
    return not grid.records or any(_is_task(record) for _, record in grid.records)


def _is_task(record: Entry) -> bool:
    entries = record.get("annotations", record.get("completions"))
    if entries and is_entries(entries):
        return any("result" in entry or "completed_by" in entry for entry in entries)
    is_bare = entries == [] or record.keys() <= {"id", "data", "meta", "predictions"}
    return is_bare and isinstance(record.get("data"), dict)


def read_json(grid: JsonGrid, options: ReadOptions) -> Records:
    """A list of tasks, each with its annotations."""
    place = grid.place
    if options.worker_column not in (None, "completed_by"):
        raise InputError(f"{place}: its workers are in 'completed_by'. Remove --worker-column.")
    tasks = _tasks(grid)
    results = [a for _, entries in tasks for entry in entries for a in _answers(entry)]
    offered = {name: "" for name, _, _ in results}
    if not offered and any(entry.get("result") for _, entries in tasks for entry in entries):
        raise InputError(
            f"{place}: has no answers of the types choices, rating or taxonomy. "
            "Spans, boxes and free text cannot be read as votes."
        )
    ids = OUR_TASK if tasks and all(OUR_TASK in _data(task) for task, _ in tasks) else "id"
    columns = {"task": options.task_column or ids, "worker": "completed_by", "label": "result"}
    columns |= {"question": "", "gold": "ground_truth"}
    columns |= {"finished": "created_at", "seconds": "lead_time"}
    records = Records("label_studio", place, columns, row_noun="entry")
    wanted = [*map(_split_question, common.named_questions(options))]
    chosen = [(common.choose("question", offered, name, place), facet) for name, facet in wanted]
    chosen = chosen or [(name, "") for name in common.chosen(offered, (), place)]
    regional = {name for name, region, _ in results if region} & {name for name, _ in chosen}
    by_region = bool(regional) and all(name in regional for name, _ in chosen)
    if regional and not by_region:
        apart = f"{listed(sorted(regional))} is asked of each region, and not of the whole task"
        if wanted:
            raise InputError(f"{place}: {apart}. Read it in a job of its own.")
        records.warn(f"{apart}, so it was passed over. Read it with --question NAME.")
        chosen = [(name, facet) for name, facet in chosen if name not in regional]
    asked: dict[str, tuple[str, str]] = {}
    for control, facet in chosen:
        given = [labels for name, _, labels in results if name == control]
        asked |= _facets(given, control, facet, records)
    records.asking(dict.fromkeys(asked, ""))
    controls = {control for control, _ in chosen}
    if by_region:
        _check_regions(tasks, controls, place)
        records.warn(f"{listed(sorted(controls))} is asked of each region, so each is a task.")
    if imported := _imported(tasks, controls):
        records.warn(
            "several annotations of one task are marked ground_truth, as an import marks them, "
            "so they were read as votes and not as gold."
        )

    def answers() -> Iterator[Answer]:
        for number, (task, annotations) in enumerate(tasks, 1):
            name = task_id(task, options.task_column, records.where(number))
            if not by_region:
                own = {k: v for k, v in _data(task).items() if not k.startswith(OUR_PREFIX)}
                records.contents[name] = records.contents.get(name) or plain(own)
                records.mentioned += [] if annotations else [name]
            for annotation in annotations:
                for region, given in (_by_region(annotation, controls) or {"": {}}).items():
                    # A control with nothing ticked is left out of an annotation.
                    labels = [_starting(given.get(c, ()), start) for c, start in asked.values()]
                    item = f"{name}#{region}" if name and region else name
                    answer = Answer(number, item, _text(annotation, "completed_by"), "")
                    is_gold = number not in imported and _is_gold(annotation)
                    answer.drop = "reference_answer" if is_gold else _refusal(annotation)
                    answer.finished, answer.seconds, answer.id = (
                        _text(annotation, key) for key in ("created_at", "lead_time", "id")
                    )
                    if region or not by_region:
                        yield from records.spread(answer, labels, labels if is_gold else ())
                    else:
                        records.dropped[answer.drop or "no_label"] += 1

    return records.giving(answers())


def _tasks(grid: JsonGrid) -> Tasks:
    tasks = []
    for number, task in grid.records:
        annotations: Any = task.get(
            "annotations", task.get("completions", [] if "data" in task else None)
        )
        if not is_entries(annotations) or not all(
            is_entries(annotation.get("result") or []) for annotation in annotations
        ):
            raise InputError(
                f"{grid.place}, entry {number}: is not a Label Studio task with annotations, as "
                "others are. Use the file as it was exported."
            )
        tasks.append((task, annotations))
    return tasks


def _data(task: Entry) -> Entry:
    data = task.get("data")
    return data if isinstance(data, dict) else {}


def task_id(task: Entry, field: str | None, where: str) -> str:
    """Each import gets new ids, so an entry of a round says which task it is."""
    data = _data(task)
    if field is None:
        return common.as_text(data.get(OUR_TASK, task.get("id")))
    key = field.removeprefix("data.")
    if OUR_TASK in data and key not in data:
        return common.as_text(data[OUR_TASK])
    fields = {**task, **data}
    if key not in fields:
        raise InputError(
            f"{where}: has no field {shown(field)}. Give --task-column one of "
            f"{listed([key for key in fields if isinstance(fields[key], str | int)], 30)}."
        )
    return common.as_text(fields[key])


def _answers(annotation: Entry) -> Iterator[tuple[str, str, list[str]]]:
    """Each question, the region or item that it is about, if any, and the labels given."""
    for result in annotation.get("result") or ():
        value = result.get("value")
        for kind in ("choices", "rating", "number", "taxonomy"):
            if isinstance(value, dict) and kind in value:
                given = value[kind] if isinstance(value[kind], list) else [value[kind]]
                region = result.get("id", "?") if is_region(value) else result.get("item_index")
                name = common.as_text(result.get("from_name"))
                yield name, common.as_text(region), [*map(as_path, given)]


def _by_region(annotation: Entry, controls: set[str]) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for name, region, labels in _answers(annotation):
        if name in controls:
            found.setdefault(region, {}).setdefault(name, []).extend(labels)
    return found


def _starting(labels: Sequence[str], start: str) -> str:
    return common.packed(label for label in labels if label.startswith(start))


def _check_regions(tasks: Tasks, controls: set[str], place: str) -> None:
    """Regions that were drawn beforehand have the same id in every annotation."""
    counts: list[int] = []
    for _, annotations in tasks:
        answered = [regions for entry in annotations if (regions := _by_region(entry, controls))]
        if len(answered) > 1:
            counts += Counter(region for regions in answered for region in regions).values()
    if 2 * counts.count(1) > len(counts):
        raise InputError(
            f"{place}: {listed(sorted(controls))} is asked of each region, and the workers drew "
            "their own regions, so their answers cannot be matched. Import the regions as "
            "predictions, or choose a question about the whole task with --question NAME."
        )


def _imported(tasks: Tasks, controls: set[str]) -> set[int]:
    """The entries whose ground_truth marks mean nothing. By hand, a task gets only one."""
    marked = {n: [*filter(_is_gold, entries)] for n, (_, entries) in enumerate(tasks, 1)}
    several = {
        number
        for number, entries in marked.items()
        if len({_text(entry, "completed_by") for entry in entries}) > 1
    }
    if several and all(_is_gold(e) or _refusal(e) for _, entries in tasks for e in entries):
        return {*marked}
    disagree = any(len({str(_by_region(e, controls)) for e in marked[n]}) > 1 for n in several)
    return several if disagree else set()


def _text(annotation: Entry, key: str) -> str:
    value = annotation.get(key)
    if isinstance(value, dict):  # a user, in full
        value = value.get("id", value.get("email"))
    return common.as_text(value)


def _is_set(annotation: Entry, key: str) -> bool:
    return _text(annotation, key) in ("true", "1")


def _refusal(annotation: Entry) -> str:
    if _is_set(annotation, "was_cancelled"):
        return "cancelled"
    if _is_set(annotation, "skipped"):  # before version 1
        return "skipped"
    action = _text(annotation, "last_action")
    return action if action in ("rejected", "skipped") else ""


def _is_gold(annotation: Entry) -> bool:
    return _is_set(annotation, "ground_truth") and not _refusal(annotation)


def read_flat(table: TextTable, options: ReadOptions) -> Records:
    """CSV, TSV and JSON-MIN have a row for each annotation, with the task's data in it."""
    rows = [cells for _, cells in table.rows()]
    columns: Columns = {name: [row[at] for row in rows] for at, name in enumerate(table.header)}
    id_, annotator, annotation, _ = table.find(*SIGNATURE)
    named = options.task_column and options.task_column.removeprefix("data.")
    ids = named or _task_column(columns, table.header[id_])
    task_role = Role("task", (), "--task-column", ids)
    worker = Role("worker", (("annotator",),), "--worker-column", options.worker_column)
    task, _ = table.find(task_role, worker)
    tasks = columns[table.header[task]]
    fields = {
        name: cells
        for name, cells in columns.items()
        if name and not (_OWN.candidates([name]) or name.startswith(OUR_PREFIX))
    }
    varying = [name for name, cells in fields.items() if _variation(cells, tasks)]
    wanted = [*map(_split_question, common.named_questions(options))]
    if not wanted:
        answered = sum(bool(row[annotator] or row[annotation]) for row in rows)
        others = {name: cells for name, cells in fields.items() if name != table.header[task]}
        wanted = [(name, "") for name in _answer_columns(others, varying, tasks, answered, table)]
    places = common.columns_headed(table, [name for name, _ in wanted])
    records = Records.of(
        "label_studio",
        table,
        [*table.find(task_role, worker), places[0]],
        gold=(TRUTH_NAMES,) * (len(wanted) == 1),
        finished=(("created_at",),),
        seconds=(("lead_time",),),
    )
    controls = [table.header[at] for at in places]
    labels = {name: _labels_by_cell(columns, name, table.place) for name in controls}
    asked: dict[str, tuple[str, str]] = {}
    for name, (_, facet) in zip(controls, wanted, strict=True):
        asked |= _facets([labels[name][text] for text in columns[name]], name, facet, records)
    records.asking({name: control for name, (control, _) in asked.items()})
    data = [name for name in fields if name not in controls and name not in varying]
    for at, name in enumerate(tasks):
        if name not in records.contents:
            records.contents[name] = {field: columns[field][at] for field in data}

    def answers() -> Iterator[Answer]:
        for answer, (id_, *cells) in records.with_cells(annotation, *places):
            answer.id, text = id_, dict(zip(controls, cells, strict=True))
            if answer.id or answer.worker:
                given = (_starting(labels[c][text[c]], start) for c, start in asked.values())
                yield from records.spread(answer, given, [answer.gold] * (len(asked) == 1))
            else:
                records.mentioned.append(answer.task)

    return records.giving(answers())


def _task_column(columns: Columns, id_: str) -> str:
    """The user's own ids serve better than Label Studio's, if they name the same tasks."""
    if OUR_TASK in columns and all(columns[OUR_TASK]):
        return OUR_TASK
    names, count = [*columns], len({*columns[id_]})
    for name in (names[at] for at in Role("task", TASK_NAMES).candidates(names)):
        own = columns[name]
        if all(own) and len({*own}) == count and not _variation(own, columns[id_]):
            return name
    return id_


def _variation(cells: Sequence[str], tasks: Sequence[str]) -> int:
    """How many values there are beyond one for each task."""
    return len({*zip(tasks, cells, strict=True)}) - len({*tasks})


def _answer_columns(
    fields: Columns, varying: list[str], tasks: Sequence[str], answered: int, table: TextTable
) -> list[str]:
    """Data and answers stand side by side under any names, but only answers vary within a task."""

    def has_classes(name: str) -> bool:
        filled = [*filter(None, fields[name])]
        distinct = {*filled}
        if _NO_VOTES.candidates([name]) or any(labels_in(parsed(x)) is None for x in distinct):
            return False
        chances = len(filled) if name in varying else len({*tasks})
        repeats = len(distinct) < chances or (name in varying and len(filled) == answered < 4)
        return bool(_LABEL.candidates([name])) or (repeats and bool(filled))

    def is_sparse(name: str) -> bool:
        return 2 * sum(map(bool, fields[name])) < answered

    names = [*filter(has_classes, fields)]
    if asked := [name for name in names if name in varying and not is_sparse(name)]:
        # A few edits make the tasks' own data vary too, though far less than answers do.
        spread = {name: _variation(fields[name], tasks) for name in asked}
        enough = min(max(2, max(spread.values()) / 4), max(spread.values()))
        marked = [n for n in names if any(map(_OF_A_CONTROL.match, {*fields[n]}))]
        sure = [name for name in names if spread.get(name, 0) >= enough or name in marked]
        unsure = [name for name in names if name in varying and name not in sure]
        if unsure:
            table.file_warnings.append(
                f"{table.place}: passed over {listed(unsure)}, which is seldom filled or seldom "
                "differs within a task. If it is a question, name each one with --question NAME."
            )
        if not any(spread.get(unsure[at]) == 1 for at in _LABEL.candidates(unsure)):
            return sure
        names = asked
    if len(names) == 1 or (fields and not answered):
        return (names or [*fields])[:1]
    problem = "several columns could hold the label:" if names else "found no classes among"
    raise InputError(
        f"{table.place}: {problem} {listed(names or [*fields], 30)}. Choose one with "
        "--label-column NAME, or several with --question NAME."
    )


def _labels_by_cell(columns: Columns, question: str, place: str) -> dict[str, list[str]]:
    """The labels in each different cell."""
    answers = {}
    for text in dict.fromkeys(columns[question]):
        value = parsed(text)
        labels = labels_in(value)
        # Several ticks are one object. A list has an answer for each region.
        is_several = isinstance(value, list) and len(value) > 1
        if labels is None or (is_several and _has_regions(columns)):
            raise InputError(
                f"{place}: {question!r} holds {shown(text)}, which is about regions or is no "
                "class. Choose another column with --label-column NAME, or export as JSON."
            )
        answers[text] = [*filter(None, labels)]
    return answers


def _has_regions(columns: Columns) -> bool:
    firsts = (parsed(next(filter(None, cells), "")) for cells in columns.values())
    return any(isinstance(value, list) and any(map(is_region, value)) for value in firsts)


def _split_question(wanted: str) -> tuple[str, str]:
    """`tree > Size` names a question and one of its facets."""
    question, _, facet = wanted.partition(PATH)
    return question, facet


def _facets(
    answers: Sequence[list[str]], question: str, wanted: str, records: Records
) -> dict[str, tuple[str, str]]:
    """Each question in a control, and how its labels start: a taxonomy may hold several."""
    picks = [
        {label.partition(PATH)[0] for label in labels if PATH in label}
        for labels in answers
        if labels
    ]
    counts = Counter(root for roots in picks for root in sorted(roots))
    several = sum(len(roots) > 1 for roots in picks)
    complete = [root for root, count in counts.items() if count == len(picks)]
    names = listed([f"{question}{PATH}{root}" for root in counts], 30)
    if wanted and wanted not in counts:
        raise InputError(
            f"{records.place}: the taxonomy has the facets {names or 'none'}. "
            "Choose one with --question NAME."
        )
    if not wanted and not (several and (complete or several > len(picks) / 4)):
        return {question: (question, "")}
    roots = [wanted] if wanted else complete or [*counts]
    if not wanted and len(roots) < len(counts):
        records.warn(
            f"the taxonomy has the facets {names}. {listed(complete)} was read, as every "
            "answer has it. Choose others with --question NAME."
        )
    return {f"{question}{PATH}{root}": (question, root + PATH) for root in roots}
