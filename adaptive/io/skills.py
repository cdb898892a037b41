"""Workers' skills from an earlier job, as `aggregate --workers` writes them.

They become gold answers that the workers are imagined to have given. Every estimator that learns
about workers reads gold, so none needs to know about this.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaptive.data import limits
from adaptive.data.arrays import Floats, Ints
from adaptive.data.errors import InputError
from adaptive.data.table import Table
from adaptive.data.votes import count_pairs
from adaptive.io.tables.columns import WORKER_NAMES, Role
from adaptive.io.tables.frames import Data, Frame, as_source, as_text
from adaptive.io.tables.numbers import number, whole_count
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.tables.table_file import read_table

MOST_ANSWERS = 30  # a new job differs from the old, so its own votes must be able to outweigh these
_HABIT_PRIOR = 5.0  # votes, toward the crowd's shares of the labels
_ROLES = (Role("worker", WORKER_NAMES), Role("skill", (("skill",),)))


class PastWork(NamedTuple):
    skill: float
    votes: int | None  # that the skill rests on, if the table says


def add_history(table: Table, given: Data, encoding: str | None = None) -> list[str]:
    """Add the skills in a file, a table or a mapping to those who have voted. Returns warnings."""
    if any(question.values is not None for question in table.questions):
        raise InputError(
            "--skills: a skill says nothing of how far off a worker's ratings are, so it cannot be "
            "used with a scale. Remove it: each worker's lean is learnt from this job's votes."
        )
    place, by_question, warnings = read_skills(given, encoding)
    voters = np.unique(table.purchases[:, 1]).tolist()
    ids = {n: as_text(table.sources[n]).strip() for n in voters}
    names = dict.fromkeys(name for skills in by_question.values() for name in skills)
    if ids and names.keys().isdisjoint(ids.values()):
        warnings.append(
            f"{place}: none of its workers has voted, so it was not used. It has "
            f"{next(iter(names))!r}; the votes have {next(iter(ids.values()))!r}. If these are "
            "the same people, write their ids the same way."
        )
    if strange := sorted(by_question.keys() - {"", *(q.name for q in table.questions)}):
        warnings.append(f"{place}: the job has no question {listed(strange)}, so that went unused.")
    for question in table.questions:
        skills = by_question.get("", {}) | by_question.get(question.name, {})
        back = {number: skills[name] for number, name in ids.items() if name in skills}
        if back and len(question.classes) > 1:
            _, worker, label = question.votes.values.T
            counts = count_pairs(worker, label, (len(table.sources), len(question.classes)))
            question.add_history(_imagined_gold(back, counts))
    return warnings


def _imagined_gold(back: dict[int, PastWork], counts: Floats) -> Ints:
    """Rows of worker, right answer and answer. `counts` has each worker's votes by class."""
    rows, n_classes = [], int(counts.shape[1])
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + n_classes)
    rng, start = np.random.default_rng(0), 0
    for worker, work in back.items():
        count = MOST_ANSWERS if work.votes is None else min(work.votes, MOST_ANSWERS)
        # Skill is a mean over the classes, so they take turns, from one worker to the next too.
        turn = np.arange(count)
        truth, start = (start + turn) % n_classes, start + count
        chances = _chances(truth, work.skill, counts[worker] + _HABIT_PRIOR * shares, shares)
        # Draws are evenly spaced within a class, so that few answers still show the skill.
        draws = (turn // n_classes + rng.random(n_classes)[truth]) / np.bincount(truth)[truth]
        answer = (chances.cumsum(axis=1)[:, :-1] <= draws[:, None]).sum(axis=1)
        rows.append(np.column_stack([np.full(count, worker), truth, answer]))
    return np.concatenate(rows)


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


def read_skills(
    given: Data, encoding: str | None = None
) -> tuple[str, dict[str, dict[str, PastWork]], list[str]]:
    """What to call the table, its workers by question ("" for all), and warnings."""
    source = as_source(given, "skills")
    if isinstance(source, Frame) and source.header == ["task", "label"]:  # a mapping's header
        source = replace(source, header=["worker", "skill"])
    table = read_table(source, _ROLES, encoding)
    columns = [*table.find(*_ROLES), table.column("votes"), table.column("question")]
    found: dict[str, dict[str, PastWork]] = {}
    for row, (worker, skill, votes, question) in table.rows(columns):
        if not skill:
            continue
        where, workers = table.where(row), found.setdefault(question, {})
        if not worker:
            raise InputError(f"{where}: this skill has no worker id. Fill it in or remove the row.")
        work = PastWork(_skill(skill, where), _votes(votes, where) if votes else None)
        if workers.setdefault(worker, work) != work:
            raise InputError(f"{where}: worker {shown(worker)} comes twice. Keep one row for each.")
        if len(workers) > limits.MAX_WORKERS:
            raise too_many(table.place, limits.MAX_WORKERS, "workers")
    if not found:
        raise InputError(f"{table.place}: has no skills. Give a file that --workers wrote.")
    return table.place, found, [*table.warnings]


def _skill(text: str, where: str) -> float:
    if not 0 <= (skill := number(text, decimal_comma="," in text)) <= 1:
        raise InputError(
            f"{where}: the skill {shown(text)} is not a number from 0 to 1. Write 85% as 0.85."
        )
    return skill


def _votes(text: str, where: str) -> int:
    if (votes := whole_count(text)) is None:
        raise InputError(
            f"{where}: {shown(text)} is not a number of votes. Write a whole number, such as 40."
        )
    return votes
