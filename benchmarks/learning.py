"""Labels that pac-interleave and pac-baseline need for the same error on `halfspace`."""

from pathlib import Path

import altair as alt
import numpy as np
from scipy.interpolate import make_interp_spline

from benchmarks.common import margin, mean, print_table, replicate

CHART = Path(__file__).parents[1] / "docs" / "img" / "learning.svg"
TARGET = 0.002
# By ε. The baseline's runs are dear at small ε, so it has fewer there.
INTERLEAVE_SEEDS = {0.2: 16, 0.1: 16, 0.05: 16, 0.01: 10, TARGET: 10}
BASELINE_SEEDS = {0.2: 16, 0.05: 16, 0.01: 8, TARGET: 2}


def runs(policy, epsilon, early, seeds):
    changes = {"policy": f"{policy}(epsilon={epsilon}, stop_early={str(early).lower()})"}
    if epsilon != TARGET:
        changes |= {"tasks.count": 6000, "learning.test_examples": 30_000}
    summaries = replicate("halfspace", changes, seeds)
    return [{**run["learning"], "votes": run["votes"]} for run in summaries]


def baseline_cost(early):
    """Labels for a mean error. Error falls as c/examples, so all sizes share in estimating c."""
    sizes = [runs("pac-baseline", eps, early, seeds) for eps, seeds in BASELINE_SEEDS.items()]
    products = [[run["error"] * run["examples"] for run in size] for size in sizes]
    pooled = np.concatenate(products)
    by_size = ", ".join(f"{np.mean(size):.1f}" for size in products)
    print(f"stop_early={early}: c = {pooled.mean():.2f} ± {margin(pooled):.2f} ({by_size})")
    logs = np.log([(mean(size, "examples"), mean(size, "votes")) for size in sizes])
    line = make_interp_spline(*logs.T, k=1)
    return lambda error: float(np.exp(line(np.log(pooled.mean() / error))))


def draw(points):
    log = alt.Scale(type="log", nice=False, padding=15)
    lines = alt.Chart(alt.Data(values=points)).mark_line(point=True)
    lines = lines.encode(
        alt.X("epsilon:Q", scale=log, title="Target error ε").axis(values=[*INTERLEAVE_SEEDS]),
        alt.Y("gain:Q", scale=log, title="Baseline's labels ÷ pac-interleave's"),
        alt.Color("votes:N", title=None).scale(range=["#0072b2", "#d55e00"]),
    )
    even = alt.Chart(alt.Data(values=[{"gain": 1}])).mark_rule(strokeDash=[4, 4]).encode(y="gain:Q")
    title = "At equal mean error, interleaving wins above the dashed line"
    (lines + even).properties(width=460, height=280, title=title).save(CHART)


def main():
    rows, points = [], []
    for early in (False, True):
        cost = baseline_cost(early)
        name = "Stopped early" if early else "Full panels"
        for epsilon, seeds in INTERLEAVE_SEEDS.items():
            seeds = 100 if (epsilon, early) == (TARGET, False) else seeds
            results = runs("pac-interleave", epsilon, early, seeds)
            errors, votes = np.array([run["error"] for run in results]), mean(results, "votes")
            needed = cost(errors.mean())
            points.append({"epsilon": epsilon, "gain": needed / votes, "votes": name})
            error = f"{errors.mean():.5f} ± {margin(errors):.5f}"
            reached = f"{(errors <= epsilon).sum()} of {seeds}"
            costs = (f"{votes:,.0f}", f"{needed:,.0f}", f"{needed / votes:.1f}")
            rows.append((name, epsilon, reached, error, *costs))
    header = ("Votes", "ε", "Error ≤ ε", "Mean error", "Labels", "Baseline needs", "Times fewer")
    print_table(header, rows)
    draw(points)


if __name__ == "__main__":
    main()
