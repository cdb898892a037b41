"""From a path to its votes. This is where a file's layout is chosen."""

from pathlib import Path

from adaptive.votefiles.long_table import read_long
from adaptive.votefiles.options import ReadOptions
from adaptive.votefiles.tally import VoteFile, tally


def read_votes(path: str | Path, options: ReadOptions = ReadOptions()) -> VoteFile:  # noqa: B008
    """Read a vote file, accounting for every record. Raises `InputError` rather than guess."""
    return tally(read_long(Path(path), options), options)
