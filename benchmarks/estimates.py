"""Whether estimates' intervals hold, how wide they are, and what the models are worth.

pip install '.[benchmarks]' && python -m benchmarks.estimates [TRIALS]

A trial draws tasks at random and one recorded vote on each. The target is the mean over all tasks
of each task's mean vote. `ppi-python` gets the same draws, with one model at a time.
"""

import sys
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import t

from adaptive.io.loader import load
from adaptive.theory.estimates import fit, fit_classes
from benchmarks.common import CROWDS, in_parallel, print_table

JUDGED = CROWDS.parent / "judged"
SETS = ("summeval", "stars", "relevance", "stance", "bias-team", "llmfao", "claims", "pandalm")
# These had no part in the design. The number is that of the question.
OTHERS = (("stories", 0), ("rubric", 0), ("bias-crowd", 0), ("abuse-level", 0), ("summeval", 1))
ORDERED = {"summeval", "stars", "relevance", "stories", "rubric", "abuse-level"}
LEVEL, VOTES, GROUP, RARE = 0.9, 100, 20, 0.02
LEAST_COVERED, MEAN_WORTH, LEAST_WORTH = 0.88, 1.45, 0.97


class Job(NamedTuple):
    """With `classes`, votes are their numbers, and the outcome is whether a vote is for class 0."""

    votes: np.ndarray  # tasks × votes, with NaN after a task's last
    predictors: np.ndarray
    guesses: np.ndarray  # each model's own guess at the outcome, for the rival
    classes: int | None

    def outcomes(self, votes):
        return np.where(np.isnan(votes), np.nan, votes == 0) if self.classes else votes

    @property
    def means(self):
        return np.nanmean(self.outcomes(self.votes), axis=1)

    def fit(self, votes):
        if self.classes:
            return fit_classes(votes, self.predictors, self.classes)[0]
        return fit(votes, self.predictors, (np.nanmin(self.votes), np.nanmax(self.votes)))


def read(name, question=0):
    """The mean rating, or the share of the commonest class, on one question."""
    files = [JUDGED / name / "label.csv", *sorted((JUDGED / name).glob("model-*.csv"))]
    frames = [pd.read_csv(file) for file in files]
    if "question" in frames[0]:
        asked = sorted(frames[0].question.unique())[question]
        frames = [frame[frame.question == asked] for frame in frames]
    votes, *models = frames
    classes = None if name in ORDERED else votes.label.value_counts().index
    label = votes.label if classes is None else classes.get_indexer(votes.label)
    votes = votes.assign(label=label, turn=votes.groupby("task").cumcount())
    wide = votes.pivot(index="task", columns="turn", values="label")
    if classes is None:
        rows = [m.set_index("task").label.reindex(wide.index).to_numpy()[:, None] for m in models]
    else:
        table = load(files[0], model=files[1:]).table
        tasks = pd.Index(table.tasks).get_indexer(wide.index.astype(str))
        order = pd.Index(table.questions[0].classes).get_indexer(classes)
        rows = [model.values[tasks][:, order] for model in table.questions[0].models.values()]
    guesses = [np.nan_to_num(each[:, :1], nan=np.nanmean(each[:, 0])) for each in rows]
    columns = (np.hstack([np.empty((len(wide), 0)), *each]) for each in (rows, guesses))
    return Job(wide.to_numpy(float), *columns, None if classes is None else len(classes))


def useless(job, rng):
    """The models answer other tasks than those that they are given."""
    order = rng.permutation(len(job.votes))
    return job._replace(predictors=job.predictors[order], guesses=job.guesses[order])


def rare(job, rng):
    """The share of the class or the top rating, with most such votes turned so that 2% are left."""
    votes = job.votes.copy()
    if not job.classes:
        votes = np.where(np.isnan(votes), np.nan, votes < np.nanmax(votes))
    task, turn = rng.permutation(np.argwhere(votes == 0)).T
    share = np.cumsum(1 / np.isfinite(votes).sum(axis=1)[task]) / len(votes)
    votes[task[share > RARE], turn[share > RARE]] = 1
    return job._replace(votes=votes, classes=job.classes or 2)


def draw(job, tasks, rng):
    outcome = np.full(len(job.votes), np.nan)
    outcome[tasks] = job.votes[tasks, rng.integers(np.isfinite(job.votes[tasks]).sum(axis=1))]
    return outcome


def ends(number):
    return number.value, number.low, number.high


def plain(seen, level):
    half = t.ppf((1 + level) / 2, len(seen) - 1) * seen.std(ddof=1) / len(seen) ** 0.5
    return seen.mean(), seen.mean() - half, seen.mean() + half


def rival(seen, guess, rest, level):
    from ppi_py import ppi_mean_ci

    low, high = (end.item() for end in ppi_mean_ci(seen, guess, rest, alpha=1 - level))
    return (low + high) / 2, low, high


class Score(NamedTuple):
    covered: float
    width: float
    error: float  # mean squared


def score(trials, target):
    value, low, high = np.moveaxis(np.array(trials), -1, 0)
    covered = (low <= target + 1e-12) & (target - 1e-12 <= high)
    return Score(covered.mean(), np.mean(high - low), np.mean((value - target) ** 2))


