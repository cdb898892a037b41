"""Prodigy's `db-out`: a line for each example that someone accepted, rejected or ignored."""

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.common import labels_in
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry, JsonGrid, cell, is_entries, table_of

_MARKS = {"_input_hash", "_task_hash", "_view_id", "_annotator_id", "_session_id"}
_REVIEWED = "_reviewed"
_DECISIONS = ("accept", "reject", "ignore")
# In these, `accept` only hands in what was drawn or typed.
_MANUAL = ("ner_manual", "spans_manual", "pos_manual", "image_manual", "audio_manual")
_NO_CLASSES = (*_MANUAL, "relations", "text_input")


def fits(grid: JsonGrid) -> bool:
    """Whether any example has a decision beside Prodigy's own fields."""
    return any(
        example.get("answer") in _DECISIONS and not _MARKS.isdisjoint(example)
        for _, example in grid.records
    )


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    """The option that each annotator chose or, without options, their accept or reject."""
    numbered = [(row, one) for row, example in grid.records for one in _each_one(example)]
    examples = [example for _, example in numbered]
    has_options = any("options" in example or "accept" in example for example in examples)
    fields = common.named_questions(options) or ("accept" if has_options else "answer",)
    if "answer" in fields and any(_is_manual(example) for example in examples):
        raise InputError(
            f"{grid.place}: is Prodigy's export of spans, boxes or free text, which are no votes. "
            "If a field holds a class, name it with --label-column NAME."
        )
    has_ids = any(example.get("_annotator_id") for example in examples)
    task, worker = common.id_roles(
        options, _task_field(examples), "_annotator_id" if has_ids else "_session_id"
    )
    table = table_of(grid.place, [(row, _row(example, fields)) for row, example in numbered])
    labels = common.columns_headed(table, fields)
    columns = [*table.find(task, worker), labels[0]]
    records = Records.of(
        "prodigy", table, columns, drop=(("_dropped",),), finished=(("_timestamp",),)
    )
    records.columns["drop"] = "answer"
    records.asking({table.header[at]: table.header[at] for at in labels})
    if any(_REVIEWED in example for example in examples):
        records.columns["gold"] = "the review"
    return records.giving(
        one
        for answer, cells in records.with_cells(*labels)
        for one in records.spread(answer, cells, cells * (answer.drop == "reference_answer"))
    )


def _each_one(example: Entry) -> list[Entry]:
    """A review holds each version that the annotators gave, and then the reviewer's own."""
    if example.get("_view_id") != "review":
        return [example]
    shared: Entry = {key: example[key] for key in ("_input_hash", "_task_hash") if key in example}
    shared["_view_id"] = example.get("view_id")
    versions = example.get("versions", [])
    votes = [
        version | shared | {"_annotator_id": session, "_timestamp": None}
        for version in (versions if is_entries(versions) else ())
        if isinstance(version.get("sessions"), list)
        for session in version["sessions"]
    ]
    return [*votes, example | shared | {_REVIEWED: True}]


def _is_manual(example: Entry) -> bool:
    view = example.get("_view_id")
    return view in _NO_CLASSES or (view == "blocks" and "label" not in example)


def _task_field(examples: list[Entry]) -> str:
    """Shuffled options change the task's hash. One input may also be asked several questions."""
    hashes: dict[str, set[str]] = {}
    for example in examples:
        options = example.get("options")
        offered = sorted(map(cell, options)) if is_entries(options) and options else []
        asked = [example.get("_input_hash"), example.get("label"), example.get("spans"), offered]
        hashes.setdefault(cell(asked), set()).add(cell(example.get("_task_hash")))
    inputs = {cell(example.get("_input_hash")) for example in examples}
    is_split = any(len(group) > 1 or "" in group for group in hashes.values())
    is_choice = all("options" in example or "_task_hash" not in example for example in examples)
    is_by_input = is_split and is_choice and len(inputs) == len(hashes) and "" not in inputs
    return "_input_hash" if is_by_input else "_task_hash"


def _row(example: Entry, fields: tuple[str, ...]) -> Entry:
    row = {key: value for key, value in example.items() if not isinstance(value, list)}
    row["_annotator_id"] = example.get("_annotator_id") or example.get("_session_id")
    drop = "reference_answer" * (_REVIEWED in example)
    for field in fields:
        if field in example and (labels := labels_in(example[field])) is not None:
            row[field] = common.packed(labels)
    if example.get("answer") == "ignore" or (
        "answer" not in fields and row.get("answer") == "reject"
    ):
        drop = "skipped"
    return row | {"_dropped": drop}
