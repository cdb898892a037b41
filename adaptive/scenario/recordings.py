"""Reading the files that a replay names."""

from functools import lru_cache
from pathlib import Path

from adaptive.core.errors import InputError
from adaptive.scenario.tables import ReplaySettings
from adaptive.simulation.replay import Recording
from adaptive.votefiles import ReadOptions, match_labels, read_column, read_votes


def read_recording(replay: ReplaySettings) -> tuple[Recording, list[str]]:
    """The recording and its warnings. Replications share one reading, until a file changes."""
    options = ReadOptions(
        task_column=replay.task_column,
        worker_column=replay.worker_column,
        label_column=replay.label_column,
        missing=replay.missing,
    )
    names = (replay.votes, replay.truth, replay.prelabels)
    paths = [Path(name) for name in names if name and Path(name).is_file()]
    stamps = tuple((path.resolve(), path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    return _read(*names, options, stamps)


@lru_cache(maxsize=2)
def _read(
    votes_path: str,
    truth_path: str | None,
    prelabel_path: str | None,
    options: ReadOptions,
    stamps: object,
) -> tuple[Recording, list[str]]:
    votes = read_votes(votes_path, options)
    warnings = list(votes.warnings)
    if dropped := {reason: count for reason, count in votes.dropped.items() if count}:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        warnings.append(f"{votes_path}: records left out: {reasons}.")
    truth = prelabels = None
    if truth_path is not None:
        truth, more = match_labels(read_column(truth_path, "truth", options), votes, truth_path)
        warnings += more
    if prelabel_path is not None:
        values = read_column(prelabel_path, "prelabel", options)
        prelabels, more = match_labels(values, votes, prelabel_path)
        warnings += more
        if strange := sorted(set(prelabels.values()) - set(votes.classes)):
            raise InputError(
                f"{prelabel_path}: nobody voted for the pre-label {strange[0]!r}. "
                "Spell it as the votes do, or name it with --missing."
            )
    arrays = (votes.task, votes.worker, votes.label)
    recording = Recording(votes.tasks, votes.workers, votes.classes, *arrays, truth, prelabels)
    return recording, warnings
