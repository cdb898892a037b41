"""Label Studio's side of a live job. A task's `overlap` opens a vote on it, or parks it."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any
from xml.etree import ElementTree

import orjson

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import as_text, choose
from adaptive.io.layouts.label_studio import answers_in, task_id
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry
from adaptive.io.tables.spelling import composed, shown
from adaptive.supplies.platforms.platform import (
    CROWD,
    EXPERT,
    Answer,
    Change,
    PlatformError,
    Prediction,
    Settings,
    Task,
    UnavailableError,
)
from adaptive.supplies.platforms.server import RefusedError, Server

URL, TOKEN = "LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY"

_PAGE = 200
_READINGS = 3
_SLACK = 5.0  # seconds between a task's time stamp and the end of its transaction
_TASKS = "/api/tasks/"
_PARKED = {"overlap": 0, "is_labeled": True}
_SETTINGS = {
    "show_collab_predictions": False,  # people who see a model's answer repeat its mistakes
    "show_overlap_first": True,
    "skip_queue": "REQUEUE_FOR_OTHERS",  # or else a skip would use up the open vote
}


@contextmanager
def connect(
    environment: Mapping[str, str],
    project: int,
    expert_project: int | None,
    reading: ReadOptions,
    timeout: float,
) -> Iterator["LabelStudio"]:
    token = environment.get(TOKEN, "").strip()

    def sign_in() -> str:
        if token.count(".") != 2:  # a legacy token, where a personal one is a JWT
            return f"Token {token}"
        try:
            return f"Bearer {server.exchange('/api/token/refresh/', {'refresh': token})['access']}"
        except RefusedError as refusal:
            raise RefusedError(str(refusal), 401) from None

    server = Server(environment.get(URL, ""), URL, sign_in, timeout)
    try:
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError(f"Set {TOKEN} to your token, from Account & Settings in Label Studio.")
        if project == expert_project:
            raise InputError("--expert-project must be another project than --project.")
        yield LabelStudio(server, project, expert_project, reading)
    except RefusedError as refusal:
        if refusal.status != 401:
            raise
        raise PlatformError(
            f"{refusal} The token is wrong, has expired or was revoked. Put a new one in {TOKEN}, "
            "and run the same command again."
        ) from None
    finally:
        server.close()


class _Project:
    """A copy of one project's settings and tasks, which `read` brings up to date."""

    def __init__(self, server: Server, number: int, question: str | None) -> None:
        self.number, self.path = number, f"/api/projects/{number}/"
        self.tasks: dict[int, Entry] = {}
        self._server, self._asked = server, question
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
        self.question, self.classes = _question(
            self.settings["label_config"], self._asked, f"Project {self.number}"
        )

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
                page = self._server.call("GET", _TASKS, query={**asked, "page": len(totals) + 1})
            except RefusedError as refusal:
                if refusal.status != 404:  # a page past the end
                    raise
                return found, False
            if page["total"] and not page["tasks"]:
                return found, False
            totals.append(page["total"])
            found |= {task["id"]: task for task in page["tasks"]}
        return found, totals == sorted(totals)

    def label(self, entry: Entry) -> str | None:
        """Of an annotation or a prediction."""
        chosen = {
            composed(label.strip())
            for name, labels in answers_in(entry)
            if name == self.question
            for label in labels
        }
        return chosen.pop() if len(chosen) == 1 else None

    def answers(self, task: Entry, pool: str) -> Iterator[Answer]:
        for entry in sorted(task["annotations"], key=lambda entry: entry["id"]):
            if pool == CROWD and entry.get("ground_truth"):
                continue
            took, who = entry.get("lead_time"), _person(entry)
            yield Answer(
                str(entry["id"]),
                who if pool == CROWD else f"{pool}-{who}",
                pool,
                self.label(entry),
                took if isinstance(took, int | float) and 0 <= took < math.inf else None,
                bool(entry.get("was_cancelled")),
            )

    def predictions(self, task: Entry) -> Iterator[tuple[str, Prediction]]:
        for entry in sorted(task.get("predictions") or (), key=lambda entry: entry["id"]):
            if label := self.label(entry):
                name = entry.get("model_version") or "predictions"
                yield name, Prediction(label, entry.get("score"))

    def known(self, task: Entry) -> str | None:
        starred = {self.label(e) for e in _submitted(task) if e.get("ground_truth")}
        return starred.pop() if len(starred) == 1 else None


