"""Readers for the files that users bring."""

from adaptive.votefiles.columns import Role
from adaptive.votefiles.layouts import read_votes
from adaptive.votefiles.matching import match_labels
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.spelling import natural_key
from adaptive.votefiles.table import Table
from adaptive.votefiles.table_file import read_table
from adaptive.votefiles.task_list import read_tasks
from adaptive.votefiles.task_values import read_column
from adaptive.votefiles.vote_file import VoteFile

__all__ = [
    "ReadOptions",
    "Role",
    "Table",
    "VoteFile",
    "match_labels",
    "natural_key",
    "read_column",
    "read_table",
    "read_tasks",
    "read_votes",
]
