"""From a path to its votes. This is where a file's layout is chosen."""

from pathlib import Path

from adaptive.votefiles.long_table import long_roles, read_long
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.table import read_table
from adaptive.votefiles.tally import VoteFile, tally


def read_votes(
    path: str | Path,
    options: ReadOptions = ReadOptions(),  # noqa: B008
    allow_empty: bool = False,
) -> VoteFile:
    """Read a vote file, accounting for every record. Raises `InputError` rather than guess."""
    return tally(read_long(read_table(path, long_roles(options)), options), options, allow_empty)
