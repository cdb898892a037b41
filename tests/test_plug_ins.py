import json
import re
from itertools import count

import numpy as np
import pytest

from adaptive import Estimate, Estimator, Policy
from adaptive.estimators import ESTIMATORS
from adaptive.policies import POLICIES
from adaptive.testing import check_estimator, check_policy
from tests.faults.commands import finish
from tests.support import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/how-to/plug-ins.md").read_text(), re.S)
CALLS = count()


@pytest.mark.parametrize("name", [name for name in POLICIES if not name.startswith("pac-")])
def test_our_policies_pass(name):
    check_policy(name)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_our_estimators_pass(name):
    check_estimator(name)


def test_plug_ins_in_the_current_folder_work_in_parallel(tmp_path):
    (tmp_path / "mine.py").write_text("\n".join(EXAMPLES[:2]))
    words = (
        "compare mixed-difficulty --policy mine:TwoAhead(lead=3) --estimator mine:Agreement "
        "--jobs 2 --replications 2 --votes-per-task 6 --set tasks.count=60 --out out --json"
    )
    done = finish(words, tmp_path)
    assert done.code == 0, done.stderr
    (row,) = json.loads(done.stdout)["settings"]
    assert row["replications"] == 2
    assert row["accuracy"] > 0.85


def evenly(self, page):
    for task in sorted(range(self.view.n_tasks), key=self.view.asked):
        page.add(task)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"fill": lambda self, page: None}, "bought no votes"),
        ({"fill": lambda self, page: page.add(0)}, "of the labels are right"),
        ({"fill": lambda self, page: page.add(next(CALLS) % 59)}, "two runs with one seed"),
        ({"fill": lambda self, page: page.add(self.view.n_tasks)}, "asked for task 60"),
        (
            {
                "fill": lambda self, page: page.worker > 2 and evenly(self, page),
                "finished": lambda self: True,
            },
            "finished.. was true",
        ),
        ({"start": lambda self: 1 / self.view.budget}, "on no votes.*ZeroDivisionError"),
    ],
)
def test_broken_policies_fail(methods, message):
    with pytest.raises(AssertionError, match=f"Broken fails .*{message}"):
        check_policy(type("Broken", (Policy,), {"fill": evenly, **methods}))


def late_votes_count_more(votes):
    weights = votes.support.copy()
    weights[votes.task, votes.label] += np.arange(len(votes.task)) / 300
    return Estimate(weights)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda votes: votes.support, "must return an Estimate"),
        (lambda votes: Estimate(votes.support.T), "gave shape"),
        (lambda votes: Estimate(votes.support * np.nan), "NaN"),
        (lambda votes: Estimate(-votes.support), "of the labels are right"),
        (lambda votes: Estimate(votes.support * (1 + 1 / (1 + next(CALLS)))), "two fits"),
        (lambda votes: Estimate(votes.support, skill=[0.5]), "skill needs one number"),
        (lambda votes: votes.support.sort(), "read-only"),
        (late_votes_count_more, "order of the votes"),
    ],
)
def test_broken_estimators_fail(fit, message):
    broken = type("Broken", (Estimator,), {"fit": lambda self, votes, previous: fit(votes)})
    with pytest.raises(AssertionError, match=f"Broken fails .*{message}"):
        check_estimator(broken)
