"""The label-studio command against the fake server. Ledgers are checked against its annotations."""

import json
import os
import subprocess
import sys
import time
from copy import deepcopy

import pytest

from adaptive.supplies.platforms import studio_project
from tests.platforms.accounts import label_config, result
from tests.platforms.site import CLASSES, between_passes, truth
from tests.support import ROOT, cli, cli_json


def test_a_job_spends_its_budget_unevenly_and_its_labels_can_be_audited(site, monkeypatch):
    between_passes(monkeypatch, lambda _: site.work())
    site.flags = ["--budget", 6, "--price", 0.08, "--task-column", "ticket", "--annotators", 5]
    summary = cli_json(*site.words())
    assert (summary["status"], summary["stop_reason"]) == ("done", "budget")
    assert (summary["spent"], summary["overrun"]) == (6, 0)
    assert summary["votes"] == len(site.owner.annotations(site.project)) == 75
    assert site.open() == []
    counts = {task["data"]["ticket"]: len(task["annotations"]) for task in site.tasks()}
    assert {task: int(row["votes"]) for task, row in site.labels().items()} == counts
    assert min(counts.values()) >= 1
    assert max(counts.values()) > 3
    right = site.out.with_name("truth.csv")
    right.write_text("task,label\n" + "".join(f"T-{n},{CLASSES[n % 2]}\n" for n in range(30)))
    audit = "audit", site.out / "labels.csv", "--accuracy", 0.9, "--out", site.out / "audit"
    assert cli_json(*audit, "--truth", right)["status"] == "certified"
    assert cli("explain", site.out, "T-3").exit_code == 0


@pytest.mark.parametrize("policy", ["fixed", "dynamic-overlap", "entropy", "auto(confidence=0.9)"])
def test_any_policy_ends_within_its_budget_and_cap(site, policy):
    summary = site.to_the_end("--policy", policy, "--max-votes-per-task", 3)
    site.assert_ledger_is_the_servers()
    assert summary["spent"] <= 60
    assert max(len(task["annotations"]) for task in site.tasks()) <= 3


def test_killed_again_and_again_it_counts_each_vote_once(site):
    command = [sys.executable, "-m", "adaptive", *map(str, site.words("--poll", 0.02))]
    for requests in (4, 50):  # as it parks the tasks, and then as people work
        goal, deadline = len(site.writes()) + requests, time.monotonic() + 30
        with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as job:
            try:
                while len(site.writes()) < goal:
                    assert time.monotonic() < deadline
                    if len(site.parked()) >= 10:
                        site.work()
                    time.sleep(0.02)
            finally:
                job.kill()
    assert site.to_the_end()["spent"] == 60
    site.assert_ledger_is_the_servers()


def test_a_log_that_was_cut_short_catches_up_with_the_server(site):
    site.once()
    site.work()
    log = site.out / "events.jsonl"
    whole = log.stat().st_size
    site.once()
    os.truncate(log, whole + 300)
    assert site.to_the_end()["spent"] == 60
    site.assert_ledger_is_the_servers()


def test_ctrl_c_leaves_the_labels_so_far(site, monkeypatch):
    def act(number):
        site.work()
        if number:
            raise KeyboardInterrupt

    between_passes(monkeypatch, act)
    assert cli(*site.words()).exit_code == 130
    assert sum(int(row["votes"]) for row in site.labels().values()) == 20


def test_a_finished_job_takes_more_money_but_not_less(site):
    site.to_the_end()
    assert site.once()["spent"] == 60
    site.flags[1] = 1
    assert "not lowered to 30" in site.error()
    site.flags[1] = 2.5
    assert site.to_the_end()["spent"] == 75
    site.assert_ledger_is_the_servers()
    assert len(site.events("run_finished")) == 1


