"""A project on the fake server, for the tests of the label-studio command."""

import csv
import json
import random

import pytest

from adaptive.supplies.platforms import running
from tests.platforms.accounts import label_of
from tests.support import cli, cli_json, named

CLASSES = ["no", "yes"]


def truth(data):
    return CLASSES[int(data["text"].split()[-1]) % 2]


class Site:
    """A project, its annotators, and the command that is run on it."""

    def __init__(self, studio, out, tasks=30, people=5, config=CLASSES, **settings):
        self.studio, self.owner, self.out = studio, studio.owner, out
        rows = [{"data": {"text": f"text {n}", "ticket": f"T-{n}"}} for n in range(tasks)]
        self.project = self.owner.create_project(config, rows, **settings)
        self.ids = [task["id"] for task in self.tasks()]
        self.people = [studio.account() for _ in range(people)]
        self.flags = ["--votes-per-task", 2, "--annotators", people]
        self._random = random.Random(0)

    def words(self, *more):
        return ["label-studio", "--project", self.project, "--out", self.out, *self.flags, *more]

    def once(self, *more):
        return cli_json(*self.words("--once", *more))

    def error(self, *more):
        failed = cli(*self.words("--once", *more))
        assert failed.exit_code == 2, failed.stdout
        return failed.stderr

    def noisy(self, data):
        right = truth(data)
        return right if self._random.random() < 0.8 else CLASSES[right == "no"]

    def work(self):
        while [person for person in self.people if person.work(self.project, self.noisy)]:
            pass

    def to_the_end(self, *more):
        for _ in range(60):
            if (summary := self.once(*more))["status"] == "done":
                return summary
            self.work()
        pytest.fail("The job does not end.")

    def tasks(self):
        return self.owner.tasks(self.project)

    def open(self):
        return [task["id"] for task in self.tasks() if not task["is_labeled"]]

    def parked(self):
        return [task["id"] for task in self.tasks() if task["is_labeled"]]

    def events(self, name):
        lines = (self.out / "events.jsonl").read_text().splitlines()
        return named(map(json.loads, lines), name)

    def labels(self):
        with (self.out / "labels.csv").open() as file:
            return {row["task"]: row for row in csv.DictReader(file)}

    def assert_ledger_is_the_servers(self):
        given = self.owner.annotations(self.project).values()
        there = [(str(a["task"]), str(a["completed_by"]), label_of(a)) for a in given]
        paid = [(vote["task"], vote["worker"], vote["label"]) for vote in self.events("vote")]
        assert sorted(paid) == sorted(there) != []

    def writes(self):
        return [seen for seen in self.studio.requests if seen.method != "GET"]


def between_passes(monkeypatch, act):
    passes = iter(range(200))
    monkeypatch.setattr(running, "sleep", lambda _: act(next(passes)))
