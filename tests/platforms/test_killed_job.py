"""The command as a process of its own, killed three times while people work from the queue."""

import csv
import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import cycle

from tests.platforms.accounts import label_of
from tests.support import ROOT, named

CLASSES = ["cat", "dog", "bird"]
TASKS, BUDGET, PRICE, EXPERT_PRICE = 40, 30.0, 0.25, 0.75
SKILLS = [0.9, 0.8, 0.7, 0.6, 0.4]
SETTINGS = {
    "maximum_annotations": 2,
    "show_collab_predictions": True,
    "show_overlap_first": False,
    "skip_queue": "IGNORE_SKIPPED",
}
PATIENCE = 600  # seconds


def truth(data):
    return CLASSES[int(data["text"]) % len(CLASSES)]


def annotator(number, skill):
    def answer(data):
        rng = random.Random(f"{number} {data['text']}")
        if rng.random() < 0.05:
            return None
        return truth(data) if rng.random() < skill else rng.choice(CLASSES)

    return answer


class Job:
    def __init__(self, studio, out):
        self.owner, self.out = studio.owner, out
        self.project = self.owner.create_project(CLASSES, map(str, range(TASKS)), **SETTINGS)
        self.experts = self.owner.create_project(CLASSES)
        crowd = [(studio.account(), self.project, annotator(*each)) for each in enumerate(SKILLS)]
        self._people = cycle([*crowd, (studio.account(), self.experts, truth)])
        self._environment = os.environ | {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": studio.account().personal_token(),
        }
        self.submitted = {}

    @contextmanager
    def running(self, *flags):
        words = [sys.executable, "-m", "adaptive", "label-studio", "--json", "--out", self.out]
        words += ["--project", self.project, "--budget", BUDGET, "--price", PRICE]
        words += ["--expert-project", self.experts, "--expert-price", EXPERT_PRICE]
        words += ["--annotators", len(SKILLS), "--open-votes", 10, "--poll", 0.05, *flags]
        with subprocess.Popen(
            list(map(str, words)), cwd=ROOT, env=self._environment, stdout=subprocess.PIPE
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def take_a_turn(self):
        account, project, answer = next(self._people)
        if annotation := account.work(project, answer):
            self.submitted[annotation["id"]] = annotation
        else:
            time.sleep(0.01)

    def wait(self, process, condition=lambda: False, *, working=True):
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and not condition():
            assert time.monotonic() < deadline, "The job is stuck."
            self.take_a_turn() if working else time.sleep(0.01)

    def kill_when(self, condition, *, working=True):
        with self.running() as process:
            self.wait(process, condition, working=working)
        assert process.returncode == -signal.SIGKILL

    def run_to_the_end(self, *flags, working=True):
        with self.running(*flags) as process:
            self.wait(process, working=working)
            assert process.returncode == 0
            return json.loads(process.stdout.read())

    def annotations(self):
        return self.owner.annotations(self.project) | self.owner.annotations(self.experts)

    def votes_on_the_server(self):
        """As the log should have them: task, worker, label, pool and cost."""
        for task in self.owner.tasks(self.project):
            for each in task["annotations"]:
                if not each["was_cancelled"]:
                    yield str(task["id"]), str(each["completed_by"]), label_of(each), "crowd", PRICE
        for copy in self.owner.tasks(self.experts):
            task = copy["data"][f"task_in_project_{self.project}"]
            for each in copy["annotations"]:
                worker = f"expert-{each['completed_by']}"
                yield task, worker, label_of(each), "expert", EXPERT_PRICE


def essence(annotations):
    fields = ("task", "completed_by", "result", "was_cancelled", "ground_truth", "updated_at")
    return {number: [each[field] for field in fields] for number, each in annotations.items()}


def test_a_job_killed_three_times_pays_once_for_each_vote(either_studio, tmp_path):
    job = Job(either_studio, tmp_path / "job")
    owner = job.owner

    def first_task_is_changed():
        page = owner.call("GET", "/api/tasks/", project=job.project, page_size=5)
        return any(task["overlap"] != SETTINGS["maximum_annotations"] for task in page["tasks"])

    job.kill_when(first_task_is_changed, working=False)
    job.run_to_the_end("--once", working=False)
    for answers in (25, 60):
        job.kill_when(lambda answers=answers: len(job.submitted) >= answers)
        for _ in SKILLS:  # People go on while nothing is watching.
            job.take_a_turn()
    summary = job.run_to_the_end()

    events = [json.loads(line) for line in (job.out / "events.jsonl").read_text().splitlines()]
    fields = ("task", "worker", "label", "pool", "cost")
    paid = sorted(tuple(vote[field] for field in fields) for vote in named(events, "vote"))
    assert paid == sorted(job.votes_on_the_server())
    assert (summary["status"], summary["votes"], summary["overrun"]) == ("done", len(paid), 0)
    assert BUDGET - EXPERT_PRICE < summary["spent"] <= BUDGET
    assert summary["spent"] == sum(vote[-1] for vote in paid)
    skips = sum(each["was_cancelled"] for each in job.submitted.values())
    assert summary["left_out"] == {"skipped": skips}

    copies = [copy["data"]["text"] for copy in owner.tasks(job.experts)]
    assert len(copies) == len(set(copies)) >= summary["expert_votes"] > 0
    with (job.out / "labels.csv").open(encoding="utf-8-sig") as file:
        labels = {row["task"]: row["label"] for row in csv.DictReader(file)}
    assert labels.keys() == {str(task["id"]) for task in owner.tasks(job.project)}
    assert all(labels[task] == label for task, _, label, pool, _ in paid if pool == "expert")
    assert owner.next_task(job.project) is owner.next_task(job.experts) is None

    assert not owner.project(job.project)["show_collab_predictions"]
    job.run_to_the_end("--restore", working=False)
    assert SETTINGS.items() <= owner.project(job.project).items()
    assert owner.project(job.experts)["show_collab_predictions"]
    for task in owner.tasks(job.project):  # under IGNORE_SKIPPED, a skip counts as done
        assert (task["overlap"], task["is_labeled"]) == (2, len(task["annotations"]) >= 2)
    assert essence(job.annotations()) == essence(job.submitted)
