"""Scripted people. They speak HTTP only, so they work on the fake and on a real Label Studio."""

import json
from http.cookiejar import CookieJar
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener
from uuid import uuid4


class Reply(NamedTuple):
    status: int
    body: object
    headers: object


def label_config(classes):
    if isinstance(classes, str):  # a whole labelling setup
        return classes
    choices = "".join(f'<Choice value="{label}"/>' for label in classes)
    return (
        '<View><Text name="text" value="$text"/>'
        f'<Choices name="label" toName="text">{choices}</Choices></View>'
    )


def result(label):
    if isinstance(label, list):  # a whole result
        return label
    value = {"choices": [label]}
    return [{"from_name": "label", "to_name": "text", "type": "choices", "value": value}]


def part(control, kind="choices", /, **value):
    """One control's share of a result, as in `part("stars", "rating", rating=4)`."""
    return {"from_name": control, "to_name": "text", "type": kind, "value": value}


def label_of(annotation):
    return annotation["result"][0]["value"]["choices"][0]


class Account:
    def __init__(self, url, token=None, scheme="Token"):
        self.url, self.token, self.scheme = url, token, scheme
        self._opener = build_opener(ProxyHandler({}))

    @classmethod
    def sign_up(cls, url):
        """A new account, made through the form as a person would."""
        cookies = CookieJar()
        browser = cls(url)
        browser._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(cookies))
        browser._opener.open(f"{url}/user/signup/").close()
        form = {
            "csrfmiddlewaretoken": next(c.value for c in cookies if c.name == "csrftoken"),
            "email": f"{uuid4().hex}@example.com",
            "password": uuid4().hex,
            "how_find_us": "Other",
        }
        browser._opener.open(f"{url}/user/signup/", urlencode(form).encode()).close()
        return cls(url, browser.call("GET", "/api/current-user/token")["token"])

    def send(self, method, path, body=None, timeout=120, **query):
        kind, data = body if isinstance(body, tuple) else ("application/json", None)
        headers = {"Content-Type": kind}
        if self.token:
            headers["Authorization"] = f"{self.scheme} {self.token}"
        address = self.url + path + (f"?{urlencode(query)}" if query else "")
        data = data or (None if body is None else json.dumps(body).encode())
        try:
            response = self._opener.open(
                Request(address, data, headers, method=method), None, timeout
            )
        except HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
        is_json = text and response.headers.get_content_type() == "application/json"
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def call(self, method, path, body=None, **query):
        reply = self.send(method, path, body, **query)
        assert reply.status < 300, (method, path, reply.status, reply.body)
        return reply.body

    @property
    def id(self):
        return self.call("GET", "/api/current-user/whoami")["id"]

    @property
    def email(self):
        return self.call("GET", "/api/current-user/whoami")["email"]

    def members(self):
        organization = self.call("GET", "/api/current-user/whoami")["active_organization"]
        path = f"/api/organizations/{organization}/memberships"
        return [member["user"] for member in self.call("GET", path, page_size=-1)["results"]]

    def remove(self, member):
        organization = self.call("GET", "/api/current-user/whoami")["active_organization"]
        self.call("DELETE", f"/api/organizations/{organization}/memberships/{member}/")

    def personal_token(self):
        """An account gets only one."""
        return self.call("POST", "/api/token/", {})["token"]

    def create_project(self, classes, tasks=(), **settings):
        """`tasks` are texts, or tasks in the import format. Returns the project's id."""
        project = {"title": "A job", "label_config": label_config(classes), **settings}
        project_id = self.call("POST", "/api/projects/", project)["id"]
        if tasks:
            self.add_tasks(project_id, tasks)
        return project_id

    def add_tasks(self, project, tasks):
        rows = [{"data": {"text": task}} if isinstance(task, str) else task for task in tasks]
        path = f"/api/projects/{project}/import"
        return self.call("POST", path, rows, return_task_ids="true")["task_ids"]

    def create_task(self, project, data):
        """Unlike an import, this gives an open task whatever the project's overlap."""
        return self.call("POST", "/api/tasks/", {"project": project, "data": data})["id"]

    def upload(self, project, name, text):
        """Imports a file as the browser does."""
        head = f'--cut\r\nContent-Disposition: form-data; name="{name}"; filename="{name}"\r\n\r\n'
        form = "multipart/form-data; boundary=cut", f"{head}{text}\r\n--cut--\r\n".encode()
        path = f"/api/projects/{project}/import"
        return self.call("POST", path, form, return_task_ids="true")["task_ids"]

    def configure(self, project, **settings):
        return self.call("PATCH", f"/api/projects/{project}/", settings)

    def project(self, project):
        return self.call("GET", f"/api/projects/{project}/")

    def tasks(self, project, **query):
        found, page = [], 0
        while True:
            page += 1
            query |= {"project": project, "fields": "all", "page": page, "page_size": 100}
            body = self.call("GET", "/api/tasks/", **query)
            found += body["tasks"]
            if len(found) >= body["total"]:
                return found

    def annotations(self, project):
        """By id, skips included."""
        return {each["id"]: each for task in self.tasks(project) for each in task["annotations"]}

    def patch_task(self, task, **changes):
        return self.call("PATCH", f"/api/tasks/{task}/", changes)

    def predict(self, task, label, score=None, model_version="model"):
        body = {"task": task, "result": result(label), "score": score}
        return self.call("POST", "/api/predictions/", body | {"model_version": model_version})

    def next_task(self, project):
        """What "Label All Tasks" would show, or None. The task is then locked for this account."""
        reply = self.send("GET", f"/api/projects/{project}/next/")
        assert reply.status in (200, 404), reply
        return reply.body if reply.status == 200 else None

    def annotate(self, task, label):
        body = {"result": result(label), "lead_time": 1.0}
        return self.call("POST", f"/api/tasks/{task}/annotations/", body)

    def skip(self, task):
        body = {"result": [], "was_cancelled": True}
        return self.call("POST", f"/api/tasks/{task}/annotations/", body)

    def edit(self, annotation, label):
        return self.call("PATCH", f"/api/annotations/{annotation}/", {"result": result(label)})

    def star(self, annotation, on=True):
        return self.call("PATCH", f"/api/annotations/{annotation}/", {"ground_truth": on})

    def delete(self, annotation):
        self.call("DELETE", f"/api/annotations/{annotation}/")

    def work(self, project, answer):
        """Does one task from the queue, and returns the annotation, or None if there is no task.

        `answer(data)` gives the label, or None to skip.
        """
        task = self.next_task(project)
        if task is None:
            return None
        label = answer(task["data"])
        return self.skip(task["id"]) if label is None else self.annotate(task["id"], label)
