import json

import numpy as np
import pytest

from adaptive import Campaign, InputError, Terms
from adaptive.reporting import read_results, write_report
from tests.support import events_of, named

POLICIES = ["auto", "fixed", "delta", "interleave", "dynamic-overlap", "static", "opt-kg"]
DECISIONS = ("page_assigned", "worker_turned_away", "decided", "worker_banned", "task_labelled")
TASKS = [f"t{number}" for number in range(40)]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def decisions(events):
    return [event for event in events if event["event"] in DECISIONS]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_live_campaign_decides_as_the_simulation_did(policy, tmp_path, monkeypatch):
    # Both then hear of each page as it is handed in.
    monkeypatch.setattr("adaptive.supplies.marketplace.market._BATCH_SHARE", 0)
    changes = {"policy": policy, "tasks.count": 80, "gold.questions": 10, "seed": 3}
    start, *events = events_of("marketplace", changes)
    log = tmp_path / "events.jsonl"
    live = Campaign(
        start["classes"], Terms(**start["terms"]), policy=policy, seed=start["policy_seed"], log=log
    )
    for event in events:
        time, task, worker = event["time"], event.get("task"), event.get("worker")
        match event["event"]:
            case "task_arrived":
                live.add_tasks([task], time=time)
            case "gold_added":
                live.add_gold(event["answers"])
            case "page_assigned" | "worker_turned_away":
                live.ask(worker, event["limit"], pool=event["pool"], time=time)
            case "vote":
                live.tell([(task, worker, event["label"])], time=time)
            case "assignment_expired":
                live.expire(task, worker, time=time)
            case "worker_left":
                live.leave(worker, time=time)
            case "run_finished":
                live.finish(time=time)
    assert len(named(events, "page_assigned")) > 20
    assert decisions(lines(log)) == decisions(events)


def start(log, policy="auto"):
    campaign = Campaign(["no", "yes"], Terms(budget=150), policy=policy, log=log)
    campaign.add_tasks(TASKS)
    return campaign


def answers(page, worker):
    rng = np.random.default_rng(int(worker[1:]))
    wrong = rng.random(len(TASKS)) < 0.25
    return [(t, worker, ["no", "yes"][(int(t[1:]) + wrong[int(t[1:])]) % 2]) for t, _ in page]


def work(campaign, visits):
    for visit in visits:
        worker = f"w{visit % 23}"
        campaign.tell(answers(campaign.ask(worker, 4, time=visit * 600), worker))
        campaign.leave(worker)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_crash_changes_nothing(policy, tmp_path):
    whole, broken = tmp_path / "whole.jsonl", tmp_path / "broken.jsonl"
    for log in (whole, broken):
        campaign = start(log, policy)
        work(campaign, range(13))
        votes = answers(campaign.ask("w99", 3), "w99")
        campaign.tell(votes[:1])
        if log == broken:
            campaign.close()
            log.write_bytes(log.read_bytes() + b'{"event":"vote","time":84')
            campaign = Campaign.resume(log)
        campaign.tell(votes)  # the service cannot know which of them were logged
        work(campaign, range(13, 90))
        campaign.finish()
    assert len(votes) == 3
    assert broken.read_bytes() == whole.read_bytes()


def test_a_log_cut_at_any_byte_resumes_with_the_whole_calls_that_it_holds(tmp_path):
    whole, ends = tmp_path / "log", []
    with start(whole) as campaign:
        for visit in range(14):
            ends.append(whole.stat().st_size)
            page = campaign.ask(f"w{visit}", 4)
            ends.append(whole.stat().st_size)
            campaign.tell(answers(page, f"w{visit}"))
    content = whole.read_bytes()
    first = content.index(b"\n")
    ends += [first + 1, len(content)]
    for cut in [first, *np.random.default_rng(0).integers(first, len(content), 12)]:
        (log := tmp_path / f"{cut}.jsonl").write_bytes(content[:cut])
        with Campaign.resume(log) as campaign:
            assert campaign.spent == len(named(lines(log), "vote"))
            assert content.startswith(log.read_bytes())
            assert len(log.read_bytes()) == max(end for end in ends if end <= cut + 1)


