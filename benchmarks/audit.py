"""How often the audit's promise breaks, and how many checks it asks for."""

import numpy as np

from adaptive.io.options import ReadOptions
from adaptive.io.tasks.model_answers import read_model
from adaptive.io.tasks.task_values import read_column
from adaptive.theory.audit import RIGHT, WRONG, allowance, checks_under, design, progress
from benchmarks.common import CROWDS, margin, print_table

ACCURACY, TRIALS = 0.95, 2000
KINDS = ("right", "useless", "reversed", "equal")


def trials(confidence, wrong, count, rng):
    """For each audit of these labels: the checks, the errors that remain, and the rounds."""
    plan = design(confidence, ACCURACY)
    order = np.argsort(-confidence, kind="stable")
    tied = len(np.unique(confidence)) < len(confidence)
    results = []
    for trial in range(count):
        if tied and trial % max(count // 200, 1) == 0:  # sorting takes longer than the audit
            order = np.lexsort((rng.random(len(wrong)), -confidence))
        errors = wrong[order]
        outcomes = np.where(errors, np.int8(WRONG), np.int8(RIGHT))
        asked, rounds = progress(plan, rng.random(len(wrong)), outcomes)
        results.append((np.count_nonzero(asked), np.count_nonzero(errors & ~asked), rounds))
    return np.array(results).T


def labels(kind, tasks, errors, rng):
    """Confidences, and which labels are wrong: exactly `errors` of them."""
    doubts = rng.beta(0.5, 0.5 * (tasks - errors) / errors, tasks) + 1e-9
    wrong = np.zeros(tasks, bool)
    wrong[rng.choice(tasks, errors, replace=False, p=doubts / doubts.sum())] = True
    confidence = {
        "right": 1 - doubts,
        "useless": rng.uniform(0.5, 1, tasks),
        "reversed": doubts,
        "equal": np.full(tasks, 0.9),
    }
    return confidence[kind], wrong


def promise(rng):
    for tasks in (50, 50_000):
        allowed = allowance(tasks, ACCURACY)
        for errors in (allowed + 1, int(1.1 * allowed) + 2, tasks // 5):
            runs = (trials(*labels(kind, tasks, errors, rng), TRIALS, rng) for kind in KINDS)
            yield f"{tasks:,}", f"{errors:,}", *(f"{np.mean(r[1] > allowed):.1%}" for r in runs)


def good_labels(rng):
    for kind in KINDS:
        checks, _, _ = trials(*labels(kind, 50_000, 500, rng), TRIALS, rng)
        yield (
            kind,
            f"{np.median(checks):.0f}",
            f"{checks.mean():.0f}",
            f"{np.mean(checks < 500):.1%}",
        )


def real_sets(rng):
    for name in ("imagenetv2", "stance"):
        folder = CROWDS.parent / "assisted" / f"check-{name}"
        model = read_model(str(folder / "labels.csv"), ReadOptions())
        truth, _ = read_column(str(folder / "truth.csv"), "truth")
        wrong = np.array([truth[task] for task in model.tasks]) != np.array(model.labels)
        checks, left, rounds = trials(model.values, wrong, TRIALS, rng)
        tasks, plan = len(wrong), design(model.values, ACCURACY)
        yield (
            name,
            f"{1 - wrong.mean():.1%}",
            f"{checks_under(plan, model.values) / tasks:.1%}",
            f"{checks.mean() / tasks:.1%} ± {100 * margin(checks / tasks):.1f}",
            f"{np.mean(left > plan.allowed):.1%}",
            rounds.max(),
        )


def main():
    rng = np.random.default_rng(0)
    print_table(["Tasks", "Wrong labels", *KINDS], promise(rng))
    print_table(["Confidences", "Median checks", "Mean", "Under 500"], good_labels(rng))
    if CROWDS.is_dir():
        header = ["Set", "Right before", "Forecast", "Checked", "Broken", "Most rounds"]
        print_table(header, real_sets(rng))


if __name__ == "__main__":
    main()
