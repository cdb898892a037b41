"""A policy cannot reach the truth, and is not scored on truth that it was given."""

from tests.support import events_of, named, write_votes


def test_the_policy_is_not_given_the_seed_that_made_the_world():
    seeds = [
        events_of("mixed-difficulty", {"tasks.count": 5, "seed": seed})[0]["policy_seed"]
        for seed in range(3)
    ]
    assert len(set(seeds)) == 3
    assert min(seeds) > 10**6


def test_tasks_that_served_as_gold_are_not_scored(tmp_path):
    votes = write_votes(tmp_path / "v.csv", [(t, w, t % 2) for t in range(30) for w in range(3)])
    truth = write_votes(tmp_path / "truth.csv", [(t, t % 2) for t in range(30)], "task,truth")
    events = events_of(votes, {"replay.truth": str(truth), "gold.questions": 8, "policy": "fixed"})
    assert len(named(events, "gold_added")[0]["answers"]) == 8
    assert events[-1]["scored_tasks"] == 22
