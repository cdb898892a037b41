"""Projects as teams really set them up and fill them, on the fake and on the real server."""

import csv
import json

import pytest

import adaptive
from tests.platforms.accounts import part, result
from tests.platforms.site import CLASSES, truth
from tests.support import CROWDS, cli, cli_json

IMPORT = CROWDS.parent / "traps" / "label_studio_import.json"


def view(controls):
    return f'<View><Text name="text" value="$text"/>{controls}</View>'


def choices(name, labels, more=""):
    options = "".join(f'<Choice value="{label}"/>' for label in labels)
    return f'<Choices name="{name}" toName="text" {more}>{options}</Choices>'


RUBRIC = view(
    choices("label", CLASSES)
    + choices("faults", ["rude", "false"], 'choice="multiple"')
    + '<Rating name="stars" toName="text" maxRating="3"/>'
    + '<Number name="share" toName="text" min="0" max="0.3" step="0.1"/>'
    + '<Number name="words" toName="text"/><TextArea name="note" toName="text"/>'
)


def filled_in(data):
    number = int(data["text"].split()[-1])
    return [
        part("label", choices=[truth(data)]),
        part("stars", "rating", rating=number % 3 + 1),
        part("share", "number", number=number % 4 * 0.1),
        *[part("faults", choices=["rude"])] * (number % 2),
    ]


