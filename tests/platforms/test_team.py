"""A small team that comes and goes, on the fake and on the real server."""

import csv
import time
from types import SimpleNamespace

import pytest

from adaptive.supplies.platforms import running
from tests.platforms.accounts import part
from tests.platforms.site import CLASSES, between_passes, truth
from tests.support import cli

MINUTE, DAY = 60, 24 * 3600
RUBRIC = """<View><Text name="text" value="$text"/>
<Choices name="topic" toName="text"><Choice value="no"/><Choice value="yes"/></Choices>
<Rating name="stars" toName="text" maxRating="5"/>
<Choices name="faults" toName="text" choice="multiple">
<Choice value="rude"/><Choice value="long"/></Choices></View>"""
PAIRWISE = """<View><Text name="text" value="$text"/><Text name="other" value="$ticket"/>
<Pairwise name="better" toName="text,other"/></View>"""


@pytest.fixture
def wait(monkeypatch):
    """Puts the job's clock ahead. The server's stays, so nobody seems active by that."""
    ahead = []
    clock = SimpleNamespace(time=lambda: time.time() + sum(ahead), monotonic=time.monotonic)
    monkeypatch.setattr(running, "time", clock)
    return ahead.append


def number(data):
    return int(data["text"].split()[-1])


def work(site, people, answer=truth):
    done = []
    while more := [one for person in people if (one := person.work(site.project, answer))]:
        done += more
    return done


def to_the_end(site, people, wait, step=11 * MINUTE, answer=truth):
    for _ in range(15):
        if (summary := site.once())["status"] == "done":
            return summary
        if not work(site, people, answer):
            wait(step)
    pytest.fail("The job does not end.")


def team_file(site, people):
    file = site.out.with_name("team.csv")
    file.write_text("email\n" + "".join(f"{person.email.upper()}\n" for person in people))
    return file


def test_three_accounts_finish_a_rubric_though_one_leaves_half_way(either_site, wait, monkeypatch):
    site = either_site(tasks=6, people=3, config=RUBRIC)
    site.flags = ["--votes-per-task", 3, "--policy", "fixed", "--open-votes", 3, "--json"]
    *stayers, leaver = site.people

    def answer(data):
        return [
            part("topic", choices=[truth(data)]),
            part("stars", "rating", rating=1 + number(data) % 5),
            part("faults", choices=["rude"] * (number(data) < 2)),
        ]

    def act(_):
        is_there = len(site.owner.annotations(site.project)) < 9
        if not work(site, [leaver] * is_there + stayers, answer):
            wait(DAY / 2)

    between_passes(monkeypatch, act)
    done = cli(*site.words())
    assert done.exit_code == 0, done.stderr
    assert f"Waiting for {leaver.email}." in done.stderr
    assert f"ended without '{leaver.email[:20]}" in done.stdout
    voters = [{each["completed_by"] for each in task["annotations"]} for task in site.tasks()]
    assert all(own >= {person.id for person in stayers} for own in voters)
    assert 12 < len(site.events("vote")) == sum(map(len, voters)) < 18
    assert site.open() == []
    with (site.out / "labels.csv").open() as file:
        rows = {(row["task"], row["question"]): row for row in csv.DictReader(file)}
    assert len(rows) == 6 * 4
    for n, task in enumerate(map(str, site.ids)):
        labels = [rows[task, name]["label"] for name in ("topic", "stars", "rude", "long")]
        assert labels == [CLASSES[n % 2], str(1 + n % 5), CLASSES[n < 2], "no"]
        assert float(rows[task, "stars"]["score"]) == pytest.approx(1 + n % 5, abs=0.5)


def test_a_pairwise_job_runs(either_site, wait):
    site = either_site(tasks=4, people=1, config=PAIRWISE)
    site.flags = ["--votes-per-task", 1]
    sides = ["left", "right"]

    def answer(data):
        return [part("better", "pairwise", selected=sides[number(data) % 2])]

    assert to_the_end(site, site.people, wait, answer=answer)["spent"] == 4
    assert [row["label"] for row in site.labels().values()] == sides * 2


@pytest.mark.parametrize("told_by", ["server", "--team"])
def test_no_vote_is_opened_that_no_member_can_give(either_site, wait, told_by):
    site = either_site(tasks=3, people=2)
    site.flags = ["--votes-per-task", 4, "--policy", "fixed"]
    site.flags += ["--team", team_file(site, site.people)] * (told_by == "--team")
    assert site.once()["waiting_for"] == sorted(person.email for person in site.people)
    assert [task["overlap"] for task in site.tasks()] == [2, 2, 2]
    summary = to_the_end(site, site.people, wait, step=0)
    assert (summary["spent"], summary["stop_reason"]) == (6, "finished")


