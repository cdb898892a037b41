"""Writes this folder's files. Every rating in them is simulated, and no person gave any."""

import csv

import numpy as np

QUESTIONS = ("helpful", "clear", "polite")
TASKS, WORKERS, OVERLAP = 300, 12, 3


def write(name, header, rows):
    with open(name, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def on_scale(values):
    return np.clip(np.round(values), 1, 5).astype(int)


def by_question(ratings):
    for task, row in enumerate(ratings.tolist()):
        for question, rating in zip(QUESTIONS, row, strict=True):
            yield f"r{task + 1}", question, rating


rng, shape = np.random.default_rng(0), (TASKS, len(QUESTIONS))
truth = on_scale(3.2 + 0.9 * rng.normal(size=(TASKS, 1)) + 0.8 * rng.normal(size=shape))
lean, noise = rng.normal(0, 0.4, WORKERS), rng.uniform(0.5, 1.2, WORKERS)
votes = [
    (f"r{task + 1}", f"w{who + 1}", *on_scale(rng.normal(truth[task] + lean[who], noise[who])))
    for task in range(TASKS)
    for who in rng.permutation(WORKERS)[:OVERLAP]
]
judge = np.clip(rng.normal(1.4 + 0.7 * truth, 0.7), 1, 5).round(1)  # too kind, and shy of the ends
long = [(*vote[:2], *pair) for vote in votes for pair in zip(QUESTIONS, vote[2:], strict=True)]
write("ratings.csv", ("task", "worker", "question", "label"), long)
write("judge.csv", ("task", "question", "label"), by_question(judge))
write("expert.csv", ("task", "question", "truth"), by_question(truth))
