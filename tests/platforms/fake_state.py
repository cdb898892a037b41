"""What the fake Label Studio remembers, and its rules, which `test_contract.py` checks."""

import csv
import io
import json
import operator
import re
from datetime import UTC, datetime
from itertools import count
from xml.etree import ElementTree

PROJECT_DEFAULTS = {
    "maximum_annotations": 1,
    "model_version": "",
    "organization": 1,
    "overlap_cohort_percentage": 100,
    "sampling": "Sequential sampling",
    "show_collab_predictions": True,
    "show_overlap_first": False,
    "skip_queue": "REQUEUE_FOR_OTHERS",
}
COMPARISONS = {"greater": operator.gt, "greater_or_equal": operator.ge}


class Refusal(Exception):
    def __init__(self, status, detail):
        self.status, self.detail = status, detail


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def parse_config(config):
    tags = list(ElementTree.fromstring(config).iter())
    inputs = {
        tag.get("name"): {"type": tag.tag, "value": tag.get("value", "").lstrip("$")}
        for tag in tags
    }
    return {
        tag.get("name"): {
            "type": tag.tag,
            "to_name": [tag.get("toName")],
            "inputs": [inputs[name] for name in tag.get("toName").split(",")],
            "labels": [option.get("alias") or option.get("value") for option in tag],
        }
        for tag in tags
        if tag.get("toName")
    }


def parse_table(text):
    """A column of digits becomes numbers."""
    rows = list(csv.DictReader(io.StringIO(text), delimiter=max(",;\t", key=text.count)))
    numeric = [name for name in rows[0] if all(row[name].isdigit() for row in rows)]
    return [row | {name: int(row[name]) for name in numeric} for row in rows]


class Table(dict):
    def __init__(self, name):
        self.name, self._ids = name, count(1)

    def __missing__(self, key):
        raise Refusal(404, f"No {self.name} matches the given query.")

    def add(self, fields):
        row = fields | {"id": next(self._ids), "created_at": now(), "updated_at": now()}
        self[row["id"]] = row
        return row


