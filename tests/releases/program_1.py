"""A user's program, written against the first release's docs. It must keep working.

It uses each name, argument, member and flag that they show. Run it in an empty folder. Commands
must print at least the --json keys in keys_1.json, which are those that the docs describe.
"""

import io
import json
import runpy
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd

import adaptive
from adaptive import (
    AdaptiveCrowdError,
    Campaign,
    Estimate,
    Estimator,
    Gold,
    InputError,
    News,
    Page,
    PluginError,
    Policy,
    Pool,
    Terms,
    View,
    Votes,
)
from adaptive.testing import check_estimator, check_policy

KEYS = Path(__file__).with_name("keys_1.json")
LABEL_COLUMNS = ["task", "label", "confidence", "votes"]
SMALL = {"tasks.count": 20, "budget.votes_per_task": 3}
VOTES = [
    (f"t{task}", f"w{worker}", ["cat", "dog"][(task + ((task + worker) % 7 == 0)) % 2])
    for task in range(12)
    for worker in range(4)
]
TRUTH = {f"t{task}": ["cat", "dog"][task % 2] for task in range(12)}


class TwoAhead(Policy):
    def __init__(self, lead=2):
        self.lead = lead

    def unsettled(self):
        tasks = np.flatnonzero(self.view.leads() < self.lead).tolist()
        return sorted(tasks, key=self.view.asked)

    def fill(self, page):
        for task in self.unsettled():
            if not page.room():
                break
            if self.view.asked(task) == self.view.answered(task):
                page.add(task)

    def finished(self):
        return not self.unsettled()


class Curious(Policy):
    """Has every hook, and looks at all that it may."""

    default_estimator = "dawid-skene"

    def start(self):
        assert isinstance(self.view, View)
        self.heard, self.stopped = set(), False

    def observe(self, news):
        assert isinstance(news, News)
        kinds = ("arrived", "answered", "released", "changed", "left")
        self.heard |= {kind for kind in kinds if getattr(news, kind)}

    def fill(self, page):
        view, tasks = self.view, list(range(self.view.n_tasks))
        assert isinstance(page, Page)
        assert page.worker >= -1
        assert view.time >= 0
        assert view.budget >= view.money_left >= 0
        assert view.price() == view.price(pool=0) == 1_000_000
        for table in (view.support, view.probabilities):
            assert table().shape == (view.n_tasks, view.n_classes)
            assert table([0]).shape == (1, view.n_classes)
        for column in (view.leads, view.labels, view.prelabels):
            assert (len(column()), len(column([0]))) == (view.n_tasks, 1)
        refused = page.add_all(view.rng.permutation(tasks).tolist())
        assert sorted(page.tasks + refused) == tasks
        assert page.kinds == ["vote"] * len(page.tasks)
        view.decided(tasks=page.tasks, action="buy", reason="curious")

    def choose_worker(self, task, candidates):
        return candidates[0]

    def verdicts(self):
        return {0: 1}

    def stop(self):
        self.stopped = True


class Agreement(Estimator):
    def fit(self, votes, previous):
        assert isinstance(votes, Votes)
        assert len(votes.prelabel) == len(votes.known) == votes.n_tasks
        agreeing = votes.support[votes.task, votes.label] - 1
        others = votes.support.sum(axis=1)[votes.task] - 1
        skill = (np.bincount(votes.worker, agreeing, votes.n_workers) + 3) / (
            np.bincount(votes.worker, others, votes.n_workers) + 4
        )
        weight = np.log(skill * max(votes.n_classes - 1, 1) / (1 - skill))
        log_weights = np.zeros((votes.n_tasks, votes.n_classes))
        np.add.at(log_weights, (votes.task, votes.label), weight[votes.worker])
        return Estimate(log_weights, skill=skill)


class Broken(Policy):
    def fill(self, page):
        raise ValueError("broken")


def raises(error, call):
    try:
        call()
    except AdaptiveCrowdError as raised:
        return isinstance(raised, error)
    return False


def check_labels(labels, count):
    columns = (labels.tasks, labels.labels, labels.confidence, labels.votes)
    assert [len(column) for column in columns] == [count] * 4
    assert set(labels.labels) <= set(labels.classes)
    assert [(task, label) for task, label, _, _ in labels] == list(zip(*columns[:2], strict=True))
    assert list(labels.to_frame())[:4] == LABEL_COLUMNS


def plug_ins():
    check_policy(policy=TwoAhead)
    check_estimator(estimator=Agreement())


