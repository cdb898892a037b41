import numpy as np
import pandas as pd
import pytest

import adaptive
from adaptive.io.loader import load
from adaptive.io.skills import MOST_ANSWERS, read_skills
from adaptive.io.votes.in_memory import Columns
from tests.support import cli, cli_json, write_votes

# Two workers who never agree: the votes alone cannot say who is right.
DISPUTE = [(t, w, "ab"[(t + n) % 2]) for t in range(10) for n, w in enumerate(["ann", "bo"])]


def imagined(skills, rows):
    return load(Columns(*zip(*rows, strict=True)), skills=skills).table.question.history


def test_earlier_votes_count_up_to_a_cap():
    table = {"worker": [1, 2, 3, 9], "skill": [0.8, 0.5, 0.9, 0.9], "votes": [9000, 4, 0, 50]}
    worker, truth, _ = imagined(table, [(0, w, "abca"[w]) for w in range(4)]).T
    assert np.bincount(worker, minlength=4).tolist() == [0, MOST_ANSWERS, 4, 0]
    assert np.ptp(np.bincount(truth)) <= 1


@pytest.mark.parametrize("skill", [0, 0.1, 0.25, 0.6, 1])
def test_the_imagined_answers_have_the_skill_whichever_way_workers_lean(skill):
    rows = [(task, worker, "aaabcd"[task]) for task in range(6) for worker in range(200)]
    _, truth, answer = imagined(dict.fromkeys(range(200), skill), rows).T
    assert np.mean(truth == answer) == pytest.approx(skill, abs=0.015)


def test_a_worker_who_gives_one_answer_is_not_imagined_to_toss_a_coin():
    rows = [(task, w, label) for task in range(200) for w, label in (("ann", "a"), ("bo", "b"))]
    assert np.mean(imagined({"ann": 0.5}, rows)[:, 2] == 0) > 0.9


@pytest.mark.parametrize("estimator", ["auto", "dawid-skene", "one-coin"])
@pytest.mark.parametrize(("good", "poor"), [("ann", "bo"), ("bo", "ann")])
def test_an_earlier_skill_settles_a_dispute(estimator, good, poor):
    skills = {good: 0.95, poor: 0.55}
    result = adaptive.aggregate(*zip(*DISPUTE, strict=True), estimator=estimator, skills=skills)
    assert result.labels == [label for _, worker, label in DISPUTE if worker == good]
    assert result.workers["votes"] == [10, 10]


def test_a_long_job_outweighs_an_earlier_skill():
    rng = np.random.default_rng(0)
    right = rng.random((600, 4)) < [0.5, 0.9, 0.9, 0.9]
    task, worker = np.indices(right.shape).reshape(2, -1)
    skills = pd.DataFrame({"worker": [0], "skill": [0.99], "votes": [100_000]})
    result = adaptive.aggregate(task, worker, (task + right.ravel()) % 2, skills=skills)
    assert result.workers["skill"][0] < 0.6


@pytest.mark.parametrize("name", ["workers.csv", "workers.xlsx"])
def test_next_and_aggregate_read_what_workers_wrote(tmp_path, name):
    earlier = [
        (t, w, "ab"[t // 2 % 2 * (w == "ann") or t % 2])
        for t in range(80)
        for w in ("ann", "bo", "cy", "di")
    ]
    skills, out = tmp_path / name, tmp_path / "out.csv"
    old = write_votes(tmp_path / "old.csv", earlier)
    cli_json("aggregate", old, "--out", tmp_path / "labels.csv", "--workers", skills)
    new = write_votes(tmp_path / "new.csv", [(1, "ann", "b"), (1, "bo", "a"), (2, "bo", "b")])
    cli_json("aggregate", new, "--out", out, "--skills", skills)
    assert out.read_text().splitlines()[1].startswith("1,a,")
    cli_json("next", new, "--votes", 1, "--out", out, "--overwrite", "--skills", skills)
    assert "now 'a'" in out.read_text()
    refused = cli("aggregate", new, "--out", skills, "--overwrite", "--skills", skills)
    assert "also an input" in refused.stderr


@pytest.mark.parametrize(("good", "poor"), [("ann", "bo"), ("bo", "ann")])
def test_next_buys_votes_where_the_poor_worker_stands_alone(tmp_path, good, poor):
    rows = [(f"{w}-{t}", w, "ab"[t % 2]) for t in range(20) for w in ("ann", "bo")]
    votes = write_votes(tmp_path / "votes.csv", rows)
    orders = adaptive.next_round(votes, 10, skills={good: 0.97, poor: 0.55})
    assert {order.task.partition("-")[0] for order in orders} == {poor}


def test_a_table_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    path = tmp_path / "workers.csv"
    path.write_text("May's workers\n\nSkill;Worker ID;Votes\n0,875;ann;1.250\n\n;bo;3\n1,000;cy;\n")
    assert read_skills(path)[1][""] == {"ann": (0.875, 1250), "cy": (1.0, None)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,skill\nann,85", "row 2: the skill '85' is not a number from 0 to 1"),
        ("worker,skill\nann,85%", "Write 85% as 0.85"),
        ("worker,skill\nann,nan", "from 0 to 1"),
        ("worker,skill\n,0.8", "no worker id"),
        ("worker,skill\nann,0.8\nann,0.7", "row 3: worker 'ann' comes twice"),
        ("worker,skill,votes\nann,0.8,-1", "not a number of votes"),
        ("worker,skill,votes\nann,0.8,inf", "not a number of votes"),
        ("worker,skill\nann,", "has no skills"),
        ("worker,votes\nann,3", "skill"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    (path := tmp_path / "workers.csv").write_text(text + "\n")
    with pytest.raises(adaptive.InputError, match=message):
        read_skills(path)


def test_skills_of_strangers_draw_a_warning():
    with pytest.warns(UserWarning, match="none of its workers has voted"):
        adaptive.aggregate(*zip(*DISPUTE, strict=True), skills={"ANN": 0.9})
