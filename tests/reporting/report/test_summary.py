from adaptive.reporting import read_results
from adaptive.reporting.report.conclusion import conclude


def summary(logs, **accuracies):
    for policy, values in accuracies.items():
        for replication, value in enumerate(values):
            logs.write(policy, 3, replication, accuracy=value)
    return conclude(read_results(logs.folder))


def test_a_single_run_states_its_outcome(logs):
    logs.write(stop_reason="deadline", tasks_without_votes=2)
    result = summary(logs)
    assert result.sentences == [
        "At a budget of 3 votes per task, delta spent 3.00 in your currency on 30 votes in 2.0 "
        "hours and reached 90.0% accuracy."
    ]
    assert result.cautions == [
        "The run stopped at the deadline.",
        "2 of the tasks got no vote, and still count in accuracy.",
    ]


def test_a_clear_lead_is_named(logs):
    result = summary(logs, delta=[0.90, 0.91, 0.92], fixed=[0.70, 0.71, 0.72])
    assert result.headline == "Use delta at 3 votes per task for 91.0% accuracy"
    assert "88.5% to 93.5%" in result.sentences[0]


def test_a_lead_within_chance_names_no_winner(logs):
    result = summary(logs, delta=[0.90, 0.91, 0.92], fixed=[0.89, 0.90, 0.91])
    assert result.headline.startswith("No clear winner")


def test_one_replication_admits_chance(logs):
    assert "chance" in summary(logs, delta=[0.9], fixed=[0.8]).sentences[-1]


def test_a_cut_off_run_is_not_ranked(logs):
    logs.cut(logs.write("fixed", events=[logs.checkpoint(1, 0.99)]))
    assert summary(logs, delta=[0.9]).headline.startswith("delta reached 90.0%")


def test_a_different_order_at_another_budget_is_mentioned(logs):
    logs.write("delta", 1, accuracy=0.6)
    logs.write("fixed", 1, accuracy=0.7)
    last = summary(logs, delta=[0.9], fixed=[0.8]).sentences[-1]
    assert last.startswith("The order varies: fixed came first at a budget of 1 vote per task")


def test_truth_for_only_some_tasks_is_mentioned(logs):
    logs.write(scored_tasks=4)
    assert "on the 4 of 10 tasks whose truth is known" in summary(logs).cautions[0]


def test_a_target_puts_costs_first(logs):
    start = {"comparison": {"target": 0.8}}
    for policy, scores in (("delta", (0.75, 0.875)), ("fixed", (0.7, 0.85))):
        for budget, score in zip((2, 4), scores, strict=True):
            logs.write(policy, budget, start=start, spent=budget, accuracy=score, tasks=9999)
    cheapest, second, *_ = summary(logs).sentences
    assert "delta looked cheapest, at a spend of about 2.50" in cheapest
    assert second == "The next cheapest was fixed, at a spend of about 3.00."
