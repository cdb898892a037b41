"""A job's classes, as its models and known labels add to those that were voted for."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import count
from typing import Any, Literal

import numpy as np

from adaptive.data import limits
from adaptive.data.answers import spread_evenly
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.io.layouts.common import is_ticked
from adaptive.io.tables.columns import Role, header_key
from adaptive.io.tables.frames import Data
from adaptive.io.tables.lookalikes import (
    MARKERS,
    NAME_CLASSES,
    bare,
    class_meant,
    difference,
    may_be_free_text,
    refuse_non_classes,
    resemblance,
    respellings,
)
from adaptive.io.tables.spelling import composed, folded, listed, natural_key, shown, whole
from adaptive.io.tables.table_file import TableFile
from adaptive.io.tasks.model_answers import ModelAnswers

Giver = Literal["model", "expert"] | None

_UNUSED = 0.1  # of the voted classes may be missing from labels that bring a new one
_CLOSE = 0.75  # difflib's likeness of `cats` and `cat` is 0.86, and of `bat` and `cat` 0.67
_REMARK = re.compile(
    r"\b(un(sure|known|clear|certain|decided|readable|label+ed|determined)|ambiguous|maybe|other"
    r"|none|neither|both|not|can.?t|cannot|don.?t|dunno|idk|tbd|todo|skip(ped)?|abstain|refus\w+"
    r"|error|invalid|sorry|ok(ay)?|(in)?correct|wrong|(dis)?agree|same|check|review|duplicate)\b"
    r"|[?!,;|\n]"
)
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
        self, spec: QuestionSpec, declared: Sequence[str] = (), place: str = "votes"
    ) -> None:
        self.spec, voted = spec, spec.classes
        if declared and (strange := sorted(set(voted).difference(declared), key=natural_key)):
            raise InputError(
                f"{place}: the label {shown(strange[0])} is not among those given with --class "
                "(replay.classes in a replay). Add it, or name it with --missing."
            )
        self.names: list[str] = []
        self.index: dict[str, int] = {}
        self._declared, self._voted = bool(declared), set(voted)
        self._columns: dict[ModelAnswers, dict[str, int]] = {}  # the class of each of its names
        self.add([*voted, *sorted(set(declared) - set(voted), key=natural_key)], place)

    def __len__(self) -> int:
        return len(self.names)

    def add(self, new: Sequence[str], place: str) -> None:
        self.index.update(zip(new, count(len(self.names))))
        self.names += new
        if len(self.names) > limits.MAX_CLASSES:
            raise InputError(
                f"{place}: its labels, such as {listed(self.names[-3:])}, make more than "
                f"{limits.MAX_CLASSES:,} classes. That looks like free text."
            )

    def learn(self, models: Collection[ModelAnswers], warnings: list[str]) -> None:
        """Take in the classes that the models name: first in their columns, then as labels."""
        headed = [model for model in models if model.labels is None]
        for model in sorted(headed, key=lambda model: len(model.names)):
            self._columns[model] = self._of_columns(model.names, model.place)
        is_first = not self.names
        for model in models:
            if model.labels is not None:
                found = self._of_labels(model.labels, model.place, warnings, "model", is_first)
                self._columns[model] = {label: self.index[name] for label, name in found.items()}
        for model in headed:
            given = set(self._columns[model].values())
            if lacking := [name for at, name in enumerate(self.names) if at not in given]:
                note = f"has no column for {listed(lacking)}, so gives it 0"
                warnings.append(f"{model.place}: {note}.")

    def probabilities(self, model: ModelAnswers) -> Floats:
        """Its tasks × all the classes, for a model that `learn` has seen."""
        column = self._columns[model]
        if model.labels is not None:
            labels = np.array([column[label] for label in model.labels])
            return spread_evenly(labels, len(self), model.values)
        rows = np.zeros((len(model.tasks), len(self)), np.float32)
        rows[:, [column[name] for name in model.names]] = model.values
        return rows

    def spell(
        self, labels: Mapping[str, str], place: str, warnings: list[str], giver: Giver
    ) -> dict[str, str]:
        """Each task's label as its class is spelt. Only a `giver` may bring a new class."""
        found = self._of_labels(labels.values(), place, warnings, giver, not self.names)
        warnings += respellings(found, place)
        return {task: found[label] for task, label in labels.items()}

    def _of_columns(self, headed: Sequence[str], place: str) -> dict[str, int]:
        """Columns may bring new classes if they cover the old ones, as a misspelling would not."""
        found = {name: self._headed(name) for name in headed}
        taken = [at for at in found.values() if at is not None]
        if len(found) < len(headed) or len(set(taken)) < len(taken):
            raise InputError(f"{place}: two of its p_ columns name one class. Remove one.")
        new = [name for name, at in found.items() if at is None]
        lacking = [self.names[at] for at in sorted(set(range(len(self))).difference(taken))]
        if new and (lacking or self._declared):
            cause = f", and {listed(lacking)} has no column" if lacking else ""
            raise InputError(
                f"{place}: the column {shown('p_' + new[0])} names none of the classes "
                f"{listed(self.names, 10)}{cause}. Head each column p_ and then the class as the "
                f"votes spell it, or {NAME_CLASSES}."
            )
        self.add(new, place)
        return {name: self.index[name] if at is None else at for name, at in found.items()}

    def _of_labels(
        self, labels: Iterable[str], place: str, warnings: list[str], giver: Giver, is_first: bool
    ) -> dict[str, str]:
        """The class of each label. The first table of a job with no votes names the classes.

        A later one may add to them if it gives the voted classes too, or a new word might be its
        own name for one of those. An expert's word on a single task may be any remark.
        """
        counts, before = Counter(labels), len(self)
        found = {label: self._meant(label) for label in counts}
        lacking = self._voted.difference(found.values())
        may_add = giver and not self._declared and len(lacking) <= _UNUSED * len(self._voted)
        strange = [label for label, name in found.items() if name is None]
        alike = {resemblance(name): name for name in self.names} if strange else {}
        for label in sorted(
            strange, key=lambda text: (bare(text) != text, -counts[text], natural_key(text))
        ):
            twin = alike.get(resemblance(label))
            if twin and (name := self._meant(label)):
                found[label] = name
                continue
            is_class = is_first or (
                (giver == "model" or counts[label] > 1) and not _may_be_a_slip(label, self.names)
            )
            if twin or not may_add or not is_class or label.casefold() in MARKERS:
                raise InputError(f"{place}: {self._outside(label, twin)}")
            self.add([label], place)
            found[label] = alike[resemblance(label)] = label
        if (new := self.names[before:]) and is_first and giver == "model":
            fix = "Have the model reply with the label alone, or in JSON."
            refuse_non_classes(new, (), place, fix)
            if may_be_free_text(len(new), counts.total()) and all(" " in name for name in new):
                raise InputError(
                    f"{place}: labels such as {shown(new[0])} look like free text. {fix} If they "
                    f"are classes, {NAME_CLASSES}."
                )
        if new and not is_first:
            warnings.append(
                f"{place}: nobody voted for {listed(new)}, which was taken as a class all the "
                "same. If it means no answer, name it with --missing."
            )
        return {label: name or label for label, name in found.items()}

    def _meant(self, label: str) -> str | None:
        at = self.index.get(label)
        if self.spec.tag_of is not None and (ticked := is_ticked(label)) is not None:
            at = int(ticked)
        return class_meant(label, self.names) if at is None else self.names[at]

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
        if label in self.index:
            return self.index[label]
        for key in (whole, resemblance, _words):
            same = [at for at, name in enumerate(self.names) if key(name) == key(label)]
            if len(same) == 1:
                return same[0]
        return None


def _may_be_a_slip(label: str, classes: Sequence[str]) -> bool:
    """Whether a new label may be a remark or a misspelling. Other digits make another class."""
    text, names = folded(label), [*map(folded, classes)]
    words, digits = re.findall(r"[^\W_]+", text), re.findall(r"\d+", text)
    longest = max((len(name.split()) for name in names), default=0)
    if _REMARK.search(text.replace("_", " ")) or not words or len(text.split()) > longest + 1:
        return True
    rivals = [name for name in names if re.findall(r"\d+", name) == digits]
    return bool(get_close_matches(text, rivals, 1, _CLOSE)) or any(
        name in words or name.startswith(text) or sorted(name) == sorted(text) for name in rivals
    )


def _words(name: str) -> str:
    """The same for `not spam` and `Not_Spam`, but not for `-1` and `1`, or `A+` and `A`."""
    plain = name.replace("_", "").replace(" ", "").isalnum()
    return header_key(name) if plain else name