def test_an_idle_job_neither_logs_nor_writes(site, monkeypatch):
    seen = []

    def act(number):
        seen.append(((site.out / "events.jsonl").stat().st_size, len(site.writes())))
        if number == 3:
            raise KeyboardInterrupt

    between_passes(monkeypatch, act)
    cli(*site.words("--open-votes", 100))
    assert len(set(seen)) == 1


def test_annotations_from_before_the_job_are_free(site):
    for task in site.ids[:7]:
        site.people[0].annotate(task, "yes")
    summary = site.to_the_end()
    assert (summary["votes"], summary["votes_before"], summary["spent"]) == (67, 7, 60)


def test_edited_and_deleted_annotations_are_followed_and_paid_for_once(site):
    site.once()
    person, (first, second, *_) = site.people[0], site.open()
    edited, deleted = person.annotate(first, "yes"), person.annotate(second, "yes")
    assert site.once()["spent"] == 2
    person.edit(edited["id"], "no")
    person.delete(deleted["id"])
    summary, labels = site.once(), site.labels()
    assert (summary["spent"], summary["votes"]) == (2, 1)
    assert (labels[str(first)]["label"], labels[str(second)]["votes"]) == ("no", "0")
    for label, votes in (("perhaps", 0), ("yes", 1)):
        person.edit(edited["id"], label)
        summary = site.once()
        assert (summary["spent"], summary["votes"]) == (2, votes)
    assert site.labels()[str(first)]["label"] == "yes"


def test_what_is_no_vote_costs_nothing_and_leaves_the_vote_open(site):
    site.once()
    person, (skipped, odd, empty, twice, *_) = site.people[0], site.open()
    person.skip(skipped)
    person.annotate(odd, "perhaps")
    person.call("POST", f"/api/tasks/{empty}/annotations/", {"result": []})
    person.annotate(twice, "yes")
    person.annotate(twice, "no")
    summary = site.once()
    assert summary["spent"] == summary["votes"] == 1
    reasons = ("skipped", "unknown_label", "no_label", "repeat_pair")
    assert summary["left_out"] == dict.fromkeys(reasons, 1)
    assert site.labels()[str(twice)]["label"] == "yes"
    served = set()
    while annotation := site.people[1].work(site.project, truth):
        served.add(annotation["task"])
    assert served >= {skipped, odd, empty}


def test_a_stream_of_answers_without_a_label_stops_the_job(site):
    site.once()
    while site.people[0].work(site.project, lambda _: "perhaps"):
        pass
    assert "none of the job's labels: 20" in site.error()
    assert site.open() == []
    assert site.to_the_end()["spent"] == 60


def test_unasked_votes_are_paid_for_and_displace_open_ones(site):
    site.flags = ["--budget", 10]
    site.once()
    parked = site.parked()
    for task in parked[:4]:
        site.people[0].annotate(task, "yes")
    summary = site.once()
    assert (summary["spent"], summary["overrun"], len(site.open())) == (4, 0, 6)
    for task in parked[4:12]:
        site.people[0].annotate(task, "yes")
    summary = site.once()
    assert (summary["spent"], summary["overrun"], summary["status"]) == (12, 2, "done")
    assert site.open() == []


def test_a_small_team_is_not_waited_for_beyond_its_size(make_site):
    site = make_site(people=2)
    site.flags[1] = 3
    summary = site.to_the_end()
    assert (summary["spent"], summary["stop_reason"]) == (60, "finished")


def test_a_vote_that_nobody_is_left_to_give_expires(make_site):
    site = make_site(people=1, tasks=5)
    site.flags = ["--votes-per-task", 3, "--annotators", 2]
    for _ in range(3):
        summary = site.once()
        site.work()
    assert (summary["status"], summary["spent"]) == ("waiting", 5)
    assert site.to_the_end("--expire-after", 1e-9)["spent"] == 5


