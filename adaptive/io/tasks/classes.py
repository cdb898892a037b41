"""A job's classes, as its models and known labels add to those that were voted for."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.frames import Data
from adaptive.io.tables.lookalikes import (
    MARKERS,
    NAME_CLASSES,
    class_meant,
    difference,
    resemblance,
)
from adaptive.io.tables.spelling import composed, listed, loose, natural_key, shown, whole
from adaptive.io.tables.table_file import TableFile

_HEADERS = Role(
    "class",
    (("class", "classes", "class_name"), ("label", "labels", "category", "categories"), ("name",)),
)


def named_classes(given: Data, encoding: str | None = None) -> list[Any]:
    """The classes in a list, or in a file that has one on each line or a column of them.

    >>> named_classes(("cat", "dog"))
    ['cat', 'dog']
    """
    if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.isfile(given)):
        names: list[Any] = _read_classes(str(given), encoding)
    elif isinstance(given, str) or not isinstance(given, Collection) or hasattr(given, "columns"):
        raise InputError(
            "classes must list the labels, such as ['cat', 'dog'], or be the path of a file that "
            f"does, not {repr(given)[:80]}."
        )
    else:
        names = given.tolist() if hasattr(given, "tolist") else [*given]
    if len(names) > limits.MAX_CLASSES:
        raise InputError(f"{len(names):,} classes are named. The most is {limits.MAX_CLASSES:,}.")
    return names


def _read_classes(path: str, encoding: str | None) -> list[str]:
    file = TableFile(path, encoding)
    if (column := file.lone_column()) is not None:
        names = _below_any_header([cells[0] for _, cells in column], path)
    elif file.utf8 and path.lower().endswith(".txt") and not file.has([_HEADERS]):
        names = file.utf8.decode().splitlines()  # whose commas are part of the names
    else:
        table = file.table([_HEADERS])
        names = [name for _, (name,) in table.rows(table.find(_HEADERS))]
    if not (names := [composed(name.strip()) for name in names if name.strip()]):
        raise InputError(f"{path}: lists no classes. Write one on each line.")
    return [*dict.fromkeys(names)]


def _below_any_header(lines: list[str], path: str) -> list[str]:
    if _HEADERS.candidates(lines[:1]):
        return lines[1:]
    if _HEADERS.candidates(lines[1:2]) and " " in lines[0]:
        raise InputError(
            f"{path}: {shown(lines[1])} may be a header below a title, or a class. Put the header "
            "'class' in the first row, directly above the classes."
        )
    return lines


class Classes:
    """`names` only grows, so the votes' numbering holds. `declared` classes are all there are."""

    def __init__(
        self, voted: Sequence[str], declared: Sequence[str] = (), place: str = "votes"
    ) -> None:
        if declared and (strange := [label for label in voted if label not in declared]):
            raise InputError(
                f"{place}: the label {shown(strange[0])} is not among those given with --class "
                "(replay.classes in a replay). Add it, or name it with --missing."
            )
        self.names = [*voted, *sorted(set(declared) - set(voted), key=natural_key)]
        self._declared = bool(declared)

    def of_columns(self, headed: Sequence[str], place: str) -> dict[str, int]:
        """Columns may bring new classes if they cover the old ones, as a misspelling would not."""
        found = {name: self._headed(name) for name in headed}
        taken = [self.names[at] for at in found.values() if at is not None]
        if len(found) < len(headed) or len(set(taken)) < len(taken):
            raise InputError(f"{place}: two of its p_ columns name one class. Remove one.")
        new = [name for name, at in found.items() if at is None]
        lacking = [name for name in self.names if name not in taken]
        if new and (lacking or self._declared):
            cause = f", and {listed(lacking)} has no column" if lacking else ""
            raise InputError(
                f"{place}: the column {shown('p_' + new[0])} names none of the classes "
                f"{listed(self.names, 10)}{cause}. Head each column p_ and then the class as the "
                f"votes spell it, or {NAME_CLASSES}."
            )
        self._add(new, place)
        return {name: self.names.index(name) if at is None else at for name, at in found.items()}

    def of_labels(self, labels: Iterable[str], place: str, *, may_add: bool) -> dict[str, int]:
        """One odd label cannot be told from a misspelling, so it adds no class unless told to."""
        found, counts = {}, Counter(labels)
        for label in sorted(counts, key=lambda text: (-counts[text], natural_key(text))):
            if (name := class_meant(label, self.names)) is None:
                twin = next((n for n in self.names if resemblance(n) == resemblance(label)), None)
                if twin or self._declared or not may_add or label.casefold() in MARKERS:
                    raise InputError(f"{place}: {self._outside(label, twin)}")
                self._add([name := label], place)
            found[label] = self.names.index(name)
        return found

    def spelt(self, labels: Iterable[str], place: str) -> dict[str, str]:
        """The class that each label is. Any other label is refused."""
        found = self.of_labels(labels, place, may_add=False)
        return {label: self.names[at] for label, at in found.items()}

    def _outside(self, label: str, twin: str | None) -> str:
        if twin:
            return (
                f"the label {shown(label)} and the class {shown(twin)} differ only in "
                f"{difference([label, twin])}. Spell them the same, or {NAME_CLASSES}."
            )
        near = "".join(f" Did you mean {n!r}?" for n in get_close_matches(label, self.names, 1))
        return (
            f"the label {shown(label)} is not one of the classes {listed(self.names, 10)}.{near} "
            f"Spell it as the votes do, or {NAME_CLASSES}. If it means no answer, add --missing "
            f"{shown(label)}."
        )

    def _headed(self, label: str) -> int | None:
        """As in any header, case and spacing do not count where that leaves no doubt."""
        for key in (str, whole, loose, _words):
            same = [at for at, name in enumerate(self.names) if key(name) == key(label)]
            if len(same) == 1:
                return same[0]
        return None

    def _add(self, new: Sequence[str], place: str) -> None:
        self.names += new
        if len(self.names) > limits.MAX_CLASSES:
            raise InputError(
                f"{place}: its labels, such as {listed(self.names[-3:])}, make more than "
                f"{limits.MAX_CLASSES} classes. That looks like free text."
            )


def _words(name: str) -> str:
    """The same for `not spam` and `Not_Spam`, but not for `-1` and `1`, or `A+` and `A`."""
    plain = name.replace("_", "").replace(" ", "").isalnum()
    return header_key(name) if plain else name
