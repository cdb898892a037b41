"""SageMaker Ground Truth: worker responses, consolidation requests and output manifests."""

from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.common import labels_in, parsed
from adaptive.io.layouts.records import Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import (
    SOURCES,
    Entry,
    JsonGrid,
    is_entries,
    label_metadata,
    table_of,
)
from adaptive.io.tables.spelling import named

_IDS = ("datasetObjectId", *SOURCES, "humanLoopName")
_FILE = "file"  # a worker-response file is about one task, and has no id inside


def fits(grid: JsonGrid) -> bool:
    """Whether the file has any worker's response."""
    return any(_responses(item) for _, item in _objects(grid))


def refuse_manifest(grid: JsonGrid) -> None:
    """An output manifest looks like a table of votes, and has none."""
    if any(label_metadata(record) for _, record in grid.records[:100]):
        raise InputError(
            f"{grid.place}: is a SageMaker output manifest, which has each task's final label but "
            "no votes. Those are in the job's annotations/consolidated-annotation/"
            "consolidation-request folder. A manifest can be given as the truth or as the tasks."
        )


def read(grid: JsonGrid, options: ReadOptions) -> Records:
    """Each worker's answer in each field of the form."""
    place, objects = grid.place, _objects(grid)
    responses = [
        (row, number, item, response, _answers(response, f"{place}, entry {row}"))
        for number, (row, item) in enumerate(objects, 1)
        for response in _responses(item)
    ]
    offered = {name: name for *_, answers in responses for name in answers}
    if not offered:
        raise InputError(
            f"{place}: has no SageMaker answers that are classes. Spans, boxes and masks cannot "
            "be read as votes."
        )
    names = common.chosen(dict.fromkeys(offered, ""), common.named_questions(options), place)
    headers = [f"answerContent {number}" for number in range(len(names))]
    # Each task's folder has its number, and the file in it is named after a time.
    path, rows = Path(place), []
    stem = path.parent.name if path.parent.parent.name.startswith("iteration-") else path.stem
    for row, number, item, response, answers in responses:
        labels = [common.packed(answers[name]) if name in answers else "" for name in names]
        own = {key: value for key, value in item.items() if not isinstance(value, list | dict)}
        own[_FILE] = stem if len(objects) == 1 else number
        data = item.get("dataObject")
        vote = {key: value for key, value in response.items() if key != "annotationData"}
        own |= (data if isinstance(data, dict) else {}) | vote
        rows.append((row, own | dict(zip(headers, labels, strict=True))))
    table = table_of(place, rows)
    ids = next((name for name in _IDS if name in table.header), _FILE)
    columns = common.columns_headed(table, headers)
    records = Records.of(
        "sagemaker",
        table,
        [*table.find(*common.id_roles(options, ids, "workerId")), columns[0]],
        started=(("acceptanceTime",),),
        finished=(("submissionTime",),),
        seconds=(("timeSpentInSeconds",),),
    )
    if (task := records.columns["task"]) == _FILE and stem == path.stem:
        records.warn(
            "a SageMaker worker-response file holds one task, and no id for it. The job's "
            "consolidation-request files hold many tasks, with their ids."
        )
    records.mentioned = [common.as_text(i.get(task)) for _, i in objects if not _responses(i)]
    records.columns["label"], records.row_noun = "answerContent", "entry"
    given = records.asking(dict.fromkeys(names, "")).with_cells(*columns)
    return records.giving(one for answer, cells in given for one in records.spread(answer, cells))


def _objects(grid: JsonGrid) -> list[tuple[int, Entry]]:
    """As the file has them: `answers` is no wrapping key here."""
    values = [v for _, doc in grid.documents for v in (doc if isinstance(doc, list) else [doc])]
    return [(row, value) for row, value in enumerate(values, 1) if isinstance(value, dict)]


def _responses(item: Entry) -> list[Entry]:
    """A custom job's manifest may pass them on under its label attribute."""
    for value in item.values():
        for found in value.values() if isinstance(value, dict) else (value,):
            if isinstance(found, list) and found and is_entries(found) and _is_response(found[0]):
                return found
    return []


def _is_response(entry: Entry) -> bool:
    return "workerId" in entry and ("annotationData" in entry or "answerContent" in entry)


def _answers(response: Entry, where: str) -> dict[str, list[str]]:
    """The labels in each field of the form."""
    data = response.get("annotationData")
    form: Any = data.get("content") if isinstance(data, dict) else response.get("answerContent")
    form = parsed(form.strip()) if isinstance(form, str) else form
    if not isinstance(form, dict):
        if isinstance(data, dict) and data.get("s3Uri"):
            raise InputError(
                f"{where}: SageMaker left this answer in S3, at {named(str(data['s3Uri']))}. "
                "Put that file's text in the response's annotationData as 'content', or download "
                "the job's annotations/worker-response folder and give that."
            )
        raise InputError(
            f"{where}: a SageMaker response has no answer in JSON. Use the file as it was exported."
        )
    answers = {name: labels_in(value) for name, value in form.items()}
    return {name: labels for name, labels in answers.items() if labels is not None}
