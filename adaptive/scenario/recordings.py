"""The recording that a replay reads from its files."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from adaptive.data.assistance import Assistance, TaskRows
from adaptive.io import ReadOptions
from adaptive.io.job_files import read_vote_files
from adaptive.io.tables.spelling import as_written
from adaptive.scenario.tables import ReplaySettings
from adaptive.supplies.replay import Recording


def read_recording(replay: ReplaySettings) -> tuple[Recording, list[str]]:
    """The recording and its warnings. Replications share one reading, until a file changes."""
    options = ReadOptions(
        task_column=replay.task_column,
        worker_column=replay.worker_column,
        label_column=replay.label_column,
        missing=replay.missing,
        question=replay.question,
        workflow=replay.workflow,
        encoding=replay.encoding,
    )
    files = (replay.votes, replay.truth, replay.prelabels)
    aids = (replay.models, replay.features, replay.known, replay.classes)
    return _read(*files, *aids, options, tuple(map(file_stamp, replay.files)))


def file_stamp(name: str) -> object:
    """Changes when the file does. Why a file cannot be read is for its reader to say."""
    if not os.path.isfile(name):  # unlike Path.is_file, it takes a name that is too long
        return None
    path = Path(name).resolve()
    return path, path.stat().st_mtime_ns, path.stat().st_size


@lru_cache(maxsize=2)
def _read(
    votes_path: str,
    truth_path: str | None,
    prelabel_path: str | None,
    models: tuple[str, ...],
    features: str | None,
    known: str | None,
    declared: tuple[str, ...],
    options: ReadOptions,
    stamps: object,
) -> tuple[Recording, list[str]]:
    votes, truth, prelabels, warnings, assistance, tasks, classes = read_vote_files(
        votes_path,
        options,
        truth=truth_path,
        prelabels=prelabel_path,
        model=models,
        features=features,
        known=known,
        classes=declared,
    )
    if truth is None and (gold := votes.voted_gold):
        truth = gold
        warnings.append(
            f"{votes_path}: accuracy is scored on the file's own gold answers, for {len(gold):,} "
            f"of {len(votes.tasks):,} tasks."
            + (
                " Gold is rarely a fair sample: give --truth FILE for a better score."
                if len(gold) < len(votes.tasks)
                else ""
            )
        )
    arrays = (votes.task, votes.worker, votes.label)
    recording = Recording(tasks, votes.workers, classes, *arrays, truth, prelabels, assistance)
    return _as_written(recording), warnings


def _as_written(recording: Recording) -> Recording:
    """With the files matched up, each id and label takes one spelling for the run and its log."""
    tasks = {task: as_written(task) for task in recording.tasks}
    classes = {name: as_written(name) for name in recording.classes}

    def labels(given: Mapping[str, str]) -> dict[str, str]:
        return {tasks[task]: classes.get(name, as_written(name)) for task, name in given.items()}

    def rows(given: TaskRows) -> TaskRows:
        return TaskRows([tasks[task] for task in given.tasks], given.values)

    aids = recording.assistance
    return replace(
        recording,
        tasks=[*tasks.values()],
        workers=[*map(as_written, recording.workers)],
        classes=[*classes.values()],
        truth=None if recording.truth is None else labels(recording.truth),
        prelabels=None if recording.prelabels is None else labels(recording.prelabels),
        assistance=Assistance(
            {name: rows(model) for name, model in aids.models.items()},
            aids.features and rows(aids.features),
            labels(aids.known),
        ),
    )
