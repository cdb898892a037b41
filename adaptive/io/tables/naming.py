"""A path that names its file's own columns, as in `judge.json#task=idx,label=verdict`."""

import os
import re
from pathlib import Path

from adaptive.data.errors import InputError

_KEY = r"[^=,#/\\]+="


def split_path(text: str) -> tuple[str, dict[str, str]]:
    """The file, and its column for each of our names. A file that has the whole name is meant.

    >>> split_path("run#2/judge.csv#task=prompt,model,label=verdict")
    ('run#2/judge.csv', {'task': 'prompt,model', 'label': 'verdict'})
    """
    if not (mark := re.search(f"#(?={_KEY})", text)) or os.path.exists(text):
        return text, {}
    pairs = [pair.split("=", 1) for pair in re.split(f"[,#](?={_KEY})", text[mark.end() :])]
    columns = {name.strip(): column.strip() for name, column in pairs}
    if len({*columns.values()} - {""}) < len(pairs):
        raise InputError(
            f"{text}: give each name a column of its own, as in #task=idx,label=verdict."
        )
    return text[: mark.start()], columns


def files_in(text: str) -> list[str]:
    """The file, and then the list of ids that an array names: as given, or else beside it."""
    path, columns = split_path(text)
    if "ids" not in columns:
        return [path]
    ids, beside = columns["ids"], str(Path(path).parent / columns["ids"])
    if os.path.isfile(ids) and os.path.isfile(beside) and not os.path.samefile(ids, beside):
        raise InputError(f"{text}: the ids could be in {ids} or {beside}. Give their full path.")
    return [path, beside if os.path.isfile(beside) else ids]
