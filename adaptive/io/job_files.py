"""A vote file, read together with the files that go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from adaptive.data.assistance import Assistance
from adaptive.io import ReadOptions, VoteFile, match_labels, read_column, read_votes
from adaptive.io.assistance import Aids, read_assistance
from adaptive.io.layouts.records import in_words
from adaptive.io.options import with_classes
from adaptive.io.tables.frames import Data, Source
from adaptive.io.tables.spelling import composed
from adaptive.io.tasks.classes import Classes


class VoteFiles(NamedTuple):
    """A vote file, and the labels by task from the files that go with it."""

    votes: VoteFile
    truth: dict[str, str] | None
    prelabels: dict[str, str] | None
    warnings: list[str]
    assistance: Assistance
    tasks: list[str]  # those of `votes`, and then those that only models or features have
    classes: list[str]  # those of `votes`, and then those that nobody voted for


def left_out(dropped: Mapping[str, int]) -> list[str]:
    """A warning, if anything but empty rows was dropped."""
    reasons = in_words({**dropped, "blank_row": 0})
    return [f"records left out: {reasons}."] if reasons else []


def read_vote_files(
    path: Source,
    options: ReadOptions,
    *,
    truth: Source | None = None,
    prelabels: Source | None = None,
    model: Data = None,
    features: Data = None,
    known: Data = None,
    aids: Aids | None = None,
    classes: Sequence[str] = (),
    allow_empty: bool = False,
) -> VoteFiles:
    """`model`, `features` and `known` are as users give them, or `aids` holds all three.

    `classes`, if any, are all that may occur.
    """
    options = with_classes(options, classes)
    classes = [*map(composed, classes)]
    aids = aids or Aids.of(model, features, known, options)
    votes = read_votes(path, options, allow_empty and aids.label_tasks)
    warnings = votes.warnings + [f"{path}: {note}" for note in left_out(votes.dropped)]
    assistance, tasks, names, doubts = read_assistance(
        aids,
        options,
        votes.tasks,
        Classes(votes.classes, classes, str(path)),
        mentioned=votes.unvoted,
    )
    warnings += doubts
    job = replace(votes, tasks=tasks, classes=names)

    def labels(source: Source | None, kind: Literal["truth", "prelabel"]) -> dict[str, str] | None:
        if source is None:
            return None
        written, doubts = read_column(source, kind, options)
        values, mismatches = match_labels(written, job, source)
        warnings.extend(doubts + mismatches)
        return values

    answers, guesses = labels(truth, "truth"), labels(prelabels, "prelabel")
    return VoteFiles(votes, answers, guesses, warnings, assistance, tasks, names)
