"""What we rely on in Label Studio. Each fact must hold on the fake and on the pinned server."""

import json
from datetime import datetime

import pytest

from tests.platforms.accounts import Account, label_of, result


class Site:
    """A project of three tasks, and two annotators."""

    def __init__(self, studio, people):
        self.url, self.owner = studio.url, studio.owner
        self.one, self.other = people
        self.project = self.owner.create_project(["yes", "no"])
        self.ids = self.owner.add_tasks(self.project, ["a", "b", "c"])
        self.first = self.ids[0]

    def task(self, task):
        return next(each for each in self.owner.tasks(self.project) if each["id"] == task)

    def offered_to(self, account):
        task = account.next_task(self.project)
        return task and task["id"]

    def configure(self, **settings):
        return self.owner.call("PATCH", f"/api/projects/{self.project}/", settings)

    def changed_since(self, moment):
        item = {"filter": "filter:tasks:updated_at", "operator": "greater", "type": "Datetime"}
        filters = {"conjunction": "and", "items": [item | {"value": moment}]}
        query = json.dumps({"filters": filters, "ordering": ["tasks:id"]})
        return [task["id"] for task in self.owner.tasks(self.project, query=query)]


@pytest.fixture(scope="module")
def real_people(real_server):
    """Signing up is slow, so these tests share two accounts."""
    yield real_server.account(), real_server.account()
    real_server.remove_accounts()


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.label_studio)])
def site(request):
    if request.param == "real":
        return Site(*map(request.getfixturevalue, ("real_server", "real_people")))
    studio = request.getfixturevalue("fake_studio")
    return Site(studio, (studio.account(), studio.account()))


def test_a_personal_token_works_only_once_exchanged(site):
    personal, path = site.one.personal_token(), f"/api/projects/{site.project}/"
    assert personal.count(".") == 2
    assert "." not in site.one.token
    for scheme in ("Token", "Bearer"):
        assert Account(site.url, personal, scheme).send("GET", path).status == 401
    stranger = Account(site.url)
    assert stranger.send("GET", path).status == 401
    assert stranger.send("POST", "/api/token/refresh/", {"refresh": site.one.token}).status == 401
    access = stranger.call("POST", "/api/token/refresh/", {"refresh": personal})["access"]
    assert Account(site.url, access, "Bearer").id == site.one.id != site.other.id


def test_a_project_gives_its_classes_and_takes_settings(site):
    project = site.owner.project(site.project)
    control = project["parsed_label_config"]["label"]
    assert (control["type"], control["to_name"]) == ("Choices", ["text"])
    assert control["labels"] == ["yes", "no"]
    assert (project["maximum_annotations"], project["skip_queue"]) == (1, "REQUEUE_FOR_OTHERS")
    assert (project["show_collab_predictions"], project["show_overlap_first"]) == (True, False)
    site.owner.patch_task(site.first, overlap=4)
    site.configure(show_collab_predictions=False, show_overlap_first=True)
    project = site.owner.project(site.project)
    assert (project["show_collab_predictions"], project["show_overlap_first"]) == (False, True)
    assert site.task(site.first)["overlap"] == 4
    assert site.owner.send("GET", "/api/projects/999999/").status == 404


def test_changing_the_projects_overlap_overwrites_a_tasks(site):
    site.owner.patch_task(site.first, overlap=4)
    site.configure(maximum_annotations=2)
    assert site.task(site.first)["overlap"] == 2


def test_import_ignores_overlap_and_create_honours_it(site):
    row = {"data": {"text": "d", "origin": 7}, "meta": {"origin": 7}, "overlap": 3}
    [imported] = site.owner.add_tasks(site.project, [row])
    created = site.owner.call("POST", "/api/tasks/", row | {"project": site.project})["id"]
    assert (site.task(imported)["overlap"], site.task(created)["overlap"]) == (1, 3)
    for task in (site.task(imported), site.task(created)):
        assert (task["data"], task["meta"]) == (row["data"], row["meta"])
    unshowable = {"project": site.project, "data": {"image": "d"}}
    assert site.owner.send("POST", "/api/tasks/", unshowable).status == 400


