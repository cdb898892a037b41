"""Workers, sources and audits on the page, against sums taken straight from the log."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import adaptive
from adaptive import Campaign
from tests.reporting.report.reading import sections_in
from tests.support import cli, cli_json, named

MARKUP = "<img src=x onerror=alert(1)></script>"
SPAMMERS = {f"id-0{MARKUP}", f"id-1{MARKUP}"}


def section(folder, anchor, **options):
    return sections_in(folder, **options)[anchor]


def events_of(folder):
    return list(map(json.loads, (folder / "events.jsonl").read_text().splitlines()))


def page(folder, *flags):
    cli_json("report", folder, *flags)
    return (folder / "report.html").read_text(encoding="utf-8")


def live_job(folder, estimator="auto", *, finish=True):
    """Eight workers answer 300 tasks each. Two guess, and the others are right 9 times in 10."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    pools = (adaptive.Pool(name=f"pool{MARKUP}", price=0.05),)
    terms = adaptive.Terms(budget=120, expected_tasks=300, pools=pools)
    log = folder / "events.jsonl"
    with Campaign(["a", "b"], terms, policy="fixed", estimator=estimator, log=log) as job:
        job.add_tasks([str(task) for task in range(300)])
        for n in range(8):
            said = truth ^ (rng.random(300) < (0.5 if n < 2 else 0.1))
            votes = [(str(task), f"id-{n}{MARKUP}", "ab"[x]) for task, x in enumerate(said)]
            job.tell(votes, unasked=True, time=60 * n)
        if finish:
            job.finish()


@pytest.mark.parametrize(
    ("estimator", "finish"), [("auto", True), ("majority", True), ("auto", False)]
)
def test_spammers_and_their_pay_are_found_without_truth(estimator, finish, tmp_path):
    live_job(tmp_path, estimator, finish=finish)
    votes, found = named(events_of(tmp_path), "vote"), section(tmp_path, "workers")
    paid = sum(vote["cost"] for vote in votes if vote["worker"] in SPAMMERS)
    assert found.table[1][-2:] == ["2", f"{paid:.2f} (25%)"]
    assert ("agrees with the others" in found.text) != finish
    points = found.figures[0].spec["datasets"]["points"]
    assert sum(point["workers"] for point in points) == 8
    assert sum(point["spent"] for point in points) == pytest.approx(120)
    for point in points:
        expected = 0.5 if point["verdict"] == "Likely spammer" else 0.9
        assert point["y"] == pytest.approx(expected, abs=0.07)


def test_the_log_appraises_workers_as_aggregate_does(tmp_path):
    live_job(tmp_path, "majority")
    events = events_of(tmp_path)
    columns = ([vote[key] for vote in named(events, "vote")] for key in ("task", "worker", "label"))
    theirs, ours = adaptive.aggregate(*columns).workers, named(events, "worker_appraised")
    assert [row["likely_spammer"] for row in ours] == theirs["likely_spammer"]
    assert [row["skill"] for row in ours] == pytest.approx(theirs["skill"], abs=0.002)


def test_ids_are_hidden_unless_asked_for_and_stay_text(tmp_path):
    live_job(tmp_path)
    assert "id-0" not in page(tmp_path)
    shown = page(tmp_path, "--show-workers")
    assert "Likely spammers under fixed: id-0&lt;img" in shown
    assert "<img src=x" not in shown


def test_agreement_leaves_out_a_workers_own_vote_and_follows_amendments(logs):
    said = {"ann": "aabb", "bo": "abab"}
    votes = [
        logs.vote(1, worker=worker, task=str(task), label=label)
        for worker, labels in said.items()
        for task, label in enumerate(labels)
    ]
    edit = {"event": "vote_amended", "time": 2, "task": "1", "worker": "bo", "was": "b"}
    logs.write(events=[*votes, edit | {"label": "a"}])
    points = section(logs.folder, "workers", show_workers=True).figures[0].spec["datasets"]
    skills = {point["ids"]: point["y"] for point in points["points"]}
    assert skills == pytest.approx({"ann": (2 / 3 + 1) / 2, "bo": (1 + 1 / 2) / 2})


