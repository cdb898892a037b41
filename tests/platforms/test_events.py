"""Imports, marks and new tasks in a live job, on the fake and on the real server."""

import json

from adaptive.engine.campaign import Campaign
from adaptive.supplies.platforms import running
from tests.platforms.accounts import part, result
from tests.platforms.site import truth
from tests.platforms.test_team import RUBRIC
from tests.support import cli


def row_of(site, task):
    row = site.labels()[str(task)]
    return row["label"], float(row["confidence"]) == 1, int(row["votes"])


def imported(site, *labels):
    task = {"data": {"text": "text 9"}, "annotations": [{"result": result(x)} for x in labels]}
    return site.owner.add_tasks(site.project, [task])[0]


def test_imported_annotations_are_free_votes_whenever_they_come(either_site):
    site = either_site(tasks=2, people=2)
    site.flags = ["--budget", 4]
    early = imported(site, "yes", "yes")
    site.once()
    late = imported(site, "no")
    summary = site.once()
    assert (summary["votes"], summary["votes_before"], summary["spent"]) == (3, 3, 0)
    assert (row_of(site, early), row_of(site, late)) == (("yes", False, 2), ("no", False, 1))
    assert site.events("label_known") == []


def test_a_label_is_known_as_long_as_its_mark_stays_and_costs_nothing(either_site):
    site = either_site(tasks=3, people=2)
    site.flags = ["--budget", 5]
    site.once()
    first, second, _ = site.ids
    bought = site.people[0].annotate(first, "yes")["id"]
    assert site.once()["spent"] == 1
    own = site.owner.annotate(second, "no")["id"]
    for annotation in (bought, own):
        site.owner.star(annotation)
    assert site.once()["spent"] == 1
    assert (row_of(site, first), row_of(site, second)) == (("yes", True, 0), ("no", True, 0))
    for annotation in (bought, own):
        site.owner.star(annotation, on=False)
    for _ in range(2):  # the second reads it from the log
        assert site.once()["spent"] == 1
        assert (row_of(site, first), row_of(site, second)) == (("yes", False, 1), ("no", False, 1))
    assert "withdrawn" in cli("explain", site.out, first).stdout


def test_a_task_whose_marked_answer_is_deleted_gets_votes_again(make_site):
    site = make_site(tasks=3, people=2)
    site.flags += ["--policy", "auto(confidence=0.9)"]
    site.owner.star(marked := site.owner.annotate(site.ids[0], "yes")["id"])
    site.once()
    assert site.ids[0] not in site.open()
    site.owner.delete(marked)
    site.once()
    assert site.ids[0] in site.open()


def test_a_folder_from_when_imports_were_known_labels_goes_on(make_site):
    site = make_site(tasks=2, people=2)
    task = imported(site, "yes")
    site.once()
    with Campaign.resume(site.out / "events.jsonl") as campaign:
        campaign.add_inputs(known={str(task): "yes"})
    memo = json.loads((file := site.out / "job.json").read_text())
    memo["flags"]["--annotators"] = None
    newer = ("marked", "awaited", "locked", "notes")
    file.write_text(json.dumps({key: own for key, own in memo.items() if key not in newer}))
    site.once()
    assert row_of(site, task) == ("yes", False, 1)
    assert site.to_the_end()["overrun"] == 0


def test_tasks_that_are_imported_in_mid_job_leave_the_budget_whole(either_site):
    site = either_site(tasks=3, people=2)
    site.flags = ["--budget", 4]
    site.once()
    site.owner.add_tasks(site.project, [f"text {n}" for n in range(3, 9)])
    site.work()
    assert site.to_the_end()["spent"] == len(site.owner.annotations(site.project)) == 4


def test_votes_that_slip_in_on_new_tasks_close_as_many_others(either_site, monkeypatch):
    site = either_site(tasks=3, people=2)
    site.flags = ["--budget", 6]
    site.once()
    new = [site.owner.create_task(site.project, {"text": f"text {n}"}) for n in range(3, 7)]
    site.people[0].annotate(new[0], "yes")
    apply, writes = running._apply, []

    def one_more_slips(platform, changes, progress):
        if changes and not writes:
            site.people[1].annotate(new[1], truth({"text": "4"}))
        writes.extend(change.target for change in changes)
        apply(platform, changes, progress)

    monkeypatch.setattr(running, "_apply", one_more_slips)
    summary = site.once()
    assert writes[:3] == [f"/api/tasks/{task}/" for task in new[1:]]
    assert (summary["spent"], summary["open_votes"], summary["overrun"]) == (2, 4, 0)
    assert site.to_the_end()["spent"] == len(site.owner.annotations(site.project)) == 6


def test_a_score_of_zero_is_no_confidence(either_site):
    site = either_site(tasks=2, people=1)
    site.flags = ["--budget", 1, "--predictions"]
    for task, score in zip(site.ids, (0.0, None), strict=True):
        site.owner.predict(task, "yes", score)
    site.once()
    said = {int(each["task"]): each["probabilities"][1] for each in site.events("model_answer")}
    assert [round(said[task], 2) for task in site.ids] == [0.51, 0.8]


def test_a_rubric_follows_predictions_edits_and_marks(make_site):
    site = make_site(tasks=2, people=2, config=RUBRIC)
    site.flags += ["--predictions"]
    task, topic = site.ids[0], part("topic", choices=["yes"])
    site.owner.predict(site.ids[1], [part("stars", "rating", rating=2)])
    site.once()
    given = site.people[0].annotate(task, [topic, part("stars", "rating", rating=5)])["id"]
    site.once()
    site.owner.star(given)
    site.once()
    site.people[0].edit(given, [topic])
    summary = site.once()
    assert (summary["spent"], summary["questions"]) == (1, ["topic", "stars", "rude", "long"])
    with Campaign.resume(site.out / "events.jsonl") as campaign:
        rows = {(int(row[0]), row[1]): row[2:4] for row in campaign.labels()}
    assert rows[task, "topic"] == ("yes", 1)
    assert rows[task, "stars"][1] < 1
    assert rows[site.ids[1], "stars"][0] == "2"