def test_pages_end_in_a_404_but_an_empty_list_does_not(site):
    def page(number, project=site.project):
        return site.owner.send("GET", "/api/tasks/", project=project, page=number, page_size=2)

    assert [task["id"] for n in (1, 2) for task in page(n).body["tasks"]] == site.ids
    assert page(2).body["total"] == 3
    assert "annotations" not in page(1).body["tasks"][0]
    assert page(3).status == 404
    assert page(1, site.owner.create_project(["yes", "no"])).body["tasks"] == []


def test_the_list_holds_votes_skips_and_predictions(site):
    vote, skip = site.one.annotate(site.first, "no"), site.other.skip(site.first)
    site.owner.predict(site.first, "yes", 0.75, "v1")
    task = site.task(site.first)
    assert {a["id"]: (a["completed_by"], a["was_cancelled"]) for a in task["annotations"]} == {
        vote["id"]: (site.one.id, False),
        skip["id"]: (site.other.id, True),
    }
    assert (task["total_annotations"], task["cancelled_annotations"]) == (1, 1)
    [guess] = task["predictions"]
    assert (guess["result"], guess["score"], guess["model_version"]) == (result("yes"), 0.75, "v1")
    alone = site.owner.call("GET", f"/api/tasks/{site.first}/")
    assert {a["completed_by"]["id"] for a in alone["annotations"]} == {site.one.id, site.other.id}


@pytest.mark.parametrize("change", ["vote", "skip", "edit", "delete", "predict", "patch"])
def test_polling_by_time_sees_every_change(site, change):
    vote = site.one.annotate(site.first, "no")["id"]
    moment = site.owner.patch_task(site.ids[1], overlap=1)["updated_at"]
    assert site.changed_since(moment) == []
    {
        "vote": lambda: site.other.annotate(site.first, "yes"),
        "skip": lambda: site.other.skip(site.first),
        "edit": lambda: site.one.edit(vote, "yes"),
        "delete": lambda: site.one.delete(vote),
        "predict": lambda: site.owner.predict(site.first, "yes"),
        "patch": lambda: site.owner.patch_task(site.first, overlap=2),
    }[change]()
    assert site.changed_since(moment) == [site.first]


def test_an_edit_keeps_the_id_and_a_deletion_reopens_the_task(site):
    vote = site.one.annotate(site.first, "no")["id"]
    site.one.edit(vote, "yes")
    assert label_of(site.owner.annotations(site.project)[vote]) == "yes"
    site.one.delete(vote)
    assert site.owner.annotations(site.project) == {}
    assert site.offered_to(site.one) == site.first
    assert site.one.annotate(site.first, "no")["id"] > vote


def test_one_more_vote_needs_both_fields_and_goes_to_someone_new(site):
    for task in site.ids[1:]:
        site.owner.patch_task(task, overlap=0, is_labeled=True)
    assert site.one.work(site.project, lambda data: "yes")["task"] == site.first
    site.owner.patch_task(site.first, overlap=2)
    assert site.offered_to(site.other) is None
    site.owner.patch_task(site.first, overlap=2, is_labeled=False)
    assert site.offered_to(site.one) is None
    assert site.other.work(site.project, lambda data: "no")["task"] == site.first
    assert site.task(site.first)["is_labeled"]
    assert site.offered_to(site.owner) is None


def test_an_opened_task_is_held_until_it_is_skipped(site):
    assert site.offered_to(site.one) == site.offered_to(site.one) == site.first
    assert site.offered_to(site.other) == site.ids[1]
    site.one.skip(site.first)
    assert site.offered_to(site.one) == site.ids[2]
    assert site.offered_to(site.owner) == site.first


def test_a_project_can_count_a_skip_as_done(site):
    site.configure(skip_queue="IGNORE_SKIPPED")
    site.one.skip(site.first)
    assert site.offered_to(site.other) == site.ids[1]
    site.other.annotate(site.first, "yes")
    site.configure(maximum_annotations=2)
    assert site.task(site.first)["is_labeled"]