def test_tasks_and_classes_come_and_go_in_mid_job(site, monkeypatch):
    gone = []

    def act(number):
        if number == 0:
            gone.append(site.open()[0])
            site.owner.call("DELETE", f"/api/tasks/{gone[0]}/")
            [new] = site.owner.add_tasks(site.project, ["text 31"])
            config = {"label_config": label_config([*CLASSES, "spam"])}
            site.owner.call("PATCH", f"/api/projects/{site.project}/", config)
            site.people[0].annotate(new, "spam")
        site.work()

    monkeypatch.setattr("adaptive.supplies.platforms.running._AFRESH_EVERY", 0)
    between_passes(monkeypatch, act)
    summary = cli_json(*site.words())
    assert (summary["classes"], summary["spent"]) == ([*CLASSES, "spam"], 60)
    assert set(site.labels()) == {str(task["id"]) for task in site.tasks()}
    site.assert_ledger_is_the_servers()


def test_every_page_is_read_and_later_only_what_changed(site, monkeypatch):
    monkeypatch.setattr(studio_project, "_PAGE", 7)
    monkeypatch.setattr(studio_project, "_SLACK", 0)
    between_passes(monkeypatch, lambda _: site.work())
    assert cli_json(*site.words())["spent"] == 60
    lists = [seen.query for seen in site.studio.requests if "query" in seen.query]
    assert max(int(query["page"]) for query in lists) == 5
    assert any("updated_at" in query["query"] for query in lists)
    site.assert_ledger_is_the_servers()


def test_a_deletion_between_pages_costs_no_other_task_its_votes(site, monkeypatch):
    site.people[0].annotate(site.ids[7], "yes")
    site.once()
    monkeypatch.setattr(studio_project, "_PAGE", 7)
    usual = site.studio.state.list_tasks

    def listing(user, body, query):
        if query["page"] == "2":
            site.studio.state.tasks.pop(site.ids[0], None)
        return usual(user, body, query)

    monkeypatch.setattr(site.studio.state, "list_tasks", listing)
    assert site.once()["votes"] == 1
    assert site.events("vote_amended") == []


def test_a_dry_run_changes_nothing_and_lists_what_a_real_one_does(site):
    site.studio.requests.clear()
    planned = cli_json(*site.words("--dry-run"))["changes"]
    assert "1 ×   park every task" in cli(*site.words("--dry-run")).stdout
    assert site.writes() == []
    assert not site.out.exists()
    site.once()
    assert [(c["target"], c["after"]) for c in planned] == [(w.path, w.body) for w in site.writes()]
    site.work()
    files = {path: path.read_bytes() for path in site.out.iterdir()}
    assert cli_json(*site.words("--dry-run"))["spent"] == 20
    assert files == {path: path.read_bytes() for path in site.out.iterdir()}


def test_restore_puts_back_every_setting_and_no_annotation_is_touched(make_site):
    site = make_site(maximum_annotations=3, skip_queue="IGNORE_SKIPPED")
    site.owner.patch_task(site.ids[0], overlap=7)
    project, overlaps = site.owner.project(site.project), [t["overlap"] for t in site.tasks()]
    site.studio.requests.clear()
    site.studio.fail(400, "PATCH", f"/api/tasks/{site.ids[0]}/", after=True)
    site.error()
    site.to_the_end()
    annotations = deepcopy(site.owner.annotations(site.project))
    assert cli_json(*site.words("--restore", "--dry-run"))["changes"]
    assert site.open() == []
    assert cli_json(*site.words("--restore"))["status"] == "restored"
    assert site.owner.project(site.project) == project
    assert [task["overlap"] for task in site.tasks()] == overlaps
    assert site.open() == [t["id"] for t in site.tasks() if len(t["annotations"]) < t["overlap"]]
    assert site.owner.annotations(site.project) == annotations
    ours = {(w.method, *w.body) for w in site.writes() if site.studio.token in w.authorization}
    settings = "show_collab_predictions", "skip_queue"
    assert ours == {("PATCH", "overlap", "is_labeled"), ("PATCH", *settings)} | {
        ("PATCH", "maximum_annotations")
    }


