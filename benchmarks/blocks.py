"""Denoising and adapting on `spammer-hammer`."""

from benchmarks.common import cost_at_error, margin, mean, print_table, replicate

SEEDS = 4
CURVES = {
    "static(estimator=majority)": [64],
    "static": [64, 224, 320],
    "delta": [80, 112],
    "delta(estimator=usvt)": [80, 112],
    "delta(estimator=usvt,anchors=0)": [112],
}

if __name__ == "__main__":
    errors, rows = {}, []
    for policy, budgets in CURVES.items():
        for votes in budgets:
            changes = {"policy": policy, "budget.votes_per_task": votes}
            runs = replicate("spammer-hammer", changes, SEEDS)
            errors[policy, votes] = error = mean(runs, "loss")
            rows.append(
                (f"`{policy}`", votes, f"{error:.4f} ± {margin([r['loss'] for r in runs]):.4f}")
            )
    print_table(("Policy", "Votes per task", "Error"), rows)
    for policy in ("static", "delta", "delta(estimator=usvt)"):
        budgets = CURVES[policy]
        needed = cost_at_error(0.01, [errors[policy, votes] for votes in budgets], budgets)
        print(f"For 1% error, {policy} needs {needed:.0f} votes")
    ratio = errors["static", 64] / errors["static(estimator=majority)", 64]
    print(f"At 64 votes, usvt has {ratio:.2f} of majority's error")
