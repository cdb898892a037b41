import pytest
from scipy import stats

from adaptive.reporting import read_results
from adaptive.reporting.report.conclusion import conclude
from adaptive.reporting.statistics.paired import find_contests, next_look

# Seeds differ far more than policies do, so only pairing can tell the policies apart.
SCORES = {
    "auto": [0.72, 0.93, 0.815, 0.88],
    "delta": [0.73, 0.91, 0.81, 0.87],
    "fixed": [0.67, 0.88, 0.77, 0.825],
}


def read(logs, scores, budgets=(3,), **summary):
    for budget in budgets:
        for policy, values in scores.items():
            for replication, accuracy in enumerate(values):
                if accuracy is not None:
                    logs.write(
                        policy, budget, replication, accuracy=accuracy, tasks=1000, **summary
                    )
    return read_results(logs.folder)


@pytest.mark.parametrize("budgets", [(3,), (3, 5)])
def test_intervals_are_scipys_paired_ones_shared_among_all_pairs(logs, budgets):
    contests = find_contests(read(logs, SCORES, budgets))
    differences = [d for contest in contests for d in contest.differences]
    assert len(differences) == 3 * len(budgets)
    for d in differences:
        test = stats.ttest_rel(SCORES[d.first.policy], SCORES[d.other.policy])
        assert d.interval == pytest.approx(test.confidence_interval(1 - 0.05 / len(differences)))
        assert d.clear == (test.pvalue < 0.05 / len(differences))


def test_a_winner_must_clearly_beat_every_rival(logs):
    results = read(logs, SCORES)
    verdict = find_contests(results)[0].row()
    assert (verdict["winner"], verdict["contenders"]) == (None, ["auto", "delta"])
    assert conclude(results).headline.startswith("No clear winner")


def test_pairing_finds_a_lead_though_the_policies_own_intervals_overlap(logs):
    results = read(logs, {policy: SCORES[policy] for policy in ("auto", "fixed")})
    auto, fixed = results.settings
    assert auto.score.low < fixed.score.high
    assert conclude(results).headline.startswith("Use auto")


def test_a_seed_that_one_policy_lacks_is_left_out_of_the_pair(logs):
    (d,) = find_contests(read(logs, {"a": [0.9, 0.1, 0.8], "b": [0.5, None, 0.5]}))[0].differences
    assert (d.pairs, d.mean) == (2, pytest.approx(0.35))


@pytest.mark.parametrize(
    "scores",
    [
        {"a": [0.9], "b": [0.5]},
        {"a": [0.901, 0.801], "b": [0.9, 0.8]},
        dict.fromkeys("ab", [1] * 4),
    ],
    ids=["one replication", "one task twice", "equal"],
)
def test_no_spread_is_not_certainty(logs, scores):
    assert not find_contests(read(logs, scores))[0].clear


def test_the_replications_advised_are_the_fewest_that_would_settle_it(logs):
    auto, delta = SCORES["auto"], SCORES["delta"]
    (contest,) = find_contests(read(logs, {"auto": auto, "delta": delta}))
    t_of_one = stats.ttest_rel(auto, delta).statistic / 2
    enough = next(n for n in range(2, 999) if t_of_one * n**0.5 > stats.t.ppf(0.975, n - 1))
    assert contest.more_needed == enough - 4


def test_the_next_look_is_after_doubling_at_most(logs):
    contests = find_contests(read(logs, {policy: SCORES[policy] for policy in ("auto", "delta")}))
    margin = contests[0].differences[0].margin()
    assert [next_look(contests, 4, margin * share) for share in (1, 0.99, 0.01)] == [None, 5, 8]


def test_unequal_spends_are_pointed_out(logs):
    read(logs, {"fixed": SCORES["fixed"]}, spent=3.0)
    cautions = conclude(read(logs, {"auto": SCORES["auto"]}, spent=2.0)).cautions
    assert "auto spent 2.00 and fixed spent 3.00" in cautions[0]
