"""The marketplace works in bulk, and its log still reads as if it did not."""

import pytest

from tests.support import events_of, named

LARGE = {"tasks.count": 1500, "budget.votes_per_task": 3}


@pytest.fixture(scope="module", params=["mixed-difficulty", "marketplace"])
def events(request):
    return events_of(request.param, {**LARGE, "policy": "fixed"})


def test_lines_are_in_order_of_time(events):
    times = [event["time"] for event in events]
    assert times == sorted(times)


def test_a_page_is_handed_in_when_its_work_is_done(events):
    began = {
        (page["worker"], task): page["time"]
        for page in named(events, "page_assigned")
        for task in page["tasks"]
    }
    pages = {}
    for vote in named(events, "vote"):
        key = vote["worker"], began[vote["worker"], vote["task"]], vote["time"]
        pages[key] = pages.get(key, 0) + vote["seconds"]
    assert len(pages) > 400
    for (_, start, end), seconds in pages.items():
        assert end - start == pytest.approx(seconds, abs=0.011)  # each is rounded up


def test_a_policy_that_ignores_answers_buys_the_same_votes_without_batches(events, monkeypatch):
    monkeypatch.setattr("adaptive.supplies.marketplace.market._BATCH_SHARE", 0)
    one_by_one = events_of(events[0]["source"]["name"], {**LARGE, "policy": "fixed"})
    assert named(one_by_one, "vote") == named(events, "vote")


def test_checkpoints_on_a_sample_follow_those_on_every_task(events, monkeypatch):
    monkeypatch.setattr("adaptive.supplies.scoring._MOST_SCORED", 500)
    sampled = events_of(events[0]["source"]["name"], {**LARGE, "policy": "fixed"})
    whole, part = ([e["accuracy"] for e in named(log, "checkpoint")] for log in (events, sampled))
    assert part != whole
    for sample, point in zip(part, named(events, "checkpoint"), strict=True):
        scored = point["tasks"] / 3  # of those that have arrived
        assert sample == pytest.approx(point["accuracy"], abs=3 * (0.2 / scored) ** 0.5)
    assert part[-1] == whole[-1]


def test_free_answers_are_logged_beside_their_tasks_when_many_arrive_between_visits(tmp_path):
    (tmp_path / "job.toml").write_text(
        'policy = "fixed"\n'
        'tasks = { count = 2500, arrival = "poisson", per_hour = 100000 }\n'
        "budget.money = 10\n"
        "pools.crowd.visits_per_hour = 2\n"
        'pools.small = { role = "model", price = 0 }\n'
        'pools.large = { role = "model", price = 0 }\n'
    )
    events = events_of(str(tmp_path / "job.toml"))
    times = [event["time"] for event in events]
    assert len(named(events, "model_answer")) == 5000
    assert times == sorted(times)