def simulating():
    scenario = adaptive.load_scenario(source="mixed-difficulty", changes=SMALL)
    shares = []
    fixed = scenario.changed(changes={"policy": "fixed"})
    outcome = adaptive.run(
        scenario=fixed, out="one", overwrite=True, xlsx=True, progress=shares.append
    )
    assert outcome.summary["spent"] == outcome.summary["budget"] == 60
    assert shares
    assert Path("one/labels.xlsx").exists()
    check_labels(outcome.labels, 20)
    check_labels(adaptive.run("votes.csv").labels, 12)
    findings = adaptive.compare(
        scenario=scenario,
        out="two",
        policies=["fixed", "lead"],
        votes_per_task=[1, 3],
        money=None,
        sweep={"tasks.count": [10]},
        replications=3,
        accuracy=0.8,
        level=0.9,
        precision=0.9,
        max_replications=3,
        copies=0,
        jobs=1,
        scheduler=None,
        overwrite=True,
        progress=shares.append,
    )
    assert findings["answer"]["headline"]
    assert not findings["failures"]
    assert raises(InputError, lambda: adaptive.load_scenario("no-such-scenario"))
    return {"adaptive.run": outcome.summary, "adaptive.compare": findings}


def aggregating():
    task, worker, label = zip(*VOTES, strict=True)
    assert adaptive.aggregate(task=task, worker=worker, label=label).labels[:2] == ["cat", "dog"]
    result = adaptive.aggregate(
        pd.DataFrame(VOTES, columns=["a", "b", "c"]),
        estimator=Agreement(),
        known={"t0": "dog"},
        prelabels=pd.Series(TRUTH),
        missing=["skip"],
        task_column="a",
        worker_column="b",
        label_column="c",
    )
    check_labels(result, 12)
    assert dict(zip(result.tasks, result.labels, strict=True)) == TRUTH | {"t0": "dog"}
    assert result.probabilities.shape == (12, 2)
    for table in (result.workers, result.workers_frame()):
        assert {"worker", "votes", "skill", "likely_spammer"} <= set(table)
    assert (len(result.dropped), len(result.warnings)) == (0, 0)

    answers = np.outer([1, -1, 1, -1], [1, 1, 1, -1])
    block = adaptive.estimate_matrix(matrix=answers, estimator="usvt(fallback=false)", p_obs=1.0)
    assert np.allclose(block.g_hat[1], answers)
    assert np.allclose(block.f_hat, [1, 1, 1, 0])
    assert np.allclose(block.delta_hat, 0.5)
    assert (len(block.sigma2_hat), len(block.labels), block.fallback) == (4, 4, None)


def live_jobs():
    terms = Terms(
        budget=50,
        expected_tasks=3,
        pools=(Pool(name="all", price=0.5, prices={"gold": 0.25}, size=9),),
        fee=1.0,
        max_votes_per_task=9,
        max_tasks_per_worker=9,
        gold=Gold(first=1, share=0.0, ban_below=0.5),
    )
    parts = {"policy": Curious(), "estimator": Agreement()}
    with Campaign(classes=["cat", "dog"], terms=terms, seed=1, log="job.jsonl", **parts) as job:
        job.add_tasks(["a", "b", "c"], prelabels={"a": "cat"}, features=np.eye(3), time=0)
        job.add_gold(answers={"g": "cat"})
        page = job.ask(worker="ann", limit=3, pool="all", time=1)
        assert [item.kind for item in page] == ["vote", "vote", "gold"]
        job.tell(votes=[(task, "ann", "cat") for task, _ in page], seconds=[1, 2, 3], time=7)
        job.record(votes=[("a", "bo", "cat")], pool="all")
        job.expire(task=job.ask(None, 1)[0].task, worker=None, time=8)
        job.leave(worker="ann", time=9)
        job.exhaust(task="c", time=9)
        job.ask()
        assert (job.spent, job.in_flight, job.satisfied) == (2.5, 1, False)
        check_labels(job.labels(), 3)
    assert parts["policy"].heard == {"arrived", "answered", "released", "changed", "left"}
    Campaign.resume("job.jsonl", policy=Curious(), estimator=Agreement()).close()
    policy = Curious()
    with Campaign.resume(log="job.jsonl", policy=policy, estimator=Agreement()) as job:
        job.tell([(page[0].task, "ann", "cat")])
        assert (job.spent, job.in_flight) == (2.5, 1)
        assert job.finish(time=10).labels[0] == "dog"
    assert policy.stopped

    broken = Campaign(["cat", "dog"], Terms(budget=1), policy=Broken())
    broken.add_tasks(["a"])
    assert raises(PluginError, broken.ask)


