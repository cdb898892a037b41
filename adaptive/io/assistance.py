"""Models, features and known labels, lined up with a job's tasks and classes."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from adaptive.data import limits
from adaptive.data.assistance import Assistance, TaskRows
from adaptive.data.errors import InputError
from adaptive.data.terms import RESERVED
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data, Source, as_source, optional_source
from adaptive.io.tables.lookalikes import refuse_misspelt_tasks, respellings
from adaptive.io.tables.spelling import listed, natural_key
from adaptive.io.tasks.classes import Classes
from adaptive.io.tasks.features import features_source, read_features
from adaptive.io.tasks.model_answers import ModelAnswers, read_model
from adaptive.io.tasks.task_values import read_column


@dataclass(frozen=True)
class Aids:
    """The tables behind `--model`, `--features` and `--known`, not yet read."""

    models: Mapping[str, Source] = field(default_factory=dict)
    features: Source | None = None
    known: Source | None = None

    @classmethod
    def of(cls, model: Data, features: Data, known: Data, options: ReadOptions) -> "Aids":
        """From the keywords of a Python function, or the flags."""
        described = None if features is None else features_source(features, options)
        return cls(_named_models(model), described, optional_source(known, "known"))

    @property
    def label_tasks(self) -> bool:
        """Whether tasks with no vote can get a label."""
        return bool(self.models) or self.features is not None

    @property
    def sources(self) -> list[Source]:
        return [s for s in (*self.models.values(), self.features, self.known) if s is not None]


class Assisted(NamedTuple):
    assistance: Assistance
    tasks: list[str]  # those that were given, and then the models' and the features' others
    classes: list[str]  # those that were voted for, and then the others
    warnings: list[str]


def read_assistance(
    aids: Aids,
    options: ReadOptions,
    tasks: Sequence[str],
    classes: Classes,
    *,
    mentioned: Collection[str] = (),
    closed: bool = False,
) -> Assisted:
    """`mentioned` tasks belong to the job too, if any of these tables has them.

    A `closed` job, which takes its inputs a few at a time, has no tasks but those given.
    """
    models = {name: read_model(source, options) for name, source in aids.models.items()}
    warnings = [note for model in models.values() for note in model.warnings]
    covers = [(model.place, model.tasks) for model in models.values()]
    features = None
    if aids.features is not None:
        features, doubts = read_features(aids.features, options)
        covers.append((str(aids.features), features.tasks))
        warnings += doubts
    everywhere = _joined([*tasks, *mentioned], covers)
    others = {task for _, ids in covers for task in ids}.difference(tasks)
    known: dict[str, str] = {}
    if aids.known is not None:
        known, doubts = read_column(aids.known, "known label", options)
        warnings += doubts
    for place, ids in (*covers, (str(aids.known), [*known])) if closed else ():
        if strange := sorted(set(ids).difference(tasks), key=natural_key):
            raise InputError(f"{place}: has {listed(strange, 3)}. Add them with add_tasks() first.")
    for place, ids in covers:
        refuse_misspelt_tasks(ids, tasks, place)
    named = [*known]
    warnings += _keep_matched(known, everywhere, str(aids.known))
    refuse_misspelt_tasks(named, everywhere, str(aids.known))
    others |= known.keys() - set(tasks)
    job = [*tasks, *sorted(others, key=natural_key)]
    for place, ids in covers:
        if len(ids) < len(job) and not closed:
            warnings.append(f"{place}: covers {len(ids):,} of the {len(job):,} tasks.")
    rows, known = _in_classes(models, known, str(aids.known), classes, warnings)
    if len(job) > limits.MAX_TASKS or len(job) * len(classes.names) > limits.MAX_CELLS:
        raise InputError(f"These files make {len(job):,} tasks, which is too many. Split the job.")
    return Assisted(Assistance(rows, features, known), job, classes.names, warnings)


def _in_classes(
    models: Mapping[str, ModelAnswers],
    known: Mapping[str, str],
    known_place: str,
    classes: Classes,
    warnings: list[str],
) -> tuple[dict[str, TaskRows], dict[str, str]]:
    columns = {
        name: classes.of_columns(model.names, model.place)
        for name, model in sorted(models.items(), key=lambda pair: len(pair[1].names))
        if model.labels is None
    }
    # With no votes and no p_ columns, only the labels can say what the classes are.
    may_add = not classes.names
    for name, model in models.items():
        if model.labels is not None:
            columns[name] = classes.of_labels(model.labels, model.place, may_add=may_add)
    spelt = classes.of_labels(known.values(), known_place, may_add=not classes.names)
    names = classes.names
    warnings += respellings({label: names[at] for label, at in spelt.items()}, known_place)
    for name, model in models.items():
        lacking = [label for at, label in enumerate(names) if at not in columns[name].values()]
        if lacking and model.labels is None:
            warnings.append(f"{model.place}: has no column for {listed(lacking)}, so gives it 0.")
    rows = {name: model.over(columns[name], len(names)) for name, model in models.items()}
    return rows, {task: names[spelt[label]] for task, label in known.items()}


def _joined(tasks: Sequence[str], covers: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """All the ids. Each table must share one with the job, or with a table that does."""
    job, apart = dict.fromkeys(tasks or (covers[0][1] if covers else ())), list(covers)
    while apart:
        linked = next((cover for cover in apart if not job.keys().isdisjoint(cover[1])), None)
        if linked is None:
            raise _no_match(*apart[0], [*job])
        apart.remove(linked)
        job |= dict.fromkeys(linked[1])
    return [*job]


def _keep_matched(known: dict[str, str], tasks: Sequence[str], place: str) -> list[str]:
    unknown = sorted(known.keys() - set(tasks), key=natural_key)
    if not unknown:
        return []
    if len(unknown) == len(known):
        raise _no_match(place, unknown, tasks)
    note = f"{len(unknown):,} of its {len(known):,} tasks are in no other file and were ignored"
    for task in unknown:
        del known[task]
    return [f"{place}: {note}: {listed(unknown, 3)}."]


def _no_match(place: str, ids: Sequence[str], tasks: Sequence[str]) -> InputError:
    return InputError(
        f"{place}: no task id matches the job's. It has {listed(ids, 3)}; the job has "
        f"{listed(tasks, 3) or 'none'}. Ids are compared as text, so write them the same way in "
        "every file."
    )


def _named_models(given: Data) -> dict[str, Source]:
    if given is None:
        return {}
    pairs: list[tuple[str | None, Data]] = [(None, given)]
    if isinstance(given, list | tuple):
        pairs = [(None, model) for model in given]
    elif isinstance(given, Mapping) and all(map(_is_table, given.values())):
        pairs = [(str(name), model) for name, model in given.items()]
    named: dict[str, Source] = {}
    for name, model in pairs:
        wanted = name or (Path(model).stem if isinstance(model, str | os.PathLike) else "model")
        wanted = f"{wanted}-model" if wanted in RESERVED else wanted
        names = (f"{wanted}-{n}" if n > 1 else wanted for n in count(1))
        free = next(name for name in names if name not in named)
        named[free] = as_source(model, free if free == "model" else f"model {free!r}")
    return named


def _is_table(value: Data) -> bool:
    """False for a label or a column, which would make the mapping that holds it one model."""
    if isinstance(value, str):
        return os.path.isfile(value) or value.lower().endswith(
            (".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip")
        )
    return isinstance(value, os.PathLike) or hasattr(value, "columns") or hasattr(value, "items")
