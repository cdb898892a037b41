"""Each policy's cost to reach the target."""

from adaptive.reporting import verdicts
from adaptive.reporting.costs import costs_to_target
from adaptive.reporting.figures import Section
from adaptive.reporting.results import Results


def section(results: Results) -> Section | None:
    costs = costs_to_target(results)
    if not costs:
        return None
    text = (
        "Costs are read between the budgets that were run, and never beyond them: more budgets "
        f"turn a bound into a figure. Brackets hold {verdicts.level(results.plan)} intervals."
    )
    if not results.plan.target:
        text = f"The target is what {costs[0].baseline} reached at its largest budget. {text}"
    title = f"Cost to reach the target {results.measure}"
    return Section("target", title, text, [], table=verdicts.cost_table(costs))
