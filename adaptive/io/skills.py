"""A table of workers from an earlier job, as `aggregate --workers` writes it."""

import re
from dataclasses import replace
from typing import NamedTuple

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.tables.columns import WORKER_NAMES, Role
from adaptive.io.tables.frames import Data, Frame, as_source
from adaptive.io.tables.numbers import number
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import shown
from adaptive.io.tables.table_file import read_table

_ROLES = (Role("worker", WORKER_NAMES), Role("skill", (("skill",),)))
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[,.\s]\d{3})+")


class PastWork(NamedTuple):
    skill: float
    votes: int | None  # that the skill rests on, if the table says


class Skills(NamedTuple):
    place: str
    workers: dict[str, PastWork]
    warnings: list[str]


def read_skills(given: Data, encoding: str | None = None) -> Skills:
    """From a path, a table, or a mapping of workers to skills. An empty skill is passed over."""
    source = as_source(given, "skills")
    if isinstance(source, Frame) and source.header == ["task", "label"]:  # a mapping's header
        source = replace(source, header=["worker", "skill"])
    table = read_table(source, _ROLES, encoding)
    columns = [*table.find(*_ROLES), table.optional((("votes",),))]
    workers: dict[str, PastWork] = {}
    for row, (worker, skill, votes) in table.rows(columns):
        if not skill:
            continue
        where = table.where(row)
        if not worker:
            raise InputError(f"{where}: this skill has no worker id. Fill it in or remove the row.")
        work = PastWork(_skill(skill, where), _votes(votes, where) if votes else None)
        if workers.setdefault(worker, work) != work:
            raise InputError(f"{where}: worker {shown(worker)} comes twice. Keep one row for each.")
        if len(workers) > limits.MAX_WORKERS:
            raise too_many(table.place, limits.MAX_WORKERS, "workers")
    if not workers:
        raise InputError(f"{table.place}: has no skills. Give a file that --workers wrote.")
    return Skills(table.place, workers, table.warnings)


def _skill(text: str, where: str) -> float:
    if not 0 <= (skill := number(text, decimal_comma="," in text)) <= 1:
        raise InputError(
            f"{where}: the skill {shown(text)} is not a number from 0 to 1. Write 85% as 0.85."
        )
    return skill


def _votes(text: str, where: str) -> int:
    votes = number(re.sub(r"\D", "", text) if _THOUSANDS.fullmatch(text) else text)
    if not (votes >= 0 and votes.is_integer()):
        raise InputError(
            f"{where}: {shown(text)} is not a number of votes. Write a whole number, such as 40."
        )
    return int(votes)
