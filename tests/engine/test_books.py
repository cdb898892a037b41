import json

import numpy as np
import pytest

from adaptive import Campaign, Gold, InputError, PluginError, Policy, Pool, Terms
from adaptive.reporting import read_results, write_report

TASKS = [f"t{number}" for number in range(30)]
EXPERTS = (Pool(), Pool(name="expert", price=5, role="expert"))


def job(policy="fixed(overlap=2)", tasks=("a", "b"), budget=100, log=None, **terms):
    campaign = Campaign(["no", "yes"], Terms(budget=budget, **terms), policy=policy, log=log)
    campaign.add_tasks(tasks)
    return campaign


def label_of(campaign, task):
    return next(label for name, label, _, _ in campaign.labels() if name == task)


def work(campaign, workers, answer=lambda task, worker: "yes"):
    for worker in workers:
        page = campaign.ask(f"w{worker}", 10, time=600 * worker)
        campaign.tell([(task, f"w{worker}", answer(task, worker)) for task, _ in page])
        campaign.leave(f"w{worker}")


def test_a_late_vote_is_refused_until_the_buyer_agrees_to_overrun(tmp_path):
    campaign = job(tasks=["a"], budget=1, max_votes_per_task=1, log=tmp_path / "events.jsonl")
    campaign.ask("ann", time=0)
    assert campaign.expire_older_than(60, time=59) == []
    assert campaign.expire_older_than(60, time=60) == [("a", "ann", "crowd", "vote", 0)]
    campaign.ask("bo")
    with pytest.raises(InputError, match=r"expired.*unasked=True"):
        campaign.tell([("a", "bo", "no"), ("a", "ann", "no")])
    assert campaign.spent == 0
    campaign.tell([("a", "ann", "no")], unasked=True)
    assert (campaign.spent, campaign.overrun) == (1, 1)
    campaign.tell([("a", "bo", "no")])
    campaign.finish()
    report = write_report(tmp_path, read_results(tmp_path)).read_text(encoding="utf-8")
    assert "The job overran its budget of 1 vote by 1 vote." in report


def test_a_vote_of_the_crowd_never_takes_an_experts_assignment():
    campaign = job("fixed(overlap=1,pool=expert)", pools=EXPERTS)
    campaign.record([("b", "ann", "no")])
    assert campaign.ask(None, 1, pool="expert") == [("a", "vote")]
    with pytest.raises(InputError, match="not assigned"):
        campaign.tell([("a", "ann", "no")])
    campaign.tell([("a", "bo", "no")], unasked=True, pool="crowd")
    assert (campaign.spent, campaign.in_flight) == (1, 1)
    campaign.tell([("a", "dr", "yes")], pool="expert")
    assert (campaign.spent, campaign.in_flight, label_of(campaign, "a")) == (6, 0, "yes")


def test_a_late_answer_of_a_model_is_paid_once_and_survives_a_new_class(tmp_path):
    pools, log = (Pool(), Pool(name="llm", price=0.25, role="model")), tmp_path / "log"
    with job("auto", pools=pools, log=log) as campaign:
        answer = [("a", "llm", {"no": 0.1, "yes": 0.9})]
        with pytest.raises(InputError, match="unasked=True"):
            campaign.tell(answer)
        campaign.tell(answer * 2, unasked=True)
        campaign.add_class("maybe")
        campaign.tell([*answer, ("b", "llm", {"maybe": 1})], unasked=True)
    with Campaign.resume(log) as campaign:
        assert (campaign.spent, campaign.labels().labels) == (0.5, ["yes", "maybe"])


def test_recording_a_held_task_keeps_the_vote_and_frees_the_money():
    campaign = job(tasks=["a"], budget=1)
    campaign.ask("ann")
    campaign.record([("a", "ann", "yes")])
    assert (campaign.votes(), campaign.spent) == ([("a", "ann", "yes")], 0)
    assert campaign.ask("bo") == [("a", "vote")]


def test_assignments_for_anybody_keep_to_each_workers_cap():
    campaign = job(tasks=TASKS, max_tasks_per_worker=2, pools=(Pool(size=3),))
    tasks = [task for task, _ in campaign.ask(None, 50)]
    assert len(set(tasks)) == len(tasks) == 6
    with pytest.raises(InputError, match="max_tasks_per_worker"):
        campaign.tell([(task, "ann", "no") for task in tasks[:3]])
    campaign.tell([(task, "ann", "no") for task in tasks[:2]])
    assert campaign.ask(None, 50) == []


