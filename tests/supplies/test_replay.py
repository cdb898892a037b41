from collections import Counter

import numpy as np
import pytest

from tests.support import CROWDS, events_of, named, needs_crowds, summary_of, write_votes

ROWS = [(f"t{t}", f"w{w}", "ab"[t * w % 3 == 0]) for t in range(30) for w in range(1 + t % 5)]


@pytest.mark.parametrize("policy", ["fixed", "static", "delta", "interleave"])
def test_nothing_is_invented_and_running_out_is_counted(tmp_path, policy):
    path = write_votes(tmp_path / "v.csv", ROWS)
    events = events_of(
        path, {"policy": f"{policy}(estimator=majority)", "budget.votes_per_task": 20}
    )
    bought = [(vote["task"], vote["worker"], vote["label"]) for vote in named(events, "vote")]
    assert sorted(bought) == sorted(ROWS)
    assert events[-1]["tasks_exhausted"] == 30
    assert (events[-1]["accuracy"], events[-1]["agreement"]) == (None, 1.0)


def test_each_recorded_vote_is_as_likely_to_come_first(tmp_path):
    path = write_votes(tmp_path / "v.csv", [(t, w, w % 2) for t in range(2000) for w in range(4)])
    events = events_of(path, {"policy": "fixed", "budget.votes_per_task": 1})
    assert all(430 < n < 570 for n in Counter(v["worker"] for v in named(events, "vote")).values())


def test_the_order_of_rows_does_not_matter(tmp_path):
    logs = [
        named(events_of(write_votes(tmp_path / name, rows), {"budget.votes_per_task": 2}), "vote")
        for name, rows in (("a.csv", ROWS), ("b.csv", ROWS[::-1]))
    ]
    assert logs[0] == logs[1]


@needs_crowds
def test_five_vote_majority_on_rte_matches_the_published_figure():
    changes = {"policy": "fixed", "replay.truth": str(CROWDS / "rte/truth.csv")}
    runs = [summary_of(CROWDS / "rte/label.csv", {**changes, "seed": n}) for n in range(10)]
    assert np.mean([run["accuracy"] for run in runs]) == pytest.approx(0.848, abs=0.01)