def test_an_outsider_takes_no_members_place_and_is_not_paid(either_site, wait):
    site = either_site(tasks=3, people=3)
    *members, outsider = site.people
    site.flags = ["--votes-per-task", 2, "--policy", "fixed", "--team", team_file(site, members)]
    site.once()
    outsider.annotate(site.ids[0], "yes")
    summary = to_the_end(site, members, wait, step=0)
    assert (summary["spent"], summary["left_out"]) == (6, {"outsider": 1})
    assert {vote["worker"] for vote in site.events("vote")} == {str(one.id) for one in members}
    team_file(site, members[:1])
    assert site.once()["votes"] == 6


def test_a_passer_by_is_not_one_of_the_annotators(make_site, wait):
    site = make_site(tasks=3, people=2)
    site.flags = ["--budget", 9, "--policy", "fixed", "--annotators", 2]
    site.once()
    site.owner.annotate(site.ids[0], "yes")
    assert to_the_end(site, site.people, wait, step=0)["spent"] == 7


def test_a_name_without_an_account_is_refused(site):
    site.flags = ["--budget", 5, "--team", file := team_file(site, site.people)]
    file.write_text(file.read_text() + "nobody@example.org\n")
    assert "'nobody@example.org' has no account" in site.error()
    assert not (site.out / "job.json").exists()


def test_a_members_capacity_holds(make_site, wait):
    site = make_site(tasks=4, people=2)
    first, second = site.people
    (file := site.out.with_name("team.csv")).write_text(
        f"email,capacity\n{first.email},\n{second.email},0\n"
    )
    site.flags = ["--votes-per-task", 2, "--team", file]
    assert site.once()["waiting_for"] == [first.email]
    assert to_the_end(site, [first], wait, step=0)["spent"] == 4


def test_work_goes_to_those_who_are_there_and_comes_back_to_the_others(either_site, wait):
    site = either_site(tasks=6, people=2)
    site.flags = ["--votes-per-task", 2, "--policy", "fixed", "--open-votes", 2]
    keen, late = site.people
    for _ in range(8):
        summary = site.once()
        if not work(site, [keen]):
            wait(11 * MINUTE)
    assert (summary["spent"], summary["status"]) == (6, "waiting")
    assert (summary["waiting_for"], summary["absent"]) == ([late.email], [])
    assert to_the_end(site, [late], wait)["spent"] == 12


def test_a_holiday_ends_no_job(make_site, wait):
    site = make_site(tasks=6, people=3)
    site.flags = ["--votes-per-task", 2]
    for _ in range(4):
        assert site.once()["status"] == "waiting"
        wait(2 * DAY)
    assert to_the_end(site, site.people, wait)["spent"] == 12


def test_a_closed_tab_on_a_task_with_no_vote_holds_nothing_up(either_site, wait):
    site = either_site(tasks=6, people=3)
    site.flags = ["--votes-per-task", 2, "--open-votes", 3]
    leaver, *others = site.people
    site.once()
    locked = leaver.next_task(site.project)["id"]
    assert locked not in [each["task"] for each in work(site, others)]
    wait(11 * MINUTE)
    site.once()
    assert locked in [each["task"] for each in work(site, others)]
    assert to_the_end(site, others, wait, step=DAY)["overrun"] == 0


def test_the_money_of_a_locked_vote_goes_to_another_task(either_site, wait):
    site = either_site(tasks=4, people=3)
    for task in site.ids:
        site.owner.annotate(task, "yes")
    site.flags = ["--budget", 3, "--team", team_file(site, site.people)]
    leaver, *others = site.people
    site.once()
    locked = leaver.next_task(site.project)["id"]
    summary = to_the_end(site, others, wait)
    assert (summary["spent"], summary["overrun"], site.open()) == (3, 0, [])
    assert site.labels()[str(locked)]["votes"] == "1"


def test_somebody_who_is_kept_out_by_a_lock_is_given_other_work(make_site, wait):
    site = make_site(tasks=4, people=2)
    leaver, stayer = site.people
    for task in site.ids:
        site.owner.annotate(task, "yes")
    site.flags = ["--budget", 3, "--open-votes", 1, "--team", team_file(site, site.people)]
    site.once()
    work(site, [stayer])
    site.once()
    assert leaver.next_task(site.project)
    summary = to_the_end(site, [stayer], wait)
    assert (summary["spent"], summary["absent"]) == (3, [])


def test_a_job_ends_whose_last_task_stays_locked(make_site, wait):
    site = make_site(tasks=8, people=2)
    site.flags = ["--votes-per-task", 2, "--policy", "fixed", "--open-votes", 5]
    leaver, stayer = site.people
    for task in site.ids:
        site.owner.annotate(task, "yes")
    site.flags += ["--max-votes-per-task", 2, "--team", team_file(site, site.people)]
    site.once()
    assert leaver.next_task(site.project)
    assert to_the_end(site, [stayer], wait, step=2 * DAY)["spent"] == 7
