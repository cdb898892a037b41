"""Workers' skills from an earlier job, as gold answers that they are imagined to have given.

Every estimator that learns about workers reads gold, so none needs to know about this.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.votes import count_pairs
from adaptive.io import VoteFile
from adaptive.io.skills import Skills
from adaptive.io.tables.frames import as_text
from adaptive.io.votes.in_memory import CodedVotes

MOST_ANSWERS = 30  # a new job differs from the old, so its own votes must be able to outweigh these
_HABIT_PRIOR = 5.0  # votes, toward the crowd's shares of the labels


def imagined_gold(
    skills: Skills, votes: CodedVotes | VoteFile, classes: Sequence[Any]
) -> tuple[Ints, list[str]]:
    """Rows for `Votes.gold`, numbered by `votes.workers` and `classes`, and warnings."""
    ids, n_classes = [as_text(worker).strip() for worker in votes.workers], len(classes)
    back = {number: skills.workers[id_] for number, id_ in enumerate(ids) if id_ in skills.workers}
    rows, warnings = [np.empty((0, 3), np.int32)], list(skills.warnings)
    if ids and not back:
        warnings.append(
            f"{skills.place}: none of its workers has voted, so it was not used. It has "
            f"{next(iter(skills.workers))!r}; the votes have {ids[0]!r}. If these are the same "
            "people, write their ids the same way."
        )
    if not back or n_classes < 2:
        return rows[0], warnings
    label = np.array([classes.index(name) for name in votes.classes])[votes.label]
    given = count_pairs(votes.worker, label, (len(ids), n_classes))
    shares = (given.sum(axis=0) + 1) / (len(label) + n_classes)
    rng, start = np.random.default_rng(0), 0
    for worker, work in back.items():
        count = MOST_ANSWERS if work.votes is None else min(work.votes, MOST_ANSWERS)
        # Skill is a mean over the classes, so they take turns, from one worker to the next too.
        turn = np.arange(count)
        truth, start = (start + turn) % n_classes, start + count
        chances = _chances(truth, work.skill, given[worker] + _HABIT_PRIOR * shares, shares)
        # Draws are evenly spaced within a class, so that few answers still show the skill.
        draws = (turn // n_classes + rng.random(n_classes)[truth]) / np.bincount(truth)[truth]
        answer = (chances.cumsum(axis=1)[:, :-1] <= draws[:, None]).sum(axis=1)
        rows.append(np.column_stack([np.full(count, worker), truth, answer]))
    return np.concatenate(rows).astype(np.int32), warnings


def _chances(truth: Ints, skill: float, habit: Floats, shares: Floats) -> Floats:
    """Of each answer, by a worker who either sees the class or guesses.

    A skill does not say which way a worker leans, so the guesses follow their `habit` in this job.
    Even guesses would teach the estimator that a crowd which leans to one class does not.
    """
    n_classes = len(shares)
    is_right = truth[:, None] == np.arange(n_classes)
    sees = (skill * n_classes - 1) / (n_classes - 1)
    if sees < 0:
        return np.where(is_right, skill, (1 - skill) / (n_classes - 1))
    guess = np.maximum(habit / habit.sum() - sees * shares, 1e-3)
    return np.asarray(sees * is_right + (1 - sees) * guess / guess.sum())
