"""Real votes through a real server, against `run` on the same votes.

Each recorded worker has an account. A worker can answer only the tasks that they once did, so an
open task goes straight to its next recorded worker, not through the queue. That worker is the one
whom the replay of the same seed would draw, which takes most of the luck out of the comparison.

One job's accuracy still varies by more than the margin, and a job on the real server takes minutes.
So the real one runs a small job, for which the fake must write the same labels and confidences.
The fake then runs the large ones.
"""

import csv
import json
from collections import defaultdict
from statistics import mean

import pytest

from tests.platforms.fake_studio import FakeStudio
from tests.support import CROWDS, cli_json, named, needs_crowds, write_votes

TASKS, FEW_TASKS, RECORDED, VOTES_PER_TASK = 300, 30, 10, 2.5
SEEDS, MARGIN = range(10), 0.015


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def logged_votes(folder):
    events = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    return [(vote["task"], vote["worker"], vote["label"]) for vote in named(events, "vote")]


class Recording:
    """The first tasks of `rte`."""

    def __init__(self, folder, tasks):
        folder.mkdir()
        self.folder = folder
        self.truth = dict(row.values() for row in rows(CROWDS / "rte" / "truth.csv")[:tasks])
        votes = [r.values() for r in rows(CROWDS / "rte" / "label.csv") if r["item"] in self.truth]
        self._votes = write_votes(folder / "votes.csv", votes)

    def accuracy(self, out):
        labels = {row["task"]: row["label"] for row in rows(out / "labels.csv")}
        return mean(labels[task] == label for task, label in self.truth.items())

    def replay(self, seed, policy="auto", votes_per_task=VOTES_PER_TASK):
        out = self.folder / f"{policy}-{seed}"
        flags = ["--policy", policy, "--votes-per-task", votes_per_task, "--seed", seed]
        cli_json("run", self._votes, *flags, "--out", out, "--overwrite")
        return out

    def draws(self, seed):
        """Each task's votes, in the order in which any replay with this seed draws them."""
        by_task = defaultdict(list)
        for task, worker, label in logged_votes(self.replay(seed, "fixed", RECORDED)):
            by_task[task].append((worker, label))
        return by_task

    def run_live(self, studio, seed, monkeypatch):
        """Every open vote is answered between one pass and the next."""
        monkeypatch.setenv("LABEL_STUDIO_URL", studio.url)
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio.token)
        owner, accounts = studio.owner, defaultdict(studio.account)
        tasks = [{"data": {"text": f"Pair {task}", "item": task}} for task in self.truth]
        project, draws = owner.create_project(["0", "1"], tasks), self.draws(seed)
        out = self.folder / f"{type(studio).__name__}-{seed}"
        flags = ["--project", project, "--votes-per-task", VOTES_PER_TASK, "--seed", seed]
        flags += ["--task-column", "item", "--annotators", RECORDED, "--out", out]
        flags += ["--max-votes-per-task", RECORDED]
        given = []
        while (summary := cli_json("label-studio", *flags, "--once"))["status"] != "done":
            before = len(given)
            for task in owner.call("GET", "/api/tasks/", project=project, page_size=TASKS)["tasks"]:
                item = task["data"]["item"]
                wanted = draws[item][task["total_annotations"] : task["overlap"]]
                for worker, label in () if task["is_labeled"] else wanted:
                    vote = accounts[worker].annotate(task["id"], label)
                    given.append((item, str(vote["completed_by"]), label))
            assert len(given) > before, "The job waits, but no task is open."
        assert sorted(logged_votes(out)) == sorted(given)
        assert len(owner.annotations(project)) == summary["spent"] <= summary["budget"]
        assert summary["budget"] == len(self.truth) * VOTES_PER_TASK
        return out


@needs_crowds
@pytest.mark.label_studio
def test_a_live_job_is_as_accurate_as_the_replay(real_studio, tmp_path, monkeypatch):
    small, recording = Recording(tmp_path / "few", FEW_TASKS), Recording(tmp_path / "all", TASKS)
    real = small.run_live(real_studio, SEEDS[0], monkeypatch)
    with FakeStudio() as studio:
        fake = small.run_live(studio, SEEDS[0], monkeypatch)
    assert rows(real / "labels.csv") == rows(fake / "labels.csv")
    faked = []
    for seed in SEEDS:
        with FakeStudio() as studio:
            faked.append(recording.run_live(studio, seed, monkeypatch))
    live = [recording.accuracy(out) for out in faked]
    replayed = [recording.accuracy(recording.replay(seed)) for seed in SEEDS]
    for name, scores in (("Fake server", live), ("Replay", replayed)):
        print(f"{name}: mean {mean(scores):.3f} of", *(f"{score:.3f}" for score in scores))

    assert mean(live) == pytest.approx(mean(replayed), abs=MARGIN)
