"""Readers for the files that users bring, and writers for those that they get."""

from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import Role
from adaptive.io.tables.spelling import natural_key
from adaptive.io.tables.table import TextTable
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from adaptive.io.votes.vote_file import VoteFile

__all__ = [
    "ReadOptions",
    "Role",
    "TextTable",
    "VoteFile",
    "natural_key",
    "read_column",
    "read_table",
    "read_tasks",
    "read_votes",
]