def test_experts_get_each_task_once_and_have_the_last_word(make_site, monkeypatch):
    site = make_site(people=3)
    desk = site.owner.create_project(CLASSES)
    site.flags = ["--budget", 100, "--annotators", 3, "--expert-project", desk, "--expert-price", 3]

    def experts():
        while site.people[0].work(desk, truth):  # who is also one of the crowd
            pass

    def answer_lost(request):
        """The first copy is made, but the command does not hear so."""
        if request[:2] == ("POST", "/api/tasks/") and not site.studio.state._tasks_of(desk):
            site.studio.fail(502, "POST", "/api/tasks/", after=True)
        return usual(request)

    usual, site.studio.answer = site.studio.answer, answer_lost
    between_passes(monkeypatch, lambda _: (site.work(), experts()))
    done = cli(*site.words("--json"))
    assert "502 Bad Gateway. Trying again." in done.stderr
    summary = json.loads(done.stdout)
    copies, labels = site.owner.tasks(desk), site.labels()
    sources = [copy["data"][f"task_in_project_{site.project}"] for copy in copies]
    assert len(set(sources)) == len(copies) == summary["expert_votes"] > 0
    assert summary["spent"] == len(site.owner.annotations(site.project)) + 3 * len(copies) <= 100
    assert [labels[task]["label"] for task in sources] == [truth(c["data"]) for c in copies]


@pytest.mark.parametrize("source", ["file", "predictions"])
def test_votes_go_where_a_model_is_unsure(site, tmp_path, source):
    rows = [(task, CLASSES[n % 2], 0.55 if n < 6 else 0.99) for n, task in enumerate(site.ids)]
    site.flags = ["--budget", 6, "--predictions"]
    if source == "file":
        site.flags[-1:] = "--model", (file := tmp_path / "model.csv")
        file.write_text("task,label,confidence\n" + "".join(f"{t},{x},{p}\n" for t, x, p in rows))
    else:
        for row in rows:
            site.owner.predict(*row)
    site.once()
    assert [model["name"] for model in site.once()["models"]] == ["model"]
    assert site.open() == site.ids[:6]
    assert len(site.events("model_answer")) == 30
    assert [row["label"] for row in site.labels().values()] == [row[1] for row in rows]


def test_ground_truth_is_a_known_label(site):
    starred = {"result": result("yes"), "ground_truth": True}
    site.owner.call("POST", f"/api/tasks/{site.ids[0]}/annotations/", starred)
    assert site.once()["votes"] == 0
    row = site.labels()[str(site.ids[0])]
    assert (row["label"], float(row["confidence"])) == ("yes", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--votes-per-task or --budget"),
        (["--budget", 1, "--votes-per-task", 1], "not both"),
        (["--budget", "nan"], "budget must be a number"),
        (["--budget", 0], "--budget must be above 0"),
        (["--budget", 1, "--annotators", 2, "--team", "own-ids.csv"], "not both"),
        (["--budget", 1, "--policy", "atuo"], "'auto'"),
        (["--budget", 1, "--project", 99], "no project 99"),
        (["--budget", 1, "--expert-price", 9], "together"),
        (["--budget", 1, "--task-column", "tikcet"], "'ticket'"),
        (["--budget", 1, "--model", "own-ids.csv"], "--task-column"),
        (["--restore"], "no job to restore"),
    ],
)
def test_bad_flags_change_nothing(site, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own-ids.csv").write_text("task,label\nT-1,yes\n")
    site.studio.requests.clear()
    site.flags = flags
    assert message in site.error()
    assert site.writes() == list(site.out.glob("*")) == []


def test_a_folder_serves_one_job(site):
    site.once()
    assert "began with --price 1.0" in site.error("--price", 2)
    site.project = site.owner.create_project(CLASSES, ["text 1"])
    assert "began with --project 1" in site.error()
    assert "began with --project 1" in site.error("--restore")
