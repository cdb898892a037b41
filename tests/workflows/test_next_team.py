import json
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from adaptive import InputError, aggregate, next_round
from adaptive.io.team import read_team
from adaptive.policies import POLICIES
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TEAM = ["ann", "bo", "cy"]
TASKS = [f"t{n}" for n in range(30)]
NEW = {"tasks": TASKS, "classes": ["a", "b"]}


def votes_of(pairs):
    rng = np.random.default_rng(0)
    rows = [(task, who, "ab"[(int(task[1:]) + (rng.random() < 0.25)) % 2]) for task, who in pairs]
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


NOTHING = votes_of([])
ONCE = votes_of((task, TEAM[n % 3]) for n, task in enumerate(TASKS))
EVERYTHING = votes_of((task, who) for task in TASKS for who in TEAM)


def pairs_of(chosen):
    pairs = [(order.task, order.worker) for order in chosen if order.pool == "crowd"]
    assert len(set(pairs)) == len(pairs) == chosen.summary["votes"]
    return set(pairs)


def answered(votes):
    return set(zip(votes.task, votes.worker, strict=True))


@pytest.mark.parametrize("expert_price", [None, 5])
@pytest.mark.parametrize("policy", [name for name in POLICIES if not name.startswith("pac")])
def test_every_policy_keeps_to_the_team(policy, expert_price):
    team = {"ann": 3, "bo": 25, "cy": None, "di": 0}
    tasks = [*TASKS, *(f"t{n}" for n in range(30, 40))]
    chosen = next_round(ONCE, 50, team=team, tasks=tasks, policy=policy, expert_price=expert_price)
    load = Counter(who for _, who in pairs_of(chosen))
    assert pairs_of(chosen).isdisjoint(answered(ONCE))
    assert load["ann"] <= 3
    assert (load["di"], abs(load["bo"] - load["cy"]) <= 1) == (0, True)
    assert 10 <= load.total() + 5 * chosen.summary.get("expert_tasks", 0) <= 50


@pytest.mark.parametrize("expert_price", [None, 1000])
@pytest.mark.parametrize("seed", [0, 5, 6, 14])
def test_a_round_has_as_many_votes_as_the_maximum_flow(seed, expert_price):
    rng, people = np.random.default_rng(seed), [f"w{n}" for n in range(5)]
    had = rng.random((30, 5)) < rng.uniform(0.2, 1, 5)
    capacity, room = rng.integers(1, 20, 5), np.maximum(4 - had.sum(axis=1), 0)
    graph = np.zeros((37, 37), np.int32)
    graph[35, :30], graph[:30, 30:35], graph[30:35, 36] = room, ~had, capacity
    most = int(maximum_flow(csr_array(graph), 35, 36).flow_value)
    votes = votes_of((TASKS[task], people[who]) for task, who in np.argwhere(had))
    options = {"team": dict(zip(people, capacity, strict=True)), "expert_price": expert_price}
    # Beside an expert, `auto` wants only one vote for a task until it sees the answer.
    policies = ["fixed(overlap=4)", "fixed", *["auto"] * (not expert_price)]
    for size, policy in product((most, 500), policies):
        chosen = next_round(votes, size, policy=policy, max_votes_per_task=4, **options, **NEW)
        assert len(pairs_of(chosen) - answered(votes)) == most


