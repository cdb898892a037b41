"""An audit's folder: what the first call fixed, the checks so far, and the files for the user."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError
from adaptive.io.files import Drafts, replacing
from adaptive.io.tables.frames import Source
from adaptive.io.tables.joined_ids import with_id_parts
from adaptive.io.tables.naming import files_in
from adaptive.io.tables.spelling import shown, whole
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.audited import QUESTION_COLUMN, Audited
from adaptive.io.tasks.checks import Checks, not_classes, outside
from adaptive.io.writing import draft_table, write_table
from adaptive.theory.audit import Design

FORMAT = 2
FORMATS = (1, FORMAT)
STATE, RECORD, TO_CHECK, LABELS = "audit.json", "recorded-checks.csv", "to-check.csv", "labels.csv"
PAGE, FACTS = "certificate.html", "certificate.json"
_OUTPUTS = (TO_CHECK, LABELS, PAGE, FACTS)
State = dict[str, Any]
_FLAGS = ("accuracy", "checks", "level", "seed", "within", "scale")
_ALWAYS = (*_FLAGS[:4], "labels")
_WHY = (
    "The first call fixed the draw, because choosing again after seeing checks would void the "
    "promise."
)
_RECORDED = ("label", "answered")


def sha256(path: Path) -> str:
    """A file's hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def today() -> str:
    """The date in UTC, such as 2030-01-31."""
    return datetime.now(UTC).date().isoformat()


