"""Writing tables for users."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from adaptive.campaign.labels import Labels
from adaptive.core.errors import InputError
from adaptive.core.files import replacing


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_labels(path: Path, labels: Labels) -> None:
    write_table(path, ("task", "label", "confidence", "votes"), labels)


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str | None], *, overwrite: bool
) -> None:
    """Refuse, before any work is done, a file that must not or cannot be written."""
    taken = [(Path(name), "an input") for name in inputs if name]
    for path in filter(None, outputs):
        for other, use in taken:
            linked = path.exists() and other.exists() and path.samefile(other)
            if linked or path.resolve() == other.resolve():
                raise InputError(f"{path} is also {use} of this command. Choose another name.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file.")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another name, or add --overwrite.")
        if not path.resolve().parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")
        taken.append((path, "another output"))
