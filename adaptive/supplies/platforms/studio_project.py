"""A copy of one Label Studio project, and who gave and marked its annotations."""

import csv
import io
import math
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

import orjson

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import as_text
from adaptive.io.layouts.label_studio import task_id
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry
from adaptive.io.tables.numbers import number
from adaptive.io.tables.spelling import composed
from adaptive.supplies.platforms.platform import (
    CROWD,
    Answer,
    PlatformError,
    Prediction,
    Settings,
    UnavailableError,
)
from adaptive.supplies.platforms.server import RefusedError, Server
from adaptive.supplies.platforms.studio_form import Form

URL, TASKS = "LABEL_STUDIO_URL", "/api/tasks/"

_PAGE = 200
_READINGS = 3
_SLACK = 5.0  # seconds between a task's time stamp and the end of its transaction


class Project:
    """Its settings and tasks, which `read` brings up to date."""

    def __init__(self, server: Server, number: int, reading: ReadOptions) -> None:
        self.number, self.path = number, f"/api/projects/{number}/"
        self.tasks: dict[int, Entry] = {}
        self.notes: Settings = {}  # what the server forgets, which a job keeps in its folder
        self._server, self._reading = server, reading
        self._since: datetime | None = None
        self._read_settings()

    def _read_settings(self) -> None:
        try:
            self.settings: Entry = self._server.call("GET", self.path)
        except RefusedError as refusal:
            if refusal.status not in (403, 404):
                raise
            raise InputError(
                f"{self._server.url} has no project {self.number} that this token may open. Its "
                f"number follows /projects/ in the browser, and {URL} ends before that."
            ) from None
        if not (isinstance(self.settings, dict) and "label_config" in self.settings):
            raise PlatformError(f"{self._server.url} is no Label Studio server. Check {URL}.")
        self.form = Form(self.settings["label_config"], self._reading, f"Project {self.number}")

    def read(self, *, afresh: bool) -> None:
        began = time.monotonic()
        # A deletion moves a task onto a page that was read already, and it must not seem deleted.
        for _ in range(_READINGS):
            found, steady = self._pages(None if afresh else self._since)
            if steady:
                break
        else:
            raise UnavailableError(f"Project {self.number}: its tasks are being deleted.")
        self._read_settings()  # after the tasks, so that a class is known as soon as its votes
        self.tasks = found if afresh else self.tasks | found
        if found:
            newest = max(datetime.fromisoformat(task["updated_at"]) for task in found.values())
            # An early page may have changed while a later one was read.
            self._since = newest - timedelta(seconds=time.monotonic() - began + _SLACK)

    def _pages(self, since: datetime | None) -> tuple[dict[int, Entry], bool]:
        """The tasks that changed, and whether none dropped out of the list as it was read."""
        query: Entry = {"ordering": ["tasks:id"]}
        if since:
            stamp = since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            newer = {"filter": "filter:tasks:updated_at", "operator": "greater", "type": "Datetime"}
            query["filters"] = {"conjunction": "and", "items": [{**newer, "value": stamp}]}
        asked = {"project": self.number, "fields": "all", "resolve_uri": "false"}
        asked |= {"page_size": _PAGE, "query": orjson.dumps(query).decode()}
        found, totals = dict[int, Entry](), list[int]()
        while not totals or len(found) < totals[-1]:
            try:
                page = self._server.call("GET", TASKS, query={**asked, "page": len(totals) + 1})
            except RefusedError as refusal:
                if refusal.status != 404:  # a page past the end
                    raise
                return found, False
            if page["total"] and not page["tasks"]:
                return found, False
            totals.append(page["total"])
            found |= {task["id"]: task for task in page["tasks"]}
        return found, totals == sorted(totals)

    def name_of(self, task: Entry) -> str:
        """Its id as the user wrote it, though the import of a CSV file turns 0001 into 1."""
        column = self._reading.task_column
        name = composed(task_id(task, column, f"Project {self.number}, task {task['id']}").strip())
        field, upload = (column or "").removeprefix("data."), str(task.get("file_upload"))
        is_parsed = upload.lower().endswith((".csv", ".tsv")) and self.notes.get("ids") != "server"
        if not (is_parsed and isinstance(task["data"].get(field), int | float)):
            return name
        if upload not in (spellings := self.notes.setdefault("ids", {})):
            spellings[upload] = self._spellings(upload, field)
        return str(spellings[upload].get(name, name))

    def _spellings(self, upload: str, field: str) -> dict[str, str]:
        """The ids that the import changed, from the server's copy of the file."""
        try:
            content = self._server.download(f"/data/upload/{self.number}/{quote(upload)}")
        except RefusedError as refusal:
            if refusal.status not in (403, 404):
                raise
            return {}
        text = content.decode("utf-8-sig", "replace")
        csv.field_size_limit(max(csv.field_size_limit(), len(text)))
        for mark in ",;\t":
            rows = csv.DictReader(io.StringIO(text, newline=""), delimiter=mark)
            if field in (rows.fieldnames or ()):
                cells = ((row[field] or "").strip() for row in rows)
                read = {as_text(int(c) if c.isdecimal() else number(c)): c for c in cells if c}
                return {name: cell for name, cell in read.items() if name != cell}
        return {}

    def answers(self, task: Entry, pool: str) -> Iterator[Answer]:
        entries, imports = sorted(task["annotations"], key=lambda e: e["id"]), Counter[str]()
        marks = sum(bool(entry.get("ground_truth")) for entry in entries)
        for entry in entries:
            imported, marked = self._origin(entry, marks)
            took, who = entry.get("lead_time"), person(entry)
            # Annotations that named nobody were all put down to whoever imported them.
            imports[who] += imported
            who += f"#{imports[who]}" if imported and imports[who] > 1 else ""
            skipped = bool(entry.get("was_cancelled"))
            yield Answer(
                str(entry["id"]),
                who if pool == CROWD else f"{pool}-{who}",
                pool,
                {} if skipped else self.form.said(entry, by_person=True),
                took if isinstance(took, int | float) and 0 <= took < math.inf else None,
                skipped,
                imported,
                marked and not skipped,
                datetime.fromisoformat(entry["created_at"]).timestamp(),
            )

    def _origin(self, entry: Entry, marks: int) -> tuple[bool, bool]:
        """Whether an annotation was imported, and whether a person marked it as ground truth.

        An import marks all that it brings, and leaves `updated_by` empty. A person's mark fills
        that in, and clears the task's other marks. An edit fills it in too, so for an import's lone
        mark we note a checksum of the answer, until a person is seen to set or clear the mark.
        """
        key, has_mark = str(entry["id"]), bool(entry.get("ground_truth"))
        if entry.get("updated_by", "") is None or (has_mark and marks > 1):
            lone = _checksum(entry) if has_mark and marks == 1 else None
            noted = self.notes.setdefault("imported", {})
            noted[key] = noted.get(key) or lone
            return True, False
        if key not in (noted := self.notes.get("imported", {})):
            return False, has_mark
        if not has_mark or noted[key] == _checksum(entry):
            noted[key] = None
        return True, has_mark and noted[key] is None

    def predictions(self, task: Entry) -> Iterator[tuple[str, Prediction]]:
        for entry in sorted(task.get("predictions") or (), key=lambda entry: entry["id"]):
            if said := self.form.said(entry, by_person=False):
                name = entry.get("model_version") or "predictions"
                yield name, Prediction(said, entry.get("score"))


def person(annotation: Entry) -> str:
    who: Any = annotation.get("completed_by")
    return as_text(who.get("id") if isinstance(who, dict) else who) or "unknown"


def _checksum(annotation: Entry) -> str:
    answer = orjson.dumps(annotation.get("result"), option=orjson.OPT_SORT_KEYS)
    return f"{zlib.crc32(answer):08x}"