def test_votes_that_only_a_full_person_could_give_go_to_other_tasks():
    split = [(t, who, label) for t in TASKS[:20] for who, label in (("bo", "a"), ("cy", "b"))]
    agreed = [(t, who, "ab"[n % 2]) for n, t in enumerate(TASKS[20:]) for who in ("ann", "bo")]
    votes = pd.DataFrame(split + agreed, columns=NOTHING.columns)
    chosen = next_round(votes, 8, team={"ann": 2, "bo": 9, "cy": 9})
    assert Counter(who for _, who in pairs_of(chosen)) == {"ann": 2, "cy": 6}


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json"])
def test_pending_tasks_are_not_ordered_again(tmp_path, ending):
    first, path = next_round(NOTHING, 18, team=TEAM, **NEW), tmp_path / f"round.{ending}"
    first.write(path)
    second = next_round(NOTHING, total_votes=30, team=TEAM, pending=path, **NEW)
    assert sorted(order.task for order in [*first, *second]) == sorted(TASKS)
    assert [share["pending"] for share in second.summary["team"]] == [6, 6, 6]
    rest = next_round(NOTHING, 99, team=TEAM, pending=[path, second], policy="fixed", **NEW)
    assert pairs_of(rest) == answered(EVERYTHING) - pairs_of(first) - pairs_of(second)
    over = next_round(NOTHING, 9, team=TEAM, pending=[first, second, rest], **NEW)
    assert (len(over), over.summary["advice"]["action"]) == (0, "wait")
    over.write(path)
    assert len(next_round(NOTHING, 9, team=TEAM, pending=path, **NEW)) == 9


def test_a_round_is_filled_in_as_votes_and_its_empty_rows_stay_pending(tmp_path):
    own = [(task, "x", "y", "z") for task in TASKS]
    tasks = write_votes(tmp_path / "t.csv", own, "task,worker,annotator,text")
    team, out = write_votes(tmp_path / "team.csv", zip(TEAM), "worker"), tmp_path / "1.csv"
    words = ("--tasks", tasks, "--team", team, "--class", "a", "--class", "b", "--total-votes", 40)
    cli_json("next", write_votes(tmp_path / "v.csv", []), *words, "--out", out)
    sheet = pd.read_csv(out, dtype=str)
    assert [*sheet][:4] + [*sheet][-1:] == ["task", "votes", "reason", "worker", "label"]
    sheet.loc[:19, "label"] = ["a", "b"] * 10
    sheet.to_csv(out, index=False)
    assert aggregate(out).summary["votes"] == 20
    found = cli_json("next", out, *words, "--pending", out, "--out", tmp_path / "2.csv")
    shares = [(share["votes_so_far"], share["pending"]) for share in found["team"]]
    assert (shares, found["total"]["spent"]) == ([(10, 0), (10, 0), (0, 10)], 30)
    second = pd.read_csv(tmp_path / "2.csv", dtype=str)
    assert len(answered(second) - answered(sheet)) == 10
    assert not second.reason.str.contains("'").any()  # which would quote the leading label
    next_round(out, 3, tasks=out, team=TEAM).write(tmp_path / "3.csv")
    assert [*pd.read_csv(tmp_path / "3.csv")] == [*sheet]


def test_an_answered_round_is_no_longer_pending():
    first = next_round(NOTHING, 30, team=TEAM, **NEW)
    votes = votes_of(sorted(pairs_of(first)))
    with_it, without = (next_round(votes, 9, team=TEAM, pending=p) for p in (first, None))
    assert (pairs_of(with_it), with_it.summary) == (pairs_of(without), without.summary)


def test_label_studio_entries_name_their_worker(tmp_path):
    (chosen := next_round(ONCE, 6, team=TEAM)).write(tmp_path / "r.json")
    data = [entry["data"] for entry in json.loads((tmp_path / "r.json").read_bytes())]
    assert {(d["adaptive_task"], d["adaptive_worker"]) for d in data} == pairs_of(chosen)


@pytest.mark.parametrize("team", [None, TEAM])
@pytest.mark.parametrize("policy", ["auto", "fixed", "interleave"])
def test_nothing_is_ordered_when_everybody_has_answered_everything(policy, team):
    chosen = next_round(EVERYTHING, 500, policy=policy, team=team)
    assert (len(chosen), chosen.summary["advice"]["action"]) == (0, "audit")
    assert ("add people" if team else "--open-crowd") in chosen.warnings[-1]


@pytest.mark.parametrize("team", [None, TEAM])
def test_the_expert_can_still_have_what_everybody_has_answered(team):
    summary = next_round(EVERYTHING, 20, team=team, expert_price=10).summary
    assert summary["votes"] == 0 < summary["expert_tasks"]