class LabelStudio:
    """The server has no roles, so a task for an expert is copied into a project of their own."""

    def __init__(
        self, server: Server, project: int, expert_project: int | None, reading: ReadOptions
    ) -> None:
        self._server, self._reading = server, reading
        if len(reading.questions) > 1 or reading.ordered or reading.scale or reading.tags:
            raise InputError(
                "A live job takes one unordered question. Give --question once, and no --ordered, "
                "--scale or --tags. For a rubric, use next and aggregate on the project's export."
            )
        question = next(iter(reading.questions), None)
        self._crowd = _Project(server, project, question)
        self._projects = {CROWD: self._crowd}
        self._origin = f"task_in_project_{project}"  # the field of a copy that names its task
        self._entries: dict[tuple[str, str], list[Entry]] = {}  # by task and pool
        if expert_project is not None:
            experts = self._projects[EXPERT] = _Project(server, expert_project, question)
            if set(experts.classes) != set(self._crowd.classes):
                raise InputError(
                    f"Projects {project} and {expert_project} offer different labels. Give the "
                    "experts' project the same labelling setup."
                )

    def identity(self) -> Settings:
        # Numbers repeat from server to server, and a server's address may change.
        names = {
            pool: f"{project.number}, made {project.settings.get('created_at')}"
            for pool, project in self._projects.items()
        }
        return {
            "--project": names[CROWD],
            "--expert-project": names.get(EXPERT),
            "--question": self._crowd.question,
            "--task-column": self._reading.task_column,
        }

    def classes(self) -> list[str]:
        return [name for name in self._crowd.classes if name not in self._reading.markers]

    def read(self, *, afresh: bool) -> dict[str, Task]:
        for project in self._projects.values():
            project.read(afresh=afresh)
        crowd, column = self._crowd, self._reading.task_column
        self._entries, tasks = {}, {}
        for number, entry in sorted(crowd.tasks.items()):
            place = f"Project {crowd.number}, task {number}"
            name = composed(task_id(entry, column, place).strip())
            if not name or name in tasks:
                raise InputError(
                    f"{place}: its {shown(column or 'id')} is {shown(name)}, which is empty or "
                    "another task's. Give --task-column a field that tells the tasks apart."
                )
            self._entries[name, CROWD] = [entry]
            answers = [*crowd.answers(entry, CROWD)]
            tasks[name] = Task(answers, dict(crowd.predictions(entry)), crowd.known(entry))
        if experts := self._projects.get(EXPERT):
            for _, entry in sorted(experts.tasks.items()):
                if (name := as_text(entry["data"].get(self._origin))) in tasks:
                    self._entries.setdefault((name, EXPERT), []).append(entry)
                    answers = [*tasks[name].answers, *experts.answers(entry, EXPERT)]
                    tasks[name] = tasks[name]._replace(answers=answers)
        return tasks

    def changes(self, wanted: Mapping[tuple[str, str], int]) -> list[Change]:
        setting, parking, opening = [], [], []
        for project in self._projects.values():
            setting += _patch("set up a project", project.path, project.settings, _SETTINGS)
        for key, entries in self._entries.items():
            for place, task in enumerate(entries):
                taken = sum(not entry.get("ground_truth") for entry in _submitted(task))
                if count := wanted.get(key, 0) * (place == 0):
                    after = {"overlap": taken + count, "is_labeled": False}
                    opening += _patch("open a task", _path(task), task, after, whole=True)
                elif not task["is_labeled"] or task["overlap"] > taken:
                    parking += _patch("park a task", _path(task), task, _PARKED, whole=True)
        for (name, pool), count in wanted.items():
            if (name, pool) not in self._entries:
                data = {**self._entries[name, CROWD][0]["data"], self._origin: name}
                copy = {"project": self._projects[pool].number, "data": data, "overlap": count}
                opening.append(Change("copy a task for the experts", _TASKS, {}, copy))
        return setting + parking + opening

    def undoing(self, saved: Mapping[str, Settings]) -> list[Change]:
        changes = []
        for project in self._projects.values():
            before = saved.get(project.path, {})
            changes += _patch("restore a project", project.path, project.settings, before)
        for task in self._crowd.tasks.values():
            if before := saved.get(_path(task), {}):
                # By the server's own rule, since the task may have had votes meanwhile.
                done = len({*map(_person, _submitted(task))}) >= before["overlap"]
                after = {"overlap": before["overlap"], "is_labeled": done}
                changes += _patch("restore a task", _path(task), task, after, whole=True)
        for (_, pool), copies in self._entries.items():
            for task in (task for task in copies if pool == EXPERT and not task["is_labeled"]):
                changes += _patch("park an experts' copy", _path(task), task, _PARKED, whole=True)
        return changes

    def apply(self, change: Change) -> None:
        try:
            self._server.call("PATCH" if change.before else "POST", change.target, change.after)
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
            raise UnavailableError(f"{refusal} It may just have been deleted.") from None


def _patch(
    purpose: str, target: str, now: Entry, wanted: Settings, *, whole: bool = False
) -> list[Change]:
    """None if all is as wanted. With `whole`, fields that are right already are sent too."""
    differing = {key: value for key, value in wanted.items() if now.get(key, value) != value}
    after = wanted if whole else differing
    return [Change(purpose, target, {key: now[key] for key in after}, after)] if differing else []


def _path(task: Entry) -> str:
    return f"{_TASKS}{task['id']}/"


def _submitted(task: Entry) -> list[Entry]:
    return [entry for entry in task["annotations"] if not entry.get("was_cancelled")]


def _person(annotation: Entry) -> str:
    who: Any = annotation.get("completed_by")
    return as_text(who.get("id") if isinstance(who, dict) else who) or "unknown"


def _question(config: str, asked: str | None, place: str) -> tuple[str, list[str]]:
    """The name of the project's Choices, and its labels as annotations spell them."""
    try:
        tags = {tag.get("name", ""): tag for tag in ElementTree.fromstring(config).iter("Choices")}
    except ElementTree.ParseError:
        tags = {}
    if not tags:
        raise InputError(f"{place} asks no question with <Choices>. Change its labelling setup.")
    name = choose("question", dict.fromkeys(tags, ""), asked, place)
    if tags[name].get("choice") == "multiple":
        raise InputError(f'{place}: {shown(name)} takes several answers. Set choice="single".')
    labels = (tag.get("alias") or tag.get("value", "") for tag in tags[name].iter("Choice"))
    if len(classes := [*dict.fromkeys(composed(label.strip()) for label in labels)]) < 2:
        raise InputError(f"{place}: {shown(name)} must list at least two <Choice> tags.")
    return name, classes