def test_overlap_first_lets_one_locked_task_hide_the_others(site):
    site.configure(show_overlap_first=True)
    site.owner.annotate(site.ids[2], "yes")
    site.owner.patch_task(site.ids[2], overlap=2, is_labeled=False)
    assert site.offered_to(site.one) == site.ids[2]
    assert site.offered_to(site.other) is None
    site.configure(show_overlap_first=False)
    assert site.offered_to(site.other) == site.first


def test_an_overlap_of_0_parks_every_task_and_those_imported_later(site):
    def states():
        return [(task["overlap"], task["is_labeled"]) for task in site.owner.tasks(site.project)]

    site.owner.patch_task(site.first, overlap=4)
    site.configure(maximum_annotations=0)
    site.owner.add_tasks(site.project, ["d"])
    site.owner.upload(site.project, "more.csv", "text,n\ne,1")
    assert states() == [(0, True)] * 5
    assert site.offered_to(site.one) is None
    created = site.owner.create_task(site.project, {"text": "f"})
    assert site.offered_to(site.one) == created
    site.owner.patch_task(site.first, overlap=2, is_labeled=False)
    assert site.offered_to(site.other) == site.first
    site.configure(maximum_annotations=2)
    assert states() == [(2, False), *[(0, True)] * 4, (1, False)]
    for overlap in (1, 3):
        site.configure(maximum_annotations=overlap)
        assert states() == [(overlap, False)] * 6


def test_an_import_marks_its_annotations_and_names_no_editor(site):
    def marks():
        entries = sorted(site.task(task)["annotations"], key=lambda each: each["id"])
        return [(a["completed_by"], a["ground_truth"], a["updated_by"]) for a in entries]

    owner, one, other = site.owner.id, site.one.id, site.other.id
    brought = [{"result": result("yes")}, {"result": result("no"), "completed_by": one}]
    [task] = site.owner.add_tasks(site.project, [{"data": {"text": "d"}, "annotations": brought}])
    first, second = sorted(each["id"] for each in site.task(task)["annotations"])
    assert marks() == [(owner, True, None), (one, True, None)]
    for parked in site.ids:
        site.owner.patch_task(parked, overlap=0, is_labeled=True)
    site.owner.patch_task(task, overlap=1, is_labeled=False)  # marked ones use none of it
    assert site.offered_to(site.one) is None
    assert site.other.work(site.project, lambda data: "no")["task"] == task
    site.one.edit(second, "yes")
    assert marks() == [(owner, True, None), (one, True, one), (other, False, other)]
    site.other.star(first)
    assert marks() == [(owner, True, other), (one, False, one), (other, False, other)]


def test_hiding_predictions_clears_the_choice_of_model(site):
    site.owner.predict(site.first, "yes", 0.0, "v1")
    assert site.task(site.first)["predictions"][0]["score"] == 0
    assert site.configure(model_version="v1")["model_version"] == "v1"
    assert site.configure(show_collab_predictions=False)["model_version"] == ""
    path = f"/api/projects/{site.project}/"
    assert site.owner.send("PATCH", path, {"model_version": "gone"}).status == 400


def test_a_csv_import_strips_zeros_and_keeps_the_file(site):
    [task] = site.owner.upload(site.project, "tickets.csv", text := "ticket,text\n0001,d")
    task = site.task(task)
    assert task["data"] == {"ticket": 1, "text": "d"}
    assert site.owner.call("GET", f"/data/upload/{site.project}/{task['file_upload']}") == text


def test_a_member_who_was_removed_is_listed_without_an_organization(either_studio):
    site = Site(either_studio, (either_studio.account(), either_studio.account()))
    one, other = site.one.id, site.other.id
    site.owner.remove(other)
    members = {user["id"]: user for user in site.owner.members()}
    assert members[one]["active_organization"] == site.owner.project(site.project)["organization"]
    assert members[one]["email"] == site.one.email
    assert datetime.fromisoformat(members[one]["last_activity"]).tzinfo
    assert members[other]["active_organization"] is None


def test_overlap_is_no_cap(site):
    site.owner.patch_task(site.first, overlap=0, is_labeled=True)
    for label in ("yes", "no", "not a class"):
        site.one.annotate(site.first, label)
    labels = sorted(map(label_of, site.task(site.first)["annotations"]))
    assert labels == ["no", "not a class", "yes"]