@pytest.mark.parametrize(
    "call",
    [
        lambda c, bad: c.add_tasks(["c", bad]),
        lambda c, bad: c.add_gold({bad: "no"}),
        lambda c, bad: c.add_class(bad),
        lambda c, bad: c.ask(bad),
        lambda c, bad: c.tell([("a", bad, "no")], unasked=True),
        lambda c, bad: c.record([("a", bad, "no")]),
        lambda c, bad: Campaign([bad], Terms(budget=1), log=f"{c._file.path}2"),
        lambda c, bad: job(pools=(Pool(name=bad),), log=f"{c._file.path}2"),
    ],
)
def test_half_a_character_is_refused_and_the_job_goes_on(call, tmp_path):
    with job(log=tmp_path / "log") as campaign:
        with pytest.raises(InputError, match="surrogate"):
            call(campaign, "x\ud83d")
        campaign.tell([(task, "zoë😀", "no") for task, _ in campaign.ask("zoë😀", 5)])
    with Campaign.resume(tmp_path / "log") as campaign:
        assert campaign.votes() == [("a", "zoë😀", "no"), ("b", "zoë😀", "no")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        *((lambda c, x=x: c.top_up(x), "amount must") for x in (0, -1, np.nan, np.inf, "5", True)),
        (lambda c: c.expire_older_than(-1), "seconds must"),
        (lambda c: c.add_class(3), "must be text"),
        (lambda c: c.amend("a", "ann", None), "no vote"),
        (lambda c: c.tell([], pool="crwod"), "Did you mean"),
    ],
)
def test_a_slip_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(job())


@pytest.mark.parametrize("policy", ["auto", "fixed", "lead", "static", "delta", "interleave"])
def test_a_top_up_is_spent_across_the_tasks(policy):
    campaign, rng = job(policy, TASKS, budget=90), np.random.default_rng(0)

    def answer(task, worker):
        return "yes" if rng.random() < 0.7 else "no"

    work(campaign, range(80), answer)
    before = campaign.labels().votes
    campaign.top_up(90)
    work(campaign, range(80, 200), answer)
    assert before.sum() <= 90
    assert 170 <= campaign.spent <= campaign.budget == 180
    assert (campaign.labels().votes > before).sum() >= 10


@pytest.mark.parametrize(
    "policy", ["auto", "fixed(overlap=2)", "lead(by=2)", "quorum", "dynamic-overlap", "opt-kg"]
)
def test_a_policy_buys_again_for_a_task_whose_votes_were_deleted(policy):
    campaign = job(policy, TASKS, max_votes_per_task=2)
    work(campaign, range(40))
    spent = campaign.spent
    for task, worker, _ in campaign.votes():
        if task == "t7":
            campaign.amend(task, worker, None)
    work(campaign, range(40, 50))
    assert {task for task, worker, _ in campaign.votes() if int(worker[1:]) >= 40} == {"t7"}
    assert campaign.spent == spent + 2


@pytest.mark.parametrize("estimator", ["majority", "auto", "dawid-skene"])
def test_amended_votes_give_the_labels_of_a_job_that_got_them_so(estimator):
    rng = np.random.default_rng(0)
    amended, fresh = (Campaign(["no", "yes"], Terms(budget=0), estimator=estimator) for _ in "ab")
    amended.add_tasks(TASKS)
    amended.record([(t, w, ["no", "yes"][rng.integers(2)]) for t in TASKS for w in "vwxyz"])
    before = list(amended.labels())
    amended.add_class("maybe")
    amended.labels()
    for task, worker, _ in amended.votes()[::3]:
        amended.amend(task, worker, [None, "no", "maybe"][rng.integers(3)])
    fresh.add_class("maybe")
    fresh.add_tasks(TASKS)
    fresh.record(amended.votes())
    assert [row[:2] for row in amended.labels()] == [row[:2] for row in fresh.labels()]
    assert amended.labels().confidence == pytest.approx(fresh.labels().confidence, abs=1e-3)
    assert list(amended.labels()) != before


def test_an_experts_label_goes_with_their_vote():
    campaign = job(pools=EXPERTS)
    campaign.record([("a", worker, "no") for worker in "xyz"])
    campaign.tell([("a", "dr", "no")], unasked=True, pool="expert")
    campaign.amend("a", "dr", "yes")
    assert label_of(campaign, "a") == "yes"
    campaign.amend("a", "dr", None)
    assert (label_of(campaign, "a"), campaign.spent) == ("no", 5)