def refuse_inputs_among_outputs(path: Path, inputs: Iterable[Source | None]) -> None:
    """Raise if the audit in `path` would write over one of its own inputs."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give --out a folder.")
    for given in (Path(files_in(source)[0]) for source in inputs if isinstance(source, str)):
        for ours in (path / name for name in (*_OUTPUTS, STATE)):
            if ours.exists() and given.exists() and ours.samefile(given):
                raise InputError(
                    f"{given} is an input, but the audit writes its own {ours.name} there. "
                    "Nothing was changed. Give your file another name, and run this again with it."
                )


class Folder:
    """Use it only while `path` is locked."""

    def __init__(
        self,
        path: Path,
        terms: dict[str, Any],
        key: str,
        place: str,
        upgrade: Callable[[State], State],
    ) -> None:
        """`key` is that of a new audit's draw, and `upgrade` turns format 1 into format 2."""
        self.path, self.record = path, path / RECORD
        self.warnings: list[str] = []
        self.designs: dict[str, Design] = {}  # by question, or under "" for the only one
        self.key, self.is_new = key, not (path / STATE).exists()
        self.classes: set[str] = set()  # that the user declared
        self.columns: set[str] = set()  # that the expert was shown
        self.id_columns: Sequence[str] = ()  # that name a task together
        self._terms = terms
        self._issued: dict[str, str] = {}  # the last certificate's date, by its labels' hash
        self._written: list[str] = []  # hashes, which tell our files from those a user changed
        self._drafted: dict[str, str] = {}
        if not self.is_new:
            self._reopen(place, upgrade)
        elif self.record.exists():
            raise InputError(
                f"{path} has {RECORD} but no {STATE}. Restore that file, or choose another --out."
            )

    def _reopen(self, place: str, upgrade: Callable[[State], State]) -> None:
        file = self.path / STATE
        try:
            state = json.loads(file.read_bytes())
            version = state["format"]
            if version in FORMATS:
                state = state if version == FORMAT else upgrade(state)
                fixed = {key: state["terms"][key] for key in _ALWAYS} | state["terms"]
                plans = {"": state["design"]} if state["design"] else state.get("designs", {})
                self.designs = {name: Design(**plan) for name, plan in dict(plans).items()}
                self._written = list(state["written"])
                self._issued = {k: str(v) for k, v in dict(state.get("issued", {})).items()}
                self.key = str(state["draw"])
                self.classes, self.columns = set(state["classes"]), set(state["columns"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{file}: is damaged, or is not an audit's. Restore it, or choose another --out."
            ) from None
        if version not in FORMATS:
            raise InputError(f"{file}: has format {version!r}. Upgrade adaptive-crowd to open it.")
        if fixed["labels"] != self._terms["labels"]:
            raise InputError(
                f"{place}: its tasks, labels or confidences are not those with which the audit in "
                f"{self.path} began. {_WHY} Give the original file and any --question, and put "
                "corrections in --checked. New labels need a new --out."
            )
        if changed := [key for key in _FLAGS if fixed.get(key) != self._terms.get(key)]:
            then, now = (
                " ".join(f"--{key} {terms[key]}" for key in changed if terms.get(key) is not None)
                or f"no --{changed[0]}"
                for terms in (fixed, self._terms)
            )
            raise InputError(
                f"{self.path}: this audit began with {then}, not {now}. {_WHY} Go on with {then}."
            )

    def save(self, written: Iterable[str] | None = None) -> None:
        self._written = sorted(set(self._written if written is None else written))
        designs = {name: asdict(plan) for name, plan in self.designs.items()}
        state = {
            "format": FORMAT,
            "terms": self._terms,
            "draw": self.key,
            "design": designs.pop("", None),
            "classes": sorted(self.classes),
            "columns": sorted(self.columns),
            "written": self._written,
        } | {key: own for key, own in (("designs", designs), ("issued", self._issued)) if own}
        with replacing(self.path / STATE) as draft:
            draft.write_text(json.dumps(state, indent=2) + "\n", encoding="utf-8")

    def date_for(self, digest: str) -> str:
        """The day on which these labels were first certified, so a repeat gives the same bytes."""
        self._issued = {digest: self._issued.get(digest) or today()}
        return self._issued[digest]

    def draft_table(
        self, drafts: Drafts, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> str:
        """Returns the hash of the file to be."""
        at = len(header) - (name == TO_CHECK)  # the expert's column stays last
        header, rows = with_id_parts(header, rows, self.id_columns, at)
        self.warnings += draft_table(drafts, self.path / name, header, rows)
        self._drafted[name] = sha256(drafts[self.path / name])
        return self._drafted[name]

    def draft_text(self, drafts: Drafts, name: str, text: str) -> None:
        with drafts.of(self.path / name) as draft:
            draft.write_bytes(text.encode())
            self._drafted[name] = sha256(draft)

    def publish(self, drafts: Drafts) -> None:
        """Replace our earlier files. One that somebody else wrote or edited is set aside."""
        ours = [*self._written, *self._drafted.values()]
        self.save(ours)  # after a kill, the old files and the new are both known

        def clear() -> None:
            for path in (self.path / name for name in reversed(_OUTPUTS)):
                if path.is_file() and sha256(path) not in ours:
                    names = (path.with_stem(f"{path.stem}-yours-{n}") for n in count(1))
                    aside = path.rename(next(name for name in names if not name.exists()))
                    self.warnings.append(
                        f"{path} was not as the audit wrote it, so it is kept as {aside.name}. "
                        "Any answers in it count only if you give it with --checked."
                    )
                elif path.name not in self._drafted:
                    path.unlink(missing_ok=True)

        drafts.publish(clear)
        self.save(self._drafted.values())


def keys_of(audited: Audited) -> tuple[str, ...]:
    """What follows the task in a row of this question."""
    return (audited.question,) * audited.of_several


def header_for(rubric: Sequence[Audited], *others: str) -> tuple[str, ...]:
    return ("task", *[QUESTION_COLUMN] * rubric[0].of_several, *others)


def with_recorded(
    record: Path, rubric: Sequence[Audited], earlier: list[Checks], new: list[Checks], place: str
) -> list[Checks]:
    """All checks so far. The new ones are added to the record before anything is made of them."""
    every = [dict(checks) for checks in earlier]
    for audited, checks, more in zip(rubric, every, new, strict=True):
        for task, label in more.items():
            if (before := checks.get(task)) is None:
                checks[task] = label
            elif label is not None and whole(label) != whole(before):
                which = "".join(f" for {shown(name)}" for name in keys_of(audited))
                raise InputError(
                    f"{place}: task {shown(task)} is checked as {shown(label)}{which}, but was "
                    f"checked as {shown(before)} before. If the earlier check was a slip, remove "
                    f"its row from {record}."
                )
    if every != earlier:
        rows = (
            (task, *keys_of(audited), label or "", "yes" if label else "no")
            for audited, checks in zip(rubric, every, strict=True)
            for task, label in checks.items()
        )
        write_table(record, header_for(rubric, *_RECORDED), rows)
    return every


def recorded(record: Path, rubric: Sequence[Audited]) -> list[Checks]:
    """The checks of earlier calls, so that each call need bring only the new ones."""
    every: list[Checks] = [{} for _ in rubric]
    if not record.exists():
        return every
    table, header = read_table(str(record)), header_for(rubric, *_RECORDED)
    table.known_texts = {text for own in rubric for pair in own.labels.items() for text in pair}
    if tuple(table.header) != header:
        raise InputError(f"{record}: its header must be {','.join(header)}. Restore it.")
    places = {keys_of(audited): at for at, audited in enumerate(rubric)}
    for row, (task, *keys, label, answered) in table.rows():
        at = places.get(tuple(keys))
        if at is None or task not in rubric[at].labels or answered != ("yes" if label else "no"):
            raise InputError(f"{table.where(row)}: is not as the audit wrote it. Remove the row.")
        every[at][task] = label or None
    for audited, checks in zip(rubric, every, strict=True):
        if new := outside(checks.values(), audited):
            raise InputError(f"{record}: {not_classes(new, audited)} Or remove those rows.")
    return every
