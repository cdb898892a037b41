"""Labelbox's export: a line for each data row, with its labels under each project."""

from collections.abc import Iterator
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import as_path, as_text
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.layouts.responses import Response, read_responses, task_ids
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry, JsonGrid, is_entries


def fits(grid: JsonGrid) -> bool:
    """Whether any record is a data row."""
    return any(isinstance(record.get("data_row"), dict) for _, record in grid.records)


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    """The classifications of the whole data row. A benchmark's own label is gold."""
    rows = [_at(record, "data_row") for _, record in grid.records]
    # An external id need not be unique.
    unique = [
        key
        for key in ("global_key", "external_id")
        if len({as_text(row.get(key)) for row in rows}) == len({as_text(r.get("id")) for r in rows})
    ]
    key, tasks = task_ids(rows, (*unique, "id"), options, grid.place)
    columns = {"task": key, "worker": "created_by", "gold": "benchmark", "finished": "created_at"}
    records = Records("labelbox", grid.place, columns | {"seconds": "seconds_to_create"})
    records.mentioned, responses = tasks, []
    for (number, record), task in zip(grid.records, tasks, strict=True):
        for project in _at(record, "projects").values():
            for label in _entries(_at(project).get("labels")):
                details, work = _at(label, "label_details"), _at(label, "performance_details")
                if not details.get("created_by"):
                    raise InputError(
                        f"{grid.place}, entry {number}: does not say who made its label. Export "
                        "again from Labelbox with the label details."
                    )
                answer = Answer(number, task, as_text(details["created_by"]), "", drop=_drop(label))
                answer.id, answer.finished = (
                    as_text(label.get("id")),
                    as_text(details.get("created_at")),
                )
                answer.seconds = as_text(work.get("seconds_to_create"))
                marks = _at(label, "annotations")
                labels = dict(_answers(marks.get("classifications"), []))
                drawn = {"": None} if marks.get("objects") or marks.get("frames") else {}
                responses.append(Response(answer, labels | drawn))
    return read_responses(records, responses, options)


def _drop(label: Entry) -> str:
    work, reviews = _at(label, "performance_details"), _at(label, "label_details").get("reviews")
    latest = sorted(_entries(reviews), key=lambda review: as_text(review.get("reviewed_at")))[-1:]
    if work.get("skipped"):
        return "skipped"
    if any(as_text(review.get("review_action")).lower().startswith("reject") for review in latest):
        return "rejected"
    is_benchmark = label.get("id") and work.get("benchmark_reference_label") == label["id"]
    return "reference_answer" if is_benchmark else ""


def _answers(classifications: Any, above: list[str]) -> Iterator[tuple[str, list[str] | None]]:
    """A question that an option opens is named after both, as in `state > ripe > how`."""
    for one in _entries(classifications):
        path = [*above, as_text(one.get("name"))]
        ticked = [one["radio_answer"]] if one.get("radio_answer") else one.get("checklist_answers")
        names = [as_text(option.get("name", option.get("value"))) for option in _entries(ticked)]
        yield as_path(path), None if "text_answer" in one else names
        for name, option in zip(names, _entries(ticked), strict=True):
            yield from _answers(option.get("classifications"), [*path, name])


def _at(value: Any, key: str | None = None) -> Entry:
    inner = value.get(key) if key else value
    return inner if isinstance(inner, dict) else {}


def _entries(value: Any) -> list[Entry]:
    return value if is_entries(value) else []
