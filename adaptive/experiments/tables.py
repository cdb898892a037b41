"""Writing tables for users."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from adaptive.campaign.labels import Labels
from adaptive.core.files import replacing


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)


def write_labels(path: Path, labels: Labels) -> None:
    write_table(path, ("task", "label", "confidence", "votes"), labels)