def test_the_chart_does_not_grow_with_the_crowd(logs):
    votes = [logs.vote(1, worker=str(n), task=str(n // 3), label="ab"[n % 2]) for n in range(9000)]
    logs.write(events=votes)
    points = section(logs.folder, "workers").figures[0].spec["datasets"]["points"]
    assert len(points) < 5
    assert sum(point["workers"] for point in points) == 9000


@pytest.mark.parametrize("name", ["simulation", "replay", "live"])
def test_logs_of_format_1_show_their_workers(name):
    folder = Path(__file__).parents[2] / "formats" / "1" / name
    found = section(folder, "workers")
    workers = {vote["worker"] for vote in named(events_of(folder), "vote")}
    assert found.table[1][1] == str(len(workers))
    assert found.figures[0].spec["datasets"]["points"]


@pytest.mark.parametrize("policy", ["auto", "model-only"])
def test_each_source_has_the_money_and_the_labels_of_the_log(policy, tmp_path):
    cli_json("run", "assisted", "--set", "tasks.count=200", "--policy", policy, "--out", tmp_path)
    events, found = events_of(tmp_path), section(tmp_path, "spend")
    rows = {row[0]: dict(zip(found.table[0], row, strict=True)) for row in found.table[1:]}
    bought = [*named(events, "vote"), *named(events, "model_answer")]
    decided = Counter(event["source"] for event in named(events, "task_labelled"))
    decided["experts"] = decided.pop("expert", 0)
    for name in {event.get("pool") or event["model"] for event in bought}:
        costs = [e["cost"] for e in bought if name in (e.get("pool"), e.get("model"))]
        assert rows[name]["Answers"] == str(len(costs))
        assert rows[name]["Spend"] == f"{sum(costs):.2f}"
        assert rows[name]["Labels decided"] == str(decided[name] or "–")
    assert events[-1]["models"]
    for model in events[-1]["models"]:
        shown = [rows[model["name"]].get(column) for column in ("Accuracy", "Weight")]
        if policy == "auto":
            assert shown[0].startswith(f"{model['accuracy']:.1%} (")
            assert shown[0].endswith(f"agreement with votes on {model['measured_on']} tasks")
            assert shown[1] == f"{model['weight']:.2f}"
        else:  # no votes to judge it by
            assert shown == ["unknown", None]
        assert rows[model["name"]]["Against truth"] == f"{model['true_accuracy']:.1%}"
    assert found.figures


def test_names_of_pools_and_models_stay_text(logs):
    model = {"name": f"model{MARKUP}", "tasks": 1, "accuracy": None, "weight": None}
    votes = [logs.vote(1, pool=f"pool{MARKUP}"), logs.vote(2)]
    logs.write(events=votes, models=[model], labels_by_source={"crowd": 10})
    html = page(logs.folder)
    assert "<img src=x" not in html
    assert all(text in html for text in ("model&lt;img", "pool&lt;img", "The crowd as a whole"))


class TestAudits:
    @pytest.fixture
    def job(self, tmp_path):
        live_job(tmp_path)
        _, *rows = csv.reader(self.labels(tmp_path).read_text().splitlines())
        self.answers = {"task": [row[0] for row in rows], "expert_answer": [row[1] for row in rows]}
        return tmp_path

    @staticmethod
    def labels(job):
        rows = [
            f"{e['task']},{e['label']},{e['confidence']}\n"
            for e in named(events_of(job), "task_labelled")
        ]
        (job / "labels.csv").write_text("task,label,confidence\n" + "".join(rows))
        return job / "labels.csv"

    def audit(self, job, out=None, **expert):
        return adaptive.audit(job / "labels.csv", out or job / "audit", accuracy=0.9, **expert)

    @staticmethod
    def standing(job, *flags):
        (standing,) = cli_json("report", job, *flags)["audits"].values()
        promised = "At least 90%" in (job / "report.html").read_text(encoding="utf-8")
        assert promised == (standing == "holds")
        return standing

    def test_the_promise_comes_with_its_checks_and_hash(self, job):
        done = self.audit(job, checked=self.answers)
        assert self.standing(job) == "holds"
        facts, html = json.loads((job / "audit/certificate.json").read_text()), page(job)
        assert f"{done.checks} checks" in html
        assert facts["labels"]["sha256"] in html
        shutil.copy(job / "audit/labels.csv", job / "labels.csv")
        assert self.standing(job) == "holds"

    def test_one_kept_elsewhere_must_be_named(self, job, tmp_path_factory):
        out = tmp_path_factory.mktemp("elsewhere")
        assert "holds no audit.json" in cli("report", job, "--audit", out).output
        self.audit(job, out, checked=self.answers)
        assert "audits" not in cli_json("report", job)
        assert self.standing(job, "--audit", out) == "holds"

    def test_a_rehearsal_or_an_unfinished_audit_promises_nothing(self, job):
        self.audit(job)
        assert self.standing(job) == "unfinished"
        self.audit(job, truth=self.answers)
        assert self.standing(job) == "rehearsal"

    @pytest.mark.parametrize(
        ("file", "old", "new", "expected"),
        [
            ("labels.csv", ",a,", ",b,", "other_labels"),
            ("audit/labels.csv", ",a,", ",b,", "altered"),
            ("audit/certificate.json", "90%", "99%", "altered"),
            ("audit/audit.json", "{", "", "altered"),
        ],
    )
    def test_a_changed_file_voids_the_promise(self, job, file, old, new, expected):
        self.audit(job, checked=self.answers)
        (job / file).write_text((job / file).read_text().replace(old, new, 1))
        assert self.standing(job) == expected