def test_threshold_follows_a_top_up_and_a_deleted_answer_of_an_expert():
    campaign = job("threshold", pools=EXPERTS)
    assert campaign.ask(None, 1, pool="expert") == [("a", "vote")]
    campaign.top_up(1)
    assert campaign.ask(None, 5, pool="expert") == [("b", "vote")]
    campaign.tell([("a", "dr", "no"), ("b", "dr", "no")])
    assert campaign.ask(None, 5, pool="expert") == []
    campaign.amend("b", "dr", None)
    assert campaign.ask(None, 5, pool="expert") == [("b", "vote")]


def test_a_gold_answer_that_nobody_asked_for_is_refused_unless_it_is_to_be_paid():
    campaign = job()
    campaign.add_gold({"g": "yes"})
    with pytest.raises(InputError, match="unasked=True"):
        campaign.tell([("g", "ann", "yes")])
    assert campaign.spent == 0
    campaign.tell([("g", "ann", "yes")], unasked=True)
    assert campaign.spent == 1


def test_an_edited_gold_answer_can_ban():
    campaign = job(gold=Gold(first=1))
    campaign.add_gold({"g": "yes"})
    assert ("g", "gold") in campaign.ask("ann", 2)
    campaign.tell([("g", "ann", "yes")])
    campaign.amend("g", "ann", "no")
    assert campaign.ask("ann") == []


def test_a_policy_that_cannot_take_a_class_leaves_the_job_as_it_was():
    campaign = job("pac-baseline", tasks=[])
    with pytest.raises(InputError, match="two classes"):
        campaign.add_class("maybe")
    assert campaign.labels().classes == ["no", "yes"]


class Fails(Policy):
    def fill(self, page):
        page.add(0)
        self.view.decided([0], "buy", "it is first")
        if page.worker == 0:
            raise RuntimeError("half way")


def test_a_policy_that_fails_keeps_no_money(tmp_path):
    unlogged, logged = job(Fails(), budget=1), job(Fails(), budget=1, log=tmp_path / "log")
    content = (tmp_path / "log").read_bytes()
    for campaign in (unlogged, logged):
        with pytest.raises(PluginError, match="half way"):
            campaign.ask("ann")
    assert unlogged.ask("bo") == [("a", "vote")]
    with pytest.raises(InputError, match="resume"):
        logged.ask("bo")
    assert (tmp_path / "log").read_bytes() == content


def test_a_wrong_count_of_lines_is_not_taken_for_a_crash(tmp_path):
    log = tmp_path / "log"
    with job(log=log) as campaign:
        work(campaign, range(2))
    first, call, *rest = log.read_text().splitlines(keepends=True)
    log.write_text(
        text := "".join([first, json.dumps(json.loads(call) | {"lines": 99}), "\n", *rest])
    )
    with pytest.raises(InputError, match="line 2 is damaged"):
        Campaign.resume(log)
    assert log.read_text() == text


@pytest.mark.parametrize("door", ["tell", "record"])
def test_an_experts_answer_is_final_whichever_way_it_comes(door):
    pools = (Pool(), Pool(name="expert", price=5, role="expert"))
    campaign = Campaign(["no", "yes"], Terms(budget=99, pools=pools), estimator="majority")
    campaign.add_tasks(["a"])
    options = {"unasked": True} if door == "tell" else {}
    getattr(campaign, door)([("a", "dr", "yes")], pool="expert", **options)
    campaign.record([("a", f"w{n}", "no") for n in range(9)])
    assert [row[:3] for row in campaign.labels()] == [("a", "yes", 1.0)]


def test_a_worker_whose_first_vote_was_refused_is_a_newcomer_still():
    pools = (Pool(), Pool(name="gpt", price=0.1, role="model"), Pool(name="dear", price=9))
    campaign = Campaign(["no", "yes"], Terms(budget=99, pools=pools), policy="fixed")
    campaign.add_tasks(["a"])
    with pytest.raises(InputError, match="not assigned"):
        campaign.tell([("a", "ann", "yes"), ("a", "gpt", "yes")])
    assert campaign.ask("ann") == [("a", "vote")]
    assert [held.pool for held in campaign.open_assignments()] == ["crowd"]
