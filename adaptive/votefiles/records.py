"""What a layout hands to the tally."""

from collections.abc import Iterable
from dataclasses import dataclass, field

Record = tuple[int, str, str, str]
"""Row number, task, worker and label. Plain tuples, as there may be millions."""


@dataclass(frozen=True)
class Records:
    """A file's votes as written. In place of a record that it drops, a layout gives the reason.

    The layout may add to `warnings` until `items` is exhausted.
    """

    layout: str
    place: str
    label_source: str
    items: Iterable[Record | str]
    warnings: list[str] = field(default_factory=list)