@pytest.mark.parametrize("policy", POLICIES)
def test_another_policy_takes_over_votes_and_open_assignments(policy, tmp_path):
    log = tmp_path / "events.jsonl"
    with start(log, "lead") as campaign:
        work(campaign, range(12))
        held, dropped = campaign.ask("w98", 4), campaign.ask("w99", 4)
        spent = campaign.spent
    with Campaign.resume(log, policy=policy) as campaign:
        assert (campaign.spent, campaign.in_flight) == (spent, 8)
        work(campaign, range(12, 14))
        campaign.tell(answers(held, "w98"))
        for task, _ in dropped:
            campaign.expire(task, "w99")
        work(campaign, range(14, 20))
    with Campaign.resume(log) as campaign:
        work(campaign, range(20, 120))
        campaign.finish()
    events = lines(log)
    pairs = [(vote["task"], vote["worker"]) for vote in named(events, "vote")]
    assert [event["policy"]["name"] for event in named(events, "policy_replaced")] == [policy]
    assert 140 <= len(set(pairs)) == len(pairs) == events[-1]["spent"] <= 150


def test_a_log_opens_when_the_policy_has_changed_its_mind(tmp_path):
    log = tmp_path / "events.jsonl"
    with start(log, "fixed(overlap=3, in_turn=true)") as campaign:
        work(campaign, range(25))
        before = list(campaign.labels())
    log.write_bytes(log.read_bytes().replace(b'"overlap":3', b'"overlap":1', 1))
    content, count = log.read_bytes(), len(lines(log))
    with Campaign.resume(log) as campaign:
        assert list(campaign.labels()) == before
        assert campaign.spent == 100
        assert log.read_bytes() == content
        campaign.ask("newcomer")
    assert [line["event"] for line in lines(log)[count : count + 2]] == ["call", "policy_replaced"]


def test_a_finished_log_gives_its_labels_and_a_report(tmp_path):
    log = tmp_path / "events.jsonl"
    campaign = start(log)
    work(campaign, range(30))
    labels, content = campaign.finish(), log.read_bytes()
    again = Campaign.resume(log)
    assert [row[:2] for row in again.labels()] == [row[:2] for row in labels]
    with pytest.raises(InputError, match="finished"):
        again.ask("w")
    assert log.read_bytes() == content
    assert "Live job" in write_report(tmp_path, read_results(tmp_path)).read_text()


def test_a_log_has_one_writer_and_is_never_overwritten(tmp_path):
    log = tmp_path / "events.jsonl"
    with start(log), pytest.raises(InputError, match="another campaign"):
        Campaign.resume(log)
    with pytest.raises(InputError, match="resume"):
        start(log)
    Campaign.resume(log).close()


def test_after_a_failed_write_only_the_log_counts(tmp_path, monkeypatch):
    log = tmp_path / "events.jsonl"
    campaign = start(log)
    votes = answers(campaign.ask("w1", 2), "w1")

    class FullDisk:
        def write(self, line):
            raise OSError(28, "No space left on device")

        def close(self):
            pass

    campaign._file._file.close()
    monkeypatch.setattr(campaign._file, "_file", FullDisk())
    with pytest.raises(OSError, match="No space"):
        campaign.tell(votes)
    with pytest.raises(InputError, match="resume"):
        campaign.tell(votes)
    with Campaign.resume(log) as campaign:
        campaign.tell(votes)
        assert campaign.spent == 2


def test_recorded_votes_change_the_next_decision():
    campaign = Campaign(["no", "yes"], Terms(budget=100))
    campaign.add_tasks(TASKS)
    campaign.ask(None, 1)
    campaign.record([(task, f"w{n}", "yes") for task in TASKS[:30] for n in range(5)])
    assert {task for task, _ in campaign.ask(None, 2)} <= set(TASKS[30:])


def test_a_finished_log_gives_the_labels_that_it_logged_and_not_todays(tmp_path):
    log = tmp_path / "events.jsonl"
    campaign = start(log)
    work(campaign, range(10))
    classes, events = campaign.finish().classes, lines(log)
    for final in named(events, "task_labelled"):  # as another release's estimator might have it
        final.update(label=classes[classes.index(final["label"]) - 1], confidence=0.6543)
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    labels, keys = Campaign.resume(log).labels(), ("task", "label", "confidence", "votes")
    assert list(labels) == [tuple(map(final.get, keys)) for final in named(events, "task_labelled")]
    assert labels.probabilities.sum(axis=1) == pytest.approx(1)
