from collections import Counter

import numpy as np
import pytest

from adaptive.data.errors import InputError, PluginError
from adaptive.experiments.run import run
from adaptive.reporting import read_results
from adaptive.reporting.report.conclusion import conclude
from tests.support import events_of, named, scenario, summary_of

SMALL = {
    "tasks.count": 1500,
    "learning.test_examples": 5000,
    "policy": "pac-interleave(epsilon=0.05)",
}


class Stubborn:
    def fit(self, features, labels):
        pass

    def predict(self, features):
        return features[:, 0] > 0


class Broken(Stubborn):
    def fit(self, features, labels):
        raise RuntimeError("no")


def using(learner):
    return {"policy": f"pac-interleave(epsilon=0.05, hypothesis='{__name__}:{learner}')"}


def test_the_summary_agrees_with_the_log():
    events = events_of("halfspace", SMALL)
    votes, learning = named(events, "vote"), events[-1]["learning"]
    assert learning["error"] <= 0.05
    kinds = sum(map(Counter, learning["labels_by_phase"].values()), Counter())
    assert kinds == Counter(vote["kind"] for vote in votes)
    assert learning["heaviest_load"] == max(Counter(vote["worker"] for vote in votes).values())
    assert len({(vote["task"], vote["worker"]) for vote in votes}) == len(votes)
    assert len(named(events, "task_labelled")) == 1500


@pytest.mark.parametrize(
    ("changes", "ending"),
    [
        (using("Stubborn"), "no_disagreement"),
        ({"tasks.count": 1, "budget.money": 100}, "out_of_tasks"),
        ({"budget.money": 300}, "cut_short"),
        (
            {"learning.concept": "threshold", "policies.pac-interleave.weak_factor": 20}
            | {"policies.pac-interleave.sample_factor": 0.01},
            "no_mistakes_found",
        ),
    ],
)
def test_each_dead_end_is_named(changes, ending):
    assert summary_of("halfspace", SMALL | changes)["learning"]["ending"] == ending


def test_an_inconsistent_set_gives_a_classifier_and_a_warning():
    changes = {"policy": "pac-baseline(epsilon=0.02, panel=3)", "platform.page_size": 5}
    summary = summary_of("halfspace", SMALL | changes)
    assert summary["learning"]["training_mistakes"]["h1"] > 0
    assert "contradicts" in summary["warnings"][-1]
    assert summary["accuracy"] > 0.85


def test_features_from_a_file_and_a_policy_that_only_labels(tmp_path):
    rows = np.random.default_rng(0).random((500, 2))
    np.savetxt(tmp_path / "x.csv", rows, delimiter=",", header="a,b", comments="")
    (tmp_path / "s.toml").write_text("policy = 'fixed'\n[learning]\nfeatures = 'x.csv'\n")
    summary = summary_of(tmp_path / "s.toml")
    assert (summary["tasks"], summary["learning"]["test_examples"]) == (400, 100)
    assert summary["accuracy"] > 0.9


def test_bad_input_and_bad_learners_are_named():
    for key in ("pools.crowd.skill.alpha", "policies.pac-baseline.alpha"):
        with pytest.raises(InputError, match="above 1/2"):
            scenario("halfspace", {key: 0.5})
    with pytest.raises(InputError, match=r"\[learning\]"):
        scenario("marketplace", {"policy": "pac-baseline"})
    with pytest.raises(PluginError, match="Broken raised RuntimeError"):
        summary_of("halfspace", SMALL | using("Broken"))


def test_the_report_does_not_warn_of_the_examples_that_a_learner_leaves_alone(tmp_path):
    assert run(scenario("halfspace", SMALL), tmp_path).summary["tasks_without_votes"]
    cautions = conclude(read_results(tmp_path)).cautions
    assert not [caution for caution in cautions if "no vote" in caution]