def test_without_a_team_a_task_gets_only_the_votes_that_are_left():
    chosen = next_round(EVERYTHING[:-4], 500)
    assert [(order.task, order.votes) for order in chosen] == [("t28", 1)]
    chosen = next_round(EVERYTHING[:-4], 500, tasks=TASKS)
    assert [(order.task, order.votes) for order in chosen] == [("t28", 1), ("t29", 3)]


def test_newcomers_keep_a_job_going():
    passers_by = votes_of((task, f"{task}-{n}") for task in TASKS for n in range(3))
    assert next_round(passers_by, 60).summary["votes"] == 60
    assert next_round(EVERYTHING, 60, open_crowd=True).summary["votes"] == 60
    assert {order.worker for order in next_round(EVERYTHING, 5, team=[*TEAM, "di"])} == {"di"}


def test_capacities_alone_size_the_round_and_ids_come_back_as_given():
    chosen = next_round(NOTHING, team={7: 2, 8: 5}, **NEW)
    assert Counter(chosen.to_frame().worker) == {7: 2, 8: 5}
    with pytest.raises(InputError, match="give everybody in the team a capacity"):
        next_round(NOTHING, team={7: 2, 8: None}, **NEW)


@pytest.mark.parametrize(
    "text",
    [
        "worker,capacity\nann,1200\nbo,\n",
        'Rota\n\nName;Capacity;Notes\r\n bo ;;new\r\n\r\nann;"1.200";\r\n',
        "capacity\tannotator_id\n1200.0\tann\n\tbo\n",
    ],
)
def test_a_team_as_people_save_it(tmp_path, text):
    (tmp_path / "team.csv").write_text(text)
    members, warnings = read_team(tmp_path / "team.csv", TEAM)
    assert ([(m.name, m.capacity) for m in members], warnings) == (
        [("ann", 1200), ("bo", None)],
        [],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker\nAnn", "write 'ann' alone"),
        ("worker\nann\nb o", "write 'bo' alone"),
        ("worker\ndi\nDi", "write 'di' alone"),
        ("worker\nann\nann", "row 3: 'ann' comes twice"),
        ("worker,capacity\nann,2.5", "row 2: the capacity '2.5'"),
        ("worker,capacity\nann,-1", "row 2: the capacity '-1'"),
        ("worker,capacity\nann,3\nTotal,3", "row 3: names nobody"),
        ("worker,capacity\nann,0", "nobody who can take a task"),
        ("worker,max tasks\nann,3", "head it 'capacity'"),
        ("ann\nbo", "found no worker column"),
    ],
)
def test_a_doubtful_team_is_refused(tmp_path, text, message):
    (team := tmp_path / "team.csv").write_text(text)
    votes = write_votes(tmp_path / "v.csv", ONCE.to_numpy())
    result = cli("next", votes, "--team", team, "--votes", 3, "--out", tmp_path / "r.csv")
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())


def test_a_pending_row_under_another_spelling_is_refused():
    with pytest.raises(InputError, match="has 'ann', and the job also has 'Ann'"):
        next_round(ONCE, 3, team=TEAM, pending={"task": ["t1"], "worker": ["Ann"]})


def test_a_team_of_strangers_draws_a_warning():
    assert "none of its people has voted" in next_round(ONCE, 3, team=["ann@x.org"]).warnings[0]


def test_the_order_of_the_team_changes_nothing():
    one, other = (next_round(ONCE, 20, team=team).to_frame() for team in (TEAM, TEAM[::-1]))
    assert one.equals(other)


def test_a_small_round_looks_past_thousands_of_full_tasks():
    labels = {"ann": "aab", "bo": "aba", "cy": "baa"}
    split = [(f"s{n}", who, labels[who][n % 3]) for n in range(2000) for who in TEAM]
    agreed = [(f"t{n}", who, "ab"[n % 2]) for n in range(400) for who in TEAM[:2]]
    votes = pd.DataFrame(split + agreed, columns=NOTHING.columns)
    assert next_round(votes, 5, policy="entropy").summary["votes"] == 5