class State:
    """Each endpoint takes the user's id, the request's body and query, and the id in its path."""

    def __init__(self):
        self.projects, self.tasks = Table("Project"), Table("Task")
        self.annotations, self.predictions = Table("Annotation"), Table("Prediction")
        self.users, self.uploads = Table("User"), {}
        self.locks = set()

    def endpoint(self, method, path):
        """The handler, the ids in the path, and the status of a success."""
        pattern = re.sub(r"\d+", "N", path).removeprefix("/api/").rstrip("/")
        handler = {
            "GET current-user/whoami": lambda user, *_: self.users[user],
            "GET organizations/N/memberships": self.list_members,
            "DELETE organizations/N/memberships/N": self.remove_member,
            "POST projects": self.create_project,
            "GET projects/N": self.read_project,
            "PATCH projects/N": self.patch_project,
            "POST projects/N/import": self.import_tasks,
            "GET projects/N/next": self.next_task,
            "GET tasks": self.list_tasks,
            "POST tasks": self.create_task,
            "GET tasks/N": self.read_task,
            "PATCH tasks/N": self.patch_task,
            "DELETE tasks/N": self.delete_task,
            "POST tasks/N/annotations": self.annotate,
            "PATCH annotations/N": self.edit_annotation,
            "DELETE annotations/N": self.delete_annotation,
            "POST predictions": self.predict,
        }.get(f"{method} {pattern}")
        if handler is None:
            raise Refusal(404, "Not found.")
        ids = [int(number) for number in re.findall(r"\d+", path)]
        return handler, ids, {"POST": 201, "DELETE": 204}.get(method, 200)

    def sign_up(self):
        name = f"person{len(self.users) + 1}"
        names = {
            "email": f"{name}@example.com",
            "username": name,
            "first_name": "",
            "last_name": "",
        }
        return self.users.add(names | {"active_organization": 1, "last_activity": now()})["id"]

    def list_members(self, user, body, query, organization):
        return {"results": [{"user": member} for member in self.users.values()]}

    def remove_member(self, user, body, query, organization, member):
        self.users[member].update(active_organization=None, email="Deleted", username="Deleted")
        self.locks = {lock for lock in self.locks if lock[1] != member}

    def create_project(self, user, body, query):
        project = self.projects.add(PROJECT_DEFAULTS | {"label_config": "<View></View>"} | body)
        return self.read_project(user, body, query, project["id"])

    def read_project(self, user, body, query, project):
        fields = self.projects[project]
        return fields | {
            "parsed_label_config": parse_config(fields["label_config"]),
            "task_number": len(self._tasks_of(project)),
        }

    def patch_project(self, user, body, query, project):
        before = self.projects[project]["maximum_annotations"]
        tasks = self._tasks_of(project)
        models = {each["model_version"] for task in tasks for each in task["predictions"]}
        if body.get("model_version", "") not in {"", *models}:
            raise Refusal(400, "Model version doesn't exist")
        if body.get("show_collab_predictions") is False:
            self.projects[project]["model_version"] = ""
        self.projects[project].update(body)
        overlap = self.projects[project]["maximum_annotations"]
        if overlap != before:
            for task in [task for task in tasks if task["overlap"] > 1 < overlap] or tasks:
                task["overlap"] = overlap
                self._recount(task)
        return self.read_project(user, body, query, project)

    def import_tasks(self, user, body, query, project):
        overlap = self.projects[project]["maximum_annotations"]
        ids, upload = [], None
        if isinstance(body, tuple):
            upload = f"{len(self.uploads):08x}-{body[0]}".replace(" ", "_")
            self.uploads[f"/data/upload/{project}/{upload}"] = body[1].encode()
            body = parse_table(body[1])
        for row in body:
            row = row if "data" in row else {"data": row}
            task = self.create_task(user, row | {"project": project, "overlap": overlap}, query)
            for prediction in row.get("predictions", ()):
                made = self.predict(user, prediction | {"task": task["id"]}, query)
                settings = self.projects[project]
                settings["model_version"] = settings["model_version"] or made["model_version"]
            for annotation in row.get("annotations", ()):
                self._add(user, {"ground_truth": True} | annotation | {"updated_by": None}, task)
            task.update(file_upload=upload)
            self._recount(task)
            ids.append(task["id"])
        return {"task_count": len(ids)} | ({"task_ids": ids} if "return_task_ids" in query else {})

    def create_task(self, user, body, query):
        project = self.projects[body["project"]]
        for control in parse_config(project["label_config"]).values():
            if control["inputs"][0]["value"] not in body["data"]:
                raise Refusal(400, "Validation error")
        defaults = {"meta": {}, "overlap": 1, "is_labeled": False}
        given = {key: body[key] for key in ("project", "data", *defaults) if key in body}
        inner_id = len(self._tasks_of(project["id"])) + 1
        counts = {"total_annotations": 0, "cancelled_annotations": 0, "inner_id": inner_id}
        return self.tasks.add(defaults | given | counts | {"annotations": [], "predictions": []})

    def list_tasks(self, user, body, query):
        tasks = self._tasks_of(self.projects[int(query["project"])]["id"])
        for item in json.loads(query.get("query", "{}")).get("filters", {}).get("items", ()):
            if item["filter"] != "filter:tasks:updated_at":
                raise Refusal(400, "The fake filters on updated_at only.")
            compare, moment = COMPARISONS[item["operator"]], datetime.fromisoformat(item["value"])
            tasks = [t for t in tasks if compare(datetime.fromisoformat(t["updated_at"]), moment)]
        size, page = int(query.get("page_size", 100)), int(query.get("page", 1))
        shown = tasks[(page - 1) * size : page * size]
        if page > 1 and not shown:
            raise Refusal(404, "Invalid page.")
        hidden = () if query.get("fields") == "all" else ("annotations", "predictions")
        shown = [{key: task[key] for key in task if key not in hidden} for task in shown]
        return {"total": len(tasks), "tasks": shown}

    def read_task(self, user, body, query, task):
        fields = self.tasks[task]
        named = [a | {"completed_by": {"id": a["completed_by"]}} for a in fields["annotations"]]
        return fields | {"annotations": named}

    def patch_task(self, user, body, query, task):
        self.tasks[task].update(body, updated_at=now())
        return self.tasks[task]

    def delete_task(self, user, body, query, task):
        del self.tasks[self.tasks[task]["id"]]

    def next_task(self, user, body, query, project):
        tasks = [
            task
            for task in self._tasks_of(self.projects[project]["id"])
            if not task["is_labeled"]
            and all(each["completed_by"] != user for each in task["annotations"])
        ]
        if self.projects[project]["show_overlap_first"]:
            tasks = [task for task in tasks if task["overlap"] > 1] or tasks
        held = [task for task in tasks if (task["id"], user) in self.locks]
        for task in held or filter(self._has_room, tasks):
            self.locks.add((task["id"], user))
            return task
        raise Refusal(404, "There are no tasks for this user.")

    def annotate(self, user, body, query, task):
        annotation = self._add(user, {}, self.tasks[task])
        self.locks.discard((task, user))
        return self.edit_annotation(user, body, query, annotation["id"])

    def _add(self, user, body, task):
        defaults = {"completed_by": user, "was_cancelled": False, "ground_truth": False}
        place = {"task": task["id"], "project": task["project"]}
        task["annotations"].append(
            self.annotations.add(defaults | {"lead_time": None} | body | place)
        )
        return task["annotations"][-1]

    def edit_annotation(self, user, body, query, annotation):
        fields = self.annotations[annotation]
        for other in self.tasks[fields["task"]]["annotations"] if body.get("ground_truth") else ():
            other["ground_truth"] = False
        fields.update(body, updated_at=now(), updated_by=user)
        self._touch(self.tasks[fields["task"]])
        return fields

    def delete_annotation(self, user, body, query, annotation):
        task = self.tasks[self.annotations[annotation]["task"]]
        task["annotations"].remove(self.annotations.pop(annotation))
        self._touch(task)

    def predict(self, user, body, query):
        task = self.tasks[body["task"]]
        prediction = self.predictions.add({"score": None, "model_version": "undefined"} | body)
        task["predictions"].append(prediction)
        task["updated_at"] = now()
        return prediction

    def _tasks_of(self, project):
        return [task for task in self.tasks.values() if task["project"] == project]

    def _done(self, task):
        skips_count = self.projects[task["project"]]["skip_queue"] == "IGNORE_SKIPPED"
        return [each for each in task["annotations"] if skips_count or not each["was_cancelled"]]

    def _has_room(self, task):
        holders = sum(locked == task["id"] for locked, _ in self.locks)
        return (
            holders + sum(not each["ground_truth"] for each in self._done(task)) < task["overlap"]
        )

    def _recount(self, task):
        skips = sum(each["was_cancelled"] for each in task["annotations"])
        task["cancelled_annotations"] = skips
        task["total_annotations"] = len(task["annotations"]) - skips
        task["is_labeled"] = (
            len({each["completed_by"] for each in self._done(task)}) >= task["overlap"]
        )

    def _touch(self, task):
        self._recount(task)
        task["updated_at"] = now()
