"""Label Studio's side of a live job. A task's `overlap` opens a vote on it, or parks it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

import orjson

from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.io.layouts.common import as_text
from adaptive.io.layouts.label_studio import task_id
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry
from adaptive.io.tables.spelling import shown
from adaptive.supplies.platforms.platform import (
    CROWD,
    EXPERT,
    Account,
    Change,
    PlatformError,
    Settings,
    Task,
    UnavailableError,
)
from adaptive.supplies.platforms.server import RefusedError, Server
from adaptive.supplies.platforms.studio_project import TASKS, URL, Project, person

TOKEN = "LABEL_STUDIO_API_KEY"

_PARKED = {"overlap": 0, "is_labeled": True}
# At 0, this parks all of a project's tasks in one request, and imported ones as they arrive.
_OVERLAP = "maximum_annotations"
_MODEL = "model_version"
_SETTINGS = {
    "show_collab_predictions": False,  # people who see a model's answer repeat its mistakes
    "show_overlap_first": False,  # a filter, with which one locked task hides all the others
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


class LabelStudio:
    """The server has no roles, so a task for an expert is copied into a project of their own."""

    def __init__(
        self, server: Server, project: int, expert_project: int | None, reading: ReadOptions
    ) -> None:
        self._server, self._reading = server, reading
        self._crowd = Project(server, project, reading)
        self._projects = {CROWD: self._crowd}
        self._origin = f"task_in_project_{project}"  # the field of a copy that names its task
        self._entries: dict[tuple[str, str], list[Entry]] = {}  # by task and pool
        self._own_id: int | None = None
        if expert_project is not None:
            experts = self._projects[EXPERT] = Project(server, expert_project, reading)
            if _offered(experts) != _offered(self._crowd):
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
            "--question": ", ".join(self._crowd.form.names),
            "--ordered or --scale for": ", ".join(self._crowd.form.ordered_by_flag) or None,
            "--task-column": self._reading.task_column,
        }

    def recall(self, notes: Settings) -> None:
        for project in self._projects.values():
            project.notes = notes

    def rubric(self) -> list[QuestionSpec]:
        return self._crowd.form.rubric

    def accounts(self) -> list[Account]:
        call, organization = self._server.call, self._crowd.settings["organization"]
        self._own_id = self._own_id or call("GET", "/api/current-user/whoami")["id"]
        path = f"/api/organizations/{organization}/memberships"
        users = [member["user"] for member in call("GET", path, query={"page_size": -1})["results"]]
        return [
            _account(user, is_own=user["id"] == self._own_id)
            for user in sorted(users, key=lambda user: user["id"])
            if user["active_organization"] == organization  # those who were removed are listed too
        ]

    def check_free(self) -> None:
        crowd = self._crowd
        if self._is_held or any(task["overlap"] == 0 for task in crowd.tasks.values()):
            raise InputError(
                f"Project {crowd.number} is parked by another job. Go on with that job's --out, or "
                "first end it with --restore and its --out. If its folder is lost, set the "
                f"project's {_OVERLAP} to 2 and then to 1 through the API, which opens every task."
            )

    @property
    def _is_held(self) -> bool:
        return bool(self._crowd.settings[_OVERLAP] == 0)

    def read(self, *, afresh: bool) -> dict[str, Task]:
        for project in self._projects.values():
            project.read(afresh=afresh)
        crowd, column = self._crowd, self._reading.task_column
        self._entries, tasks = {}, {}
        for number, entry in sorted(crowd.tasks.items()):
            if not (name := crowd.name_of(entry)) or name in tasks:
                raise InputError(
                    f"Project {crowd.number}, task {number}: its {shown(column or 'id')} is "
                    f"{shown(name)}, which is empty or another task's. Give --task-column a field "
                    "that tells the tasks apart."
                )
            self._entries[name, CROWD] = [entry]
            tasks[name] = Task([*crowd.answers(entry, CROWD)], dict(crowd.predictions(entry)))
        if experts := self._projects.get(EXPERT):
            for _, entry in sorted(experts.tasks.items()):
                if (name := as_text(entry["data"].get(self._origin))) in tasks:
                    self._entries.setdefault((name, EXPERT), []).append(entry)
                    answers = [*tasks[name].answers, *experts.answers(entry, EXPERT)]
                    tasks[name] = tasks[name]._replace(answers=answers)
        return tasks

    def parking(self, tasks: Collection[str]) -> list[Change]:
        if self._is_held:
            return [change for name in tasks for change in _park(self._entries[name, CROWD][0])]
        crowd = self._crowd
        changes = _patch("park every task", crowd.path, crowd.settings, {_OVERLAP: 0})
        # A change of its own is what saves a task's own overlap.
        for task in crowd.tasks.values():
            if task["overlap"] not in (0, crowd.settings[_OVERLAP]):
                changes += _patch("park a task", _path(task), task, _PARKED, whole=True)
        return changes

    def adding(self, tasks: Sequence[Settings]) -> list[Change]:
        """Tasks that are there already are left out, so that a file can be given again."""
        column = self._reading.task_column

        def key(task: Entry, place: str) -> str | bytes:
            if column is None:
                return orjson.dumps(task["data"], option=orjson.OPT_SORT_KEYS)
            if name := task_id(task, column, place):
                return name
            raise InputError(f"{place}: its {shown(column)} is empty. Give each task an id.")

        there = {
            *self.read(afresh=True),
            *(key(task, "") for task in self._crowd.tasks.values() if column is None),
        }
        new: dict[str | bytes, Entry] = {}
        for number, given in enumerate(tasks, 1):
            task = given if isinstance(given.get("data"), dict) else {"data": given}
            name = key(task, place := f"--add, task {number}")
            if new.setdefault(name, task)["data"] != task["data"]:
                raise InputError(f"{place}: an earlier task has its id too. Give each its own.")
        purpose = "add a task, parked" if self._is_held else "add a task"
        target = f"{self._crowd.path}import"
        return [Change(purpose, target, {}, new[name]) for name in new if name not in there]

    def changes(self, wanted: Mapping[tuple[str, str], int]) -> list[Change]:
        closing, setting, opening = self.parking(()), list[Change](), list[Change]()
        for project in self._projects.values():
            # Hiding the predictions clears the choice of model, which must so be saved.
            hides = project.settings.get(_MODEL) and project.settings["show_collab_predictions"]
            settings = _SETTINGS | ({_MODEL: ""} if hides else {})
            setting += _patch("set up a project", project.path, project.settings, settings)
        for key, entries in self._entries.items():
            for place, entry in enumerate(entries):
                task = entry if self._is_held or key[1] == EXPERT else entry | _PARKED
                if count := wanted.get(key, 0) * (place == 0):
                    after = {"overlap": _taken(task) + count, "is_labeled": False}
                    narrows = not task["is_labeled"] and after["overlap"] < task["overlap"]
                    purpose = "withdraw a vote" if narrows else "open a task"
                    change = _patch(purpose, _path(task), task, after, whole=True)
                    (closing if narrows else opening).extend(change)
                else:
                    closing += _park(task)
        for (name, pool), count in wanted.items():
            if (name, pool) not in self._entries:
                data = {**self._entries[name, CROWD][0]["data"], self._origin: name}
                copy = {"project": self._projects[pool].number, "data": data, "overlap": count}
                opening.append(Change("copy a task for the experts", TASKS, {}, copy))
        return closing + setting + opening

    def undoing(self, saved: Mapping[str, Settings]) -> list[Change]:
        crowd, changes = self._crowd, []
        for project in self._projects.values():
            before = dict(saved.get(project.path, {}))
            model = {_MODEL: before.pop(_MODEL)} if _MODEL in before else {}
            before.pop(_OVERLAP, None)
            changes += _patch("restore a project", project.path, project.settings, before)
            changes += _patch("restore the choice of model", project.path, project.settings, model)
        now = crowd.settings[_OVERLAP]
        usual = int(saved.get(crowd.path, {}).get(_OVERLAP) or now)
        in_bulk = usual != now
        # Only a change to 1 reaches every task. A higher number then does too.
        for step in dict.fromkeys((1, usual) if in_bulk else ()):
            changes += _patch("restore every task", crowd.path, {_OVERLAP: now}, {_OVERLAP: step})
            now = step
        is_even = usual == 1 or crowd.settings["overlap_cohort_percentage"] == 100
        skips_count = saved.get(crowd.path, {}).get("skip_queue") == "IGNORE_SKIPPED"
        for task in crowd.tasks.values():
            before = saved.get(_path(task), {})
            overlap: int = before.get("overlap") or usual  # one that came parked has none
            # By the server's own rule, since the task may have had votes meanwhile.
            done = (
                len({*map(person, task["annotations"] if skips_count else _submitted(task))})
                >= overlap
            )
            after = {"overlap": overlap, "is_labeled": done}
            if in_bulk and not (is_even and overlap == usual):
                was = {key: task[key] for key in after}
                changes.append(Change("restore a task", _path(task), was, after))
            elif not in_bulk and (before or task["overlap"] == 0):
                changes += _patch("restore a task", _path(task), task, after, whole=True)
        for (_, pool), copies in self._entries.items():
            for task in (task for task in copies if pool == EXPERT and not task["is_labeled"]):
                changes += _patch("park an experts' copy", _path(task), task, _PARKED, whole=True)
        return changes

    def apply(self, changes: Sequence[Change]) -> None:
        if changes and changes[0].target.endswith("/import"):
            self._import(changes[0].target, [change.after for change in changes])
            return
        for change in changes:
            try:
                self._server.call("PATCH" if change.before else "POST", change.target, change.after)
            except RefusedError as refusal:
                if refusal.status == 400 and change.after.keys() == {_MODEL}:
                    continue  # that model's predictions have been deleted since
                if refusal.status != 404:
                    raise
                raise UnavailableError(f"{refusal} It may just have been deleted.") from None
            self._follow(change)

    def _import(self, target: str, tasks: list[Entry]) -> None:
        try:
            self._server.call("POST", target, tasks)
        except RefusedError as refusal:
            if refusal.status != 400:
                raise
            raise InputError(
                f"--add: project {self._crowd.number} refused the tasks. Each needs every field "
                "that the labelling setup names with $, and each annotator an account."
            ) from None

    def _follow(self, change: Change) -> None:
        """Keep the copy true until the next reading, which may pass over changes made in bulk."""
        for project in self._projects.values():
            if change.target == project.path:
                project.settings |= change.after
                for task in project.tasks.values() if change.after.get(_OVERLAP) == 0 else ():
                    task.update(_PARKED)
            elif change.before and change.target.startswith(TASKS):
                number = int(change.target.removeprefix(TASKS).rstrip("/"))
                project.tasks.get(number, {}).update(change.after)


def _offered(project: Project) -> set[tuple[str, frozenset[str], bool]]:
    return {(s.name, frozenset(s.classes), s.values is None) for s in project.form.rubric}


def _account(user: Entry, *, is_own: bool) -> Account:
    full_name = f"{user.get('first_name', '')} {user.get('last_name', '')}"
    names = map(as_text, (user.get("email"), user.get("username"), full_name, user["id"]))
    seen = None if is_own else user.get("last_activity")
    last_active = datetime.fromisoformat(seen).timestamp() if seen else None
    return Account(str(user["id"]), [*dict.fromkeys(filter(None, names))], last_active)


def _park(task: Entry) -> list[Change]:
    is_closed = task["is_labeled"] and task["overlap"] <= _taken(task)
    return [] if is_closed else _patch("park a task", _path(task), task, _PARKED, whole=True)


def _taken(task: Entry) -> int:
    """How much of its overlap the queue holds to be used."""
    return sum(not entry.get("ground_truth") for entry in _submitted(task))


def _patch(
    purpose: str, target: str, now: Entry, wanted: Settings, *, whole: bool = False
) -> list[Change]:
    """None if all is as wanted. With `whole`, fields that are right already are sent too."""
    differing = {key: value for key, value in wanted.items() if now.get(key, value) != value}
    after = wanted if whole else differing
    return [Change(purpose, target, {key: now[key] for key in after}, after)] if differing else []


def _path(task: Entry) -> str:
    return f"{TASKS}{task['id']}/"


def _submitted(task: Entry) -> list[Entry]:
    return [entry for entry in task["annotations"] if not entry.get("was_cancelled")]
