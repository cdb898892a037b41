"""Three simulated annotators for docs/how-to/judge-and-estimate.md. No person gave any answer.

python pretend_team.py ROUND VOTES    all three answer the round's tasks, and VOTES grows
python pretend_team.py                makes replies.csv and grader.csv again, in this folder
"""

import csv
import sys
from pathlib import Path

import numpy as np

CLASSES, PEOPLE, TASKS = np.array(["safe", "borderline", "unsafe"]), ("ann", "bo", "cy"), 2000
SHARES = {"old": (0.55, 0.2, 0.25), "new": (0.72, 0.18, 0.1)}
# For each true class, the chance of each answer. The model lets much that is borderline pass.
PERSON = ((0.88, 0.1, 0.02), (0.2, 0.65, 0.15), (0.03, 0.14, 0.83))
MODEL = ((0.98, 0.01, 0.01), (0.45, 0.5, 0.05), (0.05, 0.05, 0.9))

rng = np.random.default_rng(0)
names = [f"reply-{number + 1:04}" for number in range(TASKS)]
systems = rng.choice([*SHARES], TASKS)
truth = [rng.choice(3, p=SHARES[system]) for system in systems]


def answers(chances):
    return {n: rng.choice(CLASSES, p=chances[t]) for n, t in zip(names, truth, strict=True)}


def write(path, rows, mode="w"):
    with open(path, mode, encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


grader, said = answers(MODEL), {who: answers(PERSON) for who in PEOPLE}
if sys.argv[1:]:
    with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
        tasks = [row["task"] for row in csv.DictReader(file)]
    votes = [(task, who, said[who][task]) for task in tasks for who in PEOPLE]
    header = [] if Path(sys.argv[2]).exists() else [("task", "worker", "label")]
    write(sys.argv[2], header + votes, "a")
    print(f"Added {len(votes):,} simulated votes to {sys.argv[2]}.")
else:
    here = Path(__file__).parent
    write(here / "replies.csv", [("task", "system"), *zip(names, systems, strict=True)])
    write(here / "grader.csv", [("task", "label"), *grader.items()])