def command(line):
    """`python -m adaptive`, without the time that it takes to start Python."""
    sys.argv = ["adaptive-crowd", *line.split()]
    with redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_module("adaptive", run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                raise AssertionError(f"{line} gave {stop.code}") from stop
    return printed.getvalue()


def commands():
    assert adaptive.__version__ in command("--version")
    assert "--scheduler" in command("compare --help")
    read = "--task-column task --worker-column worker --label-column label --missing skip"
    sizes = "--tasks 20 --price 0.5 --fee 0.2 --jobs 1"
    pilot = f"votes.csv {read} --truth truth.csv {sizes}"
    small = "mixed-difficulty --set tasks.count=20 --seed 1"
    replay = f"votes.csv {read} --truth truth.csv --choose-workers"
    lines = {
        "inspect": f"votes.csv {read}",
        "inspect zooniverse": "zooniverse.csv --question T0 --workflow 10",
        "calibrate": f"{pilot} --out job.toml --overwrite",
        "plan budget": f"mixed-difficulty {sizes} --seed 1 --budget 12 --policy fixed",
        "plan accuracy": f"{pilot} --accuracy 0.99 --deadline 5d --policy fixed "
        "--set budget.max_votes_per_task=1",
        "plan deadline": f"{small} --accuracy 0.6 --deadline 0.0001 --policy fixed --jobs 1",
        "next": f"votes.csv {read} --votes 5 --out round.csv --overwrite --tasks tasks.csv "
        "--policy auto --estimator auto --class cat --class dog --prelabels known.csv "
        "--max-votes-per-task 6 --seed 1",
        "aggregate": f"votes.csv {read} --out labels.csv --estimator mine:Agreement --overwrite "
        "--workers workers.csv --known known.csv --prelabels known.csv --truth truth.csv",
        "run": f"{small} --policy mine:TwoAhead(lead=3) --estimator majority --votes-per-task 3 "
        "--out run --overwrite --xlsx",
        "run replay": f"{replay} --policy mine:Curious --budget 24 --out replay",
        "compare": f"{small} --policy fixed --policy mine:TwoAhead --estimator majority "
        "--votes-per-task 1 --votes-per-task 3 --sweep pools.crowd.price=1,2 --replications 3 "
        "--accuracy 0.8 --level 0.9 --precision 0.9 --max-replications 3 --jobs 1 "
        "--out comparison --overwrite",
        "compare replay": f"{replay} --policy fixed --budget 24 --replications 2 --copies 1 "
        "--out replays",
        "report": "run --markdown --charts svg --show-workers",
        "explain": "replay t1",
        "bounds": f"{small} --error 0.2 --constant 1 --rank 1 --simulate",
        "bounds unsimulated": f"{small} --no-simulate",
    }
    printed = {
        name: json.loads(command(f"{name.split()[0]} {words} --json"))
        for name, words in lines.items()
    }
    assert list(pd.read_csv("round.csv"))[:3] == ["task", "votes", "reason"]
    for labels in ("labels.csv", "run/labels.csv"):
        assert list(pd.read_csv(labels))[:4] == LABEL_COLUMNS
    for name in ("events.jsonl", "labels.xlsx", "report.html", "report.md", "charts"):
        assert Path("run", name).exists(), name
    return printed


def write_inputs():
    pd.DataFrame(VOTES, columns=["task", "worker", "label"]).to_csv("votes.csv", index=False)
    pd.DataFrame(TRUTH.items(), columns=["task", "truth"]).to_csv("truth.csv", index=False)
    Path("tasks.csv").write_text("task\nt1\nt2\nnew\n")
    Path("known.csv").write_text("task,label\nt1,dog\n")
    exports = Path(__file__).parents[1] / "io" / "exports"
    shutil.copy(exports / "zooniverse_classifications.csv", "zooniverse.csv")
    shutil.copy(__file__, "mine.py")


def keys_of(value, above=""):
    """Dotted paths, at every depth."""
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, above)}
    if not isinstance(value, dict):
        return set()
    below = (keys_of(item, f"{above}{key}.") for key, item in value.items())
    return {f"{above}{key}" for key in value}.union(*below)


def main():
    write_inputs()
    plug_ins()
    aggregating()
    live_jobs()
    found = {name: keys_of(value) for name, value in (simulating() | commands()).items()}
    for name, promised in json.loads(KEYS.read_text()).items():
        assert found[name] >= set(promised), (name, set(promised) - found[name])
    print("Everything works.")


if __name__ == "__main__":
    main()
