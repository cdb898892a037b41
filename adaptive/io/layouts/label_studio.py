"""Label Studio's JSON export: a list of tasks, each with its annotations."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.contents import Contents
from adaptive.io.layouts.facets import choose_facet, split_question
from adaptive.io.layouts.json_answers import as_path, is_region
from adaptive.io.layouts.records import Detail, Mention, Record, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import JsonGrid, is_entries, plain
from adaptive.io.tables.spelling import listed, shown

_DETAILS: tuple[Detail, ...] = ("drop", "gold", "finished", "seconds")
OUR_PREFIX = "adaptive_"  # of the fields that a round adds to a task's data
OUR_TASK = f"{OUR_PREFIX}task"

Entry = dict[str, Any]
Tasks = list[tuple[Entry, list[Entry]]]


def fits(grid: JsonGrid) -> bool:
    return not grid.records or any(_is_task(record) for _, record in grid.records)


def _is_task(record: Entry) -> bool:
    entries = record.get("annotations", record.get("completions"))
    if entries and is_entries(entries):
        return any("result" in entry or "completed_by" in entry for entry in entries)
    is_bare = entries == [] or record.keys() <= {"id", "data", "meta", "predictions"}
    return is_bare and isinstance(record.get("data"), dict)


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    place = grid.place
    if options.worker_column not in (None, "completed_by"):
        raise InputError(f"{place}: its workers are in 'completed_by'. Remove --worker-column.")
    tasks = _tasks(grid)
    answers = [a for _, entries in tasks for entry in entries for a in _answers(entry)]
    offered = {name: "" for name, _, _ in answers}
    if not offered and any(entry.get("result") for _, entries in tasks for entry in entries):
        raise InputError(
            f"{place}: has no answers of the types choices, rating or taxonomy. "
            "Spans, boxes and free text cannot be read as votes."
        )
    wanted, facet = split_question(options.question or options.label_column)
    question = common.choose("question", offered, wanted, place)
    warnings: list[str] = []
    given = [labels for name, _, labels in answers if name == question]
    start = choose_facet(given, question, facet, place, warnings)
    by_region = any(region for name, region, _ in answers if name == question)
    if by_region:
        _check_regions(tasks, question, place)
        warnings.append(f"{place}: {question!r} is asked of each region, so each is a task.")
    if imported := _imported(tasks, question):
        warnings.append(
            f"{place}: several annotations of one task are marked ground_truth, as an import "
            "marks them, so they were read as votes and not as gold."
        )
    contents: Contents = {}

    def items() -> Iterator[Record | str]:
        for number, (task, annotations) in enumerate(tasks, 1):
            name = task_id(task, options.task_column, f"{place}, entry {number}")
            own = {k: v for k, v in _data(task).items() if not k.startswith(OUR_PREFIX)}
            if not by_region:
                contents[name] = contents.get(name) or plain(own)
                if not annotations:
                    yield Mention(name)
            for annotation in annotations:
                for region, labels in (_by_region(annotation, question) or {"": []}).items():
                    chosen = [label for label in labels if label.startswith(start)]
                    cells = _cells(annotation, chosen, may_be_gold=number not in imported)
                    if region:
                        yield number, [name and f"{name}#{region}", *cells]
                    else:
                        yield (cells[2] or "no_label") if by_region else (number, [name, *cells])

    ids = OUR_TASK if tasks and all(OUR_TASK in _data(task) for task, _ in tasks) else "id"
    columns = {"task": options.task_column or ids, "worker": "completed_by", "label": "result"}
    columns |= {"question": question, "gold": "ground_truth"}
    columns |= {"finished": "created_at", "seconds": "lead_time"}
    records = common.without_duplicates(items())
    return Records(
        "label_studio",
        place,
        columns,
        records,
        _DETAILS,
        warnings,
        row_noun="entry",
        contents=contents,
    )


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


def answers_in(annotation: Entry) -> Iterator[tuple[str, list[str]]]:
    """Each question about the whole task, and the labels given."""
    return ((name, labels) for name, region, labels in _answers(annotation) if not region)


def _answers(annotation: Entry) -> Iterator[tuple[str, str, list[str]]]:
    """Each question, the region or item that it is about, if any, and the labels given."""
    for result in annotation.get("result") or ():
        value = result.get("value")
        for kind in ("choices", "rating", "taxonomy"):
            if isinstance(value, dict) and kind in value:
                given = value[kind] if isinstance(value[kind], list) else [value[kind]]
                region = result.get("id", "?") if is_region(value) else result.get("item_index")
                name = common.as_text(result.get("from_name"))
                yield name, common.as_text(region), [*map(as_path, given)]


def _by_region(annotation: Entry, question: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, region, labels in _answers(annotation):
        if name == question:
            found.setdefault(region, []).extend(labels)
    return found


def _check_regions(tasks: Tasks, question: str, place: str) -> None:
    """Regions that were drawn beforehand have the same id in every annotation."""
    counts: list[int] = []
    for _, annotations in tasks:
        answered = [regions for entry in annotations if (regions := _by_region(entry, question))]
        if len(answered) > 1:
            counts += Counter(region for regions in answered for region in regions).values()
    if 2 * counts.count(1) > len(counts):
        raise InputError(
            f"{place}: {question!r} is asked of each region, and the workers drew their own "
            "regions, so their answers cannot be matched. Import the regions as predictions, or "
            "choose a question about the whole task with --question NAME."
        )


def _imported(tasks: Tasks, question: str) -> set[int]:
    """The entries whose ground_truth marks mean nothing. By hand, a task gets only one."""
    marked = {n: [*filter(_is_gold, entries)] for n, (_, entries) in enumerate(tasks, 1)}
    several = {
        number
        for number, entries in marked.items()
        if len({_text(entry, "completed_by") for entry in entries}) > 1
    }
    if several and all(_is_gold(e) or _refusal(e) for _, entries in tasks for e in entries):
        return {*marked}
    disagree = any(len({str(_by_region(e, question)) for e in marked[n]}) > 1 for n in several)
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


def _cells(annotation: Entry, labels: list[str], *, may_be_gold: bool) -> list[str]:
    label, drop = common.one_label(labels)
    gold, drop = "", _refusal(annotation) or drop
    if may_be_gold and _is_gold(annotation):
        gold, drop = label, "reference_answer"
    rest = (_text(annotation, key) for key in ("created_at", "lead_time", "id"))
    return [_text(annotation, "completed_by"), label, drop, gold, *rest]