def overall(job, rng, trials, level=LEVEL, votes=VOTES, with_rival=False):
    """Our score, that of the votes alone, and the rival's with each model."""
    ours, alone, theirs = [], [], []
    for _ in range(trials):
        drawn = draw(job, rng.choice(len(job.votes), votes, replace=False), rng)
        outcome, inside = job.outcomes(drawn), ~np.isnan(drawn)
        ours.append(ends(job.fit(drawn).mean(level)))
        alone.append(plain(outcome[inside], level))
        models = job.guesses.T if with_rival else ()
        theirs.append([rival(outcome[inside], g[inside], g[~inside], level) for g in models])
    target = job.means.mean()
    return [score(each, target) for each in (ours, alone, *zip(*theirs, strict=True))]


def grouped(job, rng, trials):
    """Groups that differ, so that the models' errors differ too: one group, and a difference."""
    noisy = job.means + rng.normal(0, job.means.std(), len(job.means))
    group = np.argsort(np.argsort(noisy)) * (VOTES // GROUP) // len(noisy)
    masks = [group == number for number in range(VOTES // GROUP)]
    targets = np.array([job.means[mask].mean() for mask in masks])
    ours, alone, gaps = [], [], []
    for _ in range(trials):
        tasks = [rng.choice(np.flatnonzero(mask), GROUP, replace=False) for mask in masks]
        fitted = job.fit(draw(job, np.concatenate(tasks), rng))
        ours.append([ends(fitted.mean(LEVEL, mask)) for mask in masks])
        alone.append([plain(fitted.outcome[each], LEVEL) for each in tasks])
        gaps.append(ends(fitted.difference(LEVEL, masks[-1], masks[0])))
    worst = min(score(np.array(ours)[:, g], target).covered for g, target in enumerate(targets))
    gap = score(gaps, targets[-1] - targets[0])
    return score(ours, targets)._replace(covered=worst), score(alone, targets), gap


def measure(name, trials, with_rival):
    job, rng = read(name), np.random.default_rng(0)
    return (
        overall(job, rng, trials, with_rival=with_rival),
        overall(useless(job, rng), rng, trials),
        overall(rare(job, rng), rng, trials),
        grouped(job, rng, trials),
    )


def elsewhere(name, question, trials):
    job, rng = read(name, question), np.random.default_rng(1)
    return [overall(job, rng, trials, *terms) for terms in ((0.8, 200), (0.95, 30), (0.99, 100))]


def cell(one, alone):
    return f"{one.covered:.1%} ({one.width / alone.width:.2f})"


def main(trials):
    with_rival = find_spec("ppi_py") is not None
    results = in_parallel(measure, [(name, trials, with_rival) for name in SETS])
    print(
        f"Coverage of {LEVEL:.0%} intervals (width, as a share of Student's on the votes alone)\n"
    )
    header = ["Set", "As it is", "Useless models", "Class of 2%", "Worst group of 20"]
    rows = [
        [name, *(cell(*case[:2]) for case in cases)]
        + [f"{one.covered:.1%}" for one in (cases[3][2], cases[2][1])]
        for name, cases in zip(SETS, results, strict=True)
    ]
    print_table([*header, "Difference", "Student's, class of 2%"], rows)

    print("Plain votes that one vote is worth, by squared error\n")
    worth = {"Ours": [], "Ours, useless models": []}
    for (ours, alone, *theirs), (blind, blind_alone), *_ in results:
        worth["Ours"].append(alone.error / ours.error)
        worth["Ours, useless models"].append(blind_alone.error / blind.error)
        if theirs:
            each = [alone.error / one.error for one in theirs]
            worth.setdefault("ppi-python, any one model", []).append(np.mean(each))
            worth.setdefault("ppi-python, the best with hindsight", []).append(max(each))
    rows = [[name, *(f"{x:.2f}" for x in (*row, np.mean(row)))] for name, row in worth.items()]
    if with_rival:
        best = [cell(min(r[0][2:], key=lambda one: one.error), r[0][1]) for r in results]
        rows.append(["Its coverage (width)", *best, ""])
    print_table(["", *SETS, "Mean"], rows)

    others = in_parallel(elsewhere, [(*other, trials) for other in OTHERS])
    rows = [
        [
            f"{name}, question {question + 1}",
            *(cell(*case) for case in cases),
            f"{cases[2][1].error / cases[2][0].error:.2f}",
        ]
        for (name, question), cases in zip(OTHERS, others, strict=True)
    ]
    print_table(["Other sets", "80%, 200 votes", "95%, 30", "99%, 100", "Worth at 100"], rows)

    covered = [case[0].covered for cases in results for case in cases]
    covered += [cases[3][2].covered for cases in results]
    ours = worth["Ours"]
    if min(covered) < LEAST_COVERED or np.mean(ours) < MEAN_WORTH or min(ours) < LEAST_WORTH:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    if not JUDGED.is_dir():
        sys.exit("This benchmark needs the public sets in ../shared/judged.")
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
