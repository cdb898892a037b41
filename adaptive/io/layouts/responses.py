"""What the layouts of nested JSON share: each person's answers on a task, by question."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adaptive.data.errors import InputError
from adaptive.io.layouts import common
from adaptive.io.layouts.records import Answer, Records
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role, find_columns
from adaptive.io.tables.joined_ids import joined_id
from adaptive.io.tables.json_rows import Entry


class Response(NamedTuple):
    answer: Answer  # all but the label
    labels: dict[str, list[str] | None]  # None for an answer that is no choice, such as a span


def read_responses(
    records: Records, responses: Sequence[Response], options: ReadOptions
) -> Records:
    """The answers to the chosen questions. One that is ever no choice is not offered."""
    given = [pair for response in responses for pair in response.labels.items()]
    others = {name for name, labels in given if labels is None}
    offered = {name: "" for name, _ in given if name not in others}
    if others and not offered:
        raise InputError(
            f"{records.place}: has no answers that are classes. Spans, boxes, rankings and free "
            "text cannot be read as votes."
        )
    names = common.chosen(offered, common.named_questions(options), records.place)
    records.asking(dict.fromkeys(names, ""))
    records.row_noun = "entry"

    def answers() -> Iterator[Answer]:
        for answer, labels in responses:
            own = [common.packed(labels[name] or ()) if name in labels else "" for name in names]
            yield from records.spread(answer, own, own * (answer.drop == "reference_answer"))

    return records.giving(answers())


def task_ids(
    rows: Sequence[Entry], usual: Sequence[str], options: ReadOptions, place: str
) -> tuple[str, list[str]]:
    """The field that the user named, else the first usual one that all have, and its values."""
    if options.worker_column:
        raise InputError(f"{place}: this export names its own workers. Remove --worker-column.")
    names = [*{name: None for row in rows for name in row}]
    full = [name for name in usual if all(common.as_text(row.get(name)) for row in rows)]
    wanted = options.id_columns or [options.task_column or (*full, usual[0])[0]]
    roles = (Role("task", (), "--task-column", name) for name in wanted)
    keys = [names[find_columns(names, [role], place)[0]] for role in roles if rows]
    return ",".join(keys), [joined_id([common.as_text(row.get(k)) for k in keys]) for row in rows]