def label_rows(site):
    with (site.out / "labels.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def finish(site, answer, *flags, desk=None):
    for _ in range(20):
        if (summary := site.once(*flags))["status"] == "done":
            return summary
        for project in filter(None, (site.project, desk)):
            while [person for person in site.people if person.work(project, answer)]:
                pass
    pytest.fail("The job does not end.")


@pytest.mark.skipif(not IMPORT.exists(), reason="../shared/traps is absent")
def test_imported_annotations_are_free_votes(either_site):
    site = either_site(tasks=0, people=3, config=view(choices("topic", ["first", "second"])))
    tasks, ids = json.loads(IMPORT.read_text()), [person.id for person in site.people]
    for annotation in (each for task in tasks for each in task["annotations"]):
        annotation["completed_by"] = ids[annotation["completed_by"] - 2]
    site.owner.add_tasks(site.project, tasks)
    site.flags = ["--budget", 4]
    first = site.once()
    assert [first[key] for key in ("tasks", "votes", "votes_before", "spent")] == [12, 24, 24, 0]
    assert max(float(row["confidence"]) for row in site.labels().values()) < 1
    last = finish(site, lambda _: [part("topic", choices=["first"])])
    assert (last["votes"], last["spent"]) == (28, 4)


def test_only_a_persons_mark_makes_an_imported_annotation_known(either_site):
    site = either_site(tasks=3, people=1)
    [person], site.flags = site.people, ["--budget", 2]
    site.once()
    brought = [["yes"], ["yes"], ["yes", "yes", "no"]]  # by nobody, in mid-job
    rows = [
        {"data": {"text": "t"}, "annotations": [{"result": result(x)} for x in b]} for b in brought
    ]
    tasks = [*map(str, site.owner.add_tasks(site.project, rows))]
    edited, starred, _, _, odd = sorted(site.owner.annotations(site.project))

    def known():
        assert site.once()["spent"] == 0
        labels = [site.labels()[task] for task in tasks]
        return [row["label"] if float(row["confidence"]) == 1 else None for row in labels]

    assert known() == [None, None, None]
    assert site.once()["votes"] == 5
    person.edit(edited, "no")
    person.star(starred)
    person.star(odd)
    assert known() == [None, "yes", "no"]
    person.star(starred, on=False)
    person.star(edited, on=False)
    assert known() == [None, None, "no"]
    person.star(edited)
    assert known() == ["no", None, "no"]


def test_a_closed_tab_hides_no_other_task(either_site):
    site = either_site(tasks=6, people=3, show_overlap_first=True)
    site.owner.annotate(site.ids[0], "yes")
    site.flags = ["--votes-per-task", 2, "--policy", "fixed"]
    site.once()
    site.owner.patch_task(site.ids[0], overlap=2, is_labeled=False)
    for task in site.ids[1:]:
        site.owner.patch_task(task, overlap=1, is_labeled=False)
    assert site.people[0].next_task(site.project)["id"] == site.ids[0]
    served = []
    while annotation := site.people[1].work(site.project, truth):
        served.append(annotation["task"])
    assert served == site.ids[1:]


def test_tasks_are_parked_and_put_back_in_bulk_and_imports_arrive_parked(either_site):
    site = either_site(tasks=40, people=1, maximum_annotations=3)
    site.owner.patch_task(site.ids[7], overlap=5)
    site.flags = ["--budget", 2]
    assert len(cli_json(*site.words("--dry-run"))["changes"]) <= 5
    site.once()
    site.owner.add_tasks(site.project, [f"text {n}" for n in range(40, 50)])
    site.work()
    assert len(site.owner.annotations(site.project)) == 2
    assert (site.once()["spent"], site.open()) == (2, [])
    assert len(cli_json(*site.words("--restore"))["changes"]) <= 4
    assert site.owner.project(site.project)["maximum_annotations"] == 3
    states = [(task["overlap"], task["is_labeled"]) for task in site.tasks()]
    assert states == [(5 if n == 7 else 3, False) for n in range(50)]


def test_restore_keeps_which_tasks_had_the_higher_overlap(either_site):
    site = either_site(tasks=6, people=1, maximum_annotations=2, overlap_cohort_percentage=50)
    for task, overlap in zip(site.ids, overlaps := [2, 1, 1, 2, 1, 2], strict=True):
        site.owner.patch_task(task, overlap=overlap)
    site.once()
    cli_json(*site.words("--restore"))
    assert [task["overlap"] for task in site.tasks()] == overlaps


def test_added_tasks_are_parked_keep_their_ids_and_come_once(either_site, tmp_path):
    site = either_site(tasks=2, people=1)
    site.flags = ["--budget", 1, "--task-column", "ticket"]
    site.once()
    opened, file = site.open(), tmp_path / "more.csv"
    file.write_text('ticket;text\nT-1;text 1\n0001;"one; 1"\n1.10;007\n')
    assert len(cli_json(*site.words("--add", file, "--dry-run"))["changes"]) == 2
    assert len(site.tasks()) == 2
    assert [len(cli_json(*site.words("--add", file))["changes"]) for _ in range(2)] == [2, 0]
    added = [task["data"] for task in site.tasks()[2:]]
    assert added == [{"ticket": "0001", "text": "one; 1"}, {"ticket": "1.10", "text": "007"}]
    assert site.open() == opened
    site.once()
    assert [*site.labels()] == ["T-0", "T-1", "0001", "1.10"]
    for text, message in (("ticket,body\n8,a", "every field"), ("ticket,text\n8,a\n8,b", "its id")):
        file.write_text(text)
        assert message in site.error("--add", file)
    file = tmp_path / "more.json"
    task = {"data": {"ticket": "09", "text": "t"}, "annotations": [{"result": result("no")}]}
    file.write_text(json.dumps([task, {"ticket": "10", "text": "u"}]))
    assert cli(*site.words("--add", file)).exit_code == 0
    assert [site.once()[key] for key in ("tasks", "votes", "spent")] == [6, 1, 0]


def test_a_second_job_waits_for_the_first_to_be_restored(either_site):
    site = either_site(tasks=2, people=1)
    first, second = site.out, site.out.with_name("second")
    site.once()
    assert site.parked() == []  # so no task shows that there is a job
    site.out = second
    assert "parked by another job" in site.error()
    assert not (second / "job.json").exists()
    site.out = first
    cli_json(*site.words("--restore"))
    site.out = second
    site.once()
    site.out = first
    assert "parked by another job" in site.error()


def test_a_score_of_0_is_no_confidence_and_the_model_is_restored(either_site):
    site = either_site(tasks=4, people=1)
    for task, score in zip(site.ids, (0.9, 0.0, 0.8, 0.9), strict=True):
        site.owner.predict(task, "yes", score, "v1")
    site.owner.configure(site.project, model_version="v1")
    site.flags = ["--budget", 1, "--predictions"]
    site.once()
    confidence = [float(row["confidence"]) for row in site.labels().values()]
    assert confidence[1] < confidence[2]
    assert site.open() == [site.ids[1]]
    cli_json(*site.words("--restore"))
    project = site.owner.project(site.project)
    assert (project["model_version"], project["show_collab_predictions"]) == ("v1", True)


def test_ids_get_back_the_zeros_that_the_import_stripped(either_site, tmp_path):
    site = either_site(tasks=0, people=1)
    ids, file = [f"{n:04}" for n in range(1, 7)], tmp_path / "tickets.csv"
    file.write_text("ticket,text\n" + "".join(f"{x},text {x}\n" for x in ids))
    site.owner.upload(site.project, "my tickets.csv", file.read_text())
    site.flags = ["--votes-per-task", 1, "--task-column", "ticket"]
    site.to_the_end()
    assert [*site.labels()] == ids
    audit = ["audit", site.out / "labels.csv", "--accuracy", 0.9, "--out", tmp_path / "audit"]
    cli_json(*audit, "--tasks", file, "--task-column", "ticket")
    assert "text 000" in (tmp_path / "audit" / "to-check.csv").read_text()


NESTED = '<Choice value="a"><Choice value="a1"/><Choice value="a2"/></Choice><Choice value="b"/>'
UNDER = 'visibleWhen="choice-selected" whenTagName="label" whenChoiceValue="yes"'


def test_choices_that_cannot_work_are_refused_by_name(either_site):
    site = either_site(tasks=0, people=0)
    site.flags = ["--budget", 1]
    for control, message in (
        (f'<Choices name="q" toName="text" allowNested="true">{NESTED}</Choices>', "has nested"),
        (choices("q", "ab", UNDER), "is nested under"),
        (choices("q", "ab", 'perRegion="true"'), "is asked of each region"),
        ('<Rating name="q" toName="text" perRegion="true"/>', "is asked of each region"),
        (choices("q", "ab", 'value="$options"'), "has dynamic"),
    ):
        task = {"data": {"text": "t", "options": [{"value": "c"}]}}
        site.project = site.owner.create_project(view(choices("label", CLASSES) + control), [task])
        error = " ".join(site.error().split())
        assert f"'q' {message}" in error
        assert "--question 'label'" in error
        assert cli_json(*site.words("--question", "label", "--dry-run"))["classes"] == CLASSES


def test_a_rubric_runs_with_predictions_and_experts(either_site):
    site = either_site(tasks=6, people=2, config=RUBRIC)
    desk, tasks = site.owner.create_project(RUBRIC), site.tasks()
    for task in tasks[:2]:
        site.owner.predict(task["id"], filled_in(task["data"]), 0.7)
    site.flags = ["--budget", 40, "--predictions", "--expert-project", desk, "--expert-price", 1.5]
    summary = finish(site, filled_in, "--task-column", "ticket", desk=desk)
    assert summary["expert_votes"] > 0
    assert (summary["left_out"], [m["name"] for m in summary["models"]]) == ({}, ["model"])
    found = {(row["task"], row["question"]): row["label"] for row in label_rows(site)}
    for n in range(6):
        wanted = {"label": CLASSES[n % 2], "rude": CLASSES[n % 2], "false": "no"}
        wanted |= {"stars": str(n % 3 + 1), "share": ["0", "0.1", "0.2", "0.3"][n % 4]}
        assert {q: label for (task, q), label in found.items() if task == f"T-{n}"} == wanted


@pytest.mark.filterwarnings("ignore:Some answers", "ignore:Tasks with no vote")
def test_pairs_are_compared_from_python(either_site):
    config = view('<Text name="b" value="$ticket"/><Pairwise name="better" toName="text,b"/>')
    site = either_site(tasks=4, people=1, config=config)
    [person], sides = site.people, ["left", "right", "none", "left"]
    job = {"votes_per_task": 1, "team": [person.email], "once": True}
    assert adaptive.label_studio(site.project, site.out, **job).summary["open_votes"] == 4
    for task, side in zip(site.ids, sides, strict=True):
        person.annotate(task, [part("better", "pairwise", selected=side)])
    summary = adaptive.label_studio(site.project, str(site.out), **job).summary
    assert (summary["classes"], summary["votes"]) == (["left", "right"], 3)
    assert [site.labels()[str(site.ids[n])]["label"] for n in (0, 1, 3)] == [
        "left",
        "right",
        "left",
    ]
    added = adaptive.label_studio(site.project, add=[{"text": "t", "ticket": "u"}])
    assert (added.status, site.tasks()[-1]["is_labeled"]) == ("added", True)


@pytest.mark.parametrize(
    ("control", "flags", "classes"),
    [
        ('<Rating name="q" toName="text"/>', [], [*"12345"]),
        ('<Number name="q" toName="text" min="-2" max="3" step="2"/>', [], ["-2", "0", "2"]),
        (choices("q", "312"), ["--ordered"], [*"123"]),
        (choices("q", "bca?"), ["--scale", "a,b,c", "--missing", "?"], [*"abc"]),
    ],
)
def test_a_lone_scale_has_scores(make_site, control, flags, classes):
    site = make_site(tasks=2, config=view(control))
    assert site.once(*flags)["classes"] == classes
    assert "score" in label_rows(site)[0]


@pytest.mark.parametrize(
    ("control", "flags", "message"),
    [
        ('<Number name="q" toName="text" min="0"/>', [], "is no scale"),
        ('<Number name="q" toName="text" min="0" max="1e9"/>', [], "is no scale"),
        ('<TextArea name="q" toName="text"/>', [], "asks no question"),
        (choices("q", "abc"), ["--ordered"], "no question has numbers"),
        (choices("q", "abc"), ["--scale", "a,b"], "Give --scale just these"),
        (choices("q", "a"), [], "at least two"),
    ],
)
def test_a_setup_that_gives_no_rubric_is_refused(make_site, control, flags, message):
    assert message in make_site(tasks=2, config=view(control)).error(*flags)


@pytest.mark.parametrize("given", [{"budget": "x"}, {"open_votes": 0}, {"once": "no"}, {"out": 3}])
def test_python_arguments_are_checked(site, given):
    with pytest.raises(adaptive.InputError, match=next(iter(given))):
        adaptive.label_studio(site.project, **{"budget": 1, "dry_run": True} | given)
