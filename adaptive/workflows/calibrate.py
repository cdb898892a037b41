"""From a pilot's votes to a scenario, checked against those votes."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.answers import covered
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError, alert
from adaptive.estimators.sources import answers_of, measured_accuracy
from adaptive.io.files import replacing
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.io.tables.frames import Data, as_source
from adaptive.reporting.jobs.calibration import CalibrationFigures, FitCheck, FittedModel
from adaptive.reporting.jobs.labels import ModelScore
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.settings import ModelSettings
from adaptive.workflows.pilot.fitting import RealJob, Value, fitted_values, scenario_of
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.scenario_text import scenario_text
from adaptive.workflows.reading import with_rubric
from adaptive.workflows.trials import cores, run_trials

CASES = (("fixed", 1), ("fixed", 3), ("fixed", 5), ("auto", 3))
_WITH_MODELS = (("auto", 1),)  # where they count for most
_MOST_TASKS = 1_000
_SCORED_TASKS = 6_000  # over all seeds, which gives each figure to about half a point
_MOST_SEEDS = 40
_TOLERATED = 0.03


def check_fit(
    pilot: Pilot, scenario: Scenario, jobs: int
) -> tuple[list[FitCheck], dict[str, list[FitCheck]]]:
    """Overall, and by question if there are several.

    Both sides get as many tasks and workers, and as many votes for a task at most.
    """
    recording, overlap = pilot.recording(_MOST_TASKS, only_fitted=True), pilot.typical_overlap
    n_tasks = len(recording.table.tasks)
    world = scenario.changed(
        {
            "tasks.count": n_tasks,
            "pools.crowd.size": len(recording.table.source_index),
            "budget.max_votes_per_task": overlap,
        }
    )
    replay = Scenario({"replay": {"votes": pilot.name}}, pilot.name)
    names = [spec.name for spec in pilot.rubric] * (len(pilot.rubric) > 1)
    # A run takes as long as one of each question, and scores as many labels.
    seeds = range(ceil(min(_SCORED_TASKS / n_tasks, _MOST_SEEDS) / len(pilot.rubric)))

    def accuracies(source: Scenario, changes: dict[str, Any]) -> Floats:
        runs = [source.changed({**changes, "seed": seed}) for seed in seeds]
        trials = run_trials(runs, jobs, recording)
        rows = [[trial.accuracy, *(trial.by_question[n] or 0 for n in names)] for trial in trials]
        return np.asarray(np.mean(rows, axis=0))

    checks: list[list[FitCheck]] = [[] for _ in range(1 + len(names))]
    for policy, votes in (*CASES, *_WITH_MODELS * bool(pilot.answers)):
        if votes <= overlap:
            changes = {"policy": policy, "budget.votes_per_task": votes}
            sides = (accuracies(source, changes).tolist() for source in (world, replay))
            for rows, *pair in zip(checks, *sides, strict=True):
                rows.append(FitCheck(policy, votes, *pair))
    return checks[0], dict(zip(names, checks[1:], strict=True))


def misfits(rows: list[FitCheck]) -> list[str]:
    return [
        f"With {row.policy} at {row.votes_per_task} for each task, the fitted crowd reaches "
        f"{row.simulated:.1%} and the pilot's own votes {row.replayed:.1%}. Plans for that policy "
        "may be off by as much."
        for row in rows
        if abs(row.simulated - row.replayed) > _TOLERATED
    ]


@dataclass(frozen=True, repr=False)
class Calibration:
    """The fitted `scenario`, and its `check`: simulated against replayed accuracy, by policy."""

    scenario: Scenario
    check: list[FitCheck]
    warnings: list[str]
    pilot: Pilot
    values: list[Value]
    doubts: list[str]  # the warnings about the fit, without those about the files
    by_question: dict[str, list[FitCheck]]  # empty with one question

    @property
    def summary(self) -> dict[str, Any]:
        """What `calibrate --json` prints."""
        return self.figures.summary

    @property
    def figures(self) -> CalibrationFigures:
        """The check, the fitted models, and where each value came from."""
        origins: dict[str, str] = {value.key: value.origin for value in self.values}
        fitted = zip(self.scenario.model_pools, self.pilot.answers.values(), strict=True)
        # A rubric's models have figures for each question, which the scenario shows.
        plain = fitted if self.pilot.is_plain else ()
        models = [_fitted_model(self.pilot, pool, answers) for pool, (answers,) in plain]
        each = {name: {"check": rows} for name, rows in self.by_question.items()} or None
        has_truth = self.pilot.has_truth
        return CalibrationFigures(has_truth, self.check, origins, self.warnings, models, each)

    def write(self, path: str | Path) -> None:
        """Save the scenario as commented TOML."""
        with replacing(scenario_path(path)) as draft:
            draft.write_text(scenario_text(self.pilot, self.values, self.doubts), encoding="utf-8")


def _fitted_model(pilot: Pilot, pool: ModelSettings, answers: Floats) -> FittedModel:
    """Scored on the truth or the votes, as the inferred labels rest partly on the model itself."""
    sample = pilot.fitted_tasks if pilot.has_truth else pilot.fitted_tasks[:0]
    said, truth = answers_of(answers), pilot.labels()[sample]
    measured = measured_accuracy(pilot.table.votes(), said, sample, truth)
    score = ModelScore(pool.name, len(covered(answers)), weight=None, **measured)
    return FittedModel(score, None if pool.labels_only else pool.overconfidence)


def scenario_path(path: str | Path) -> Path:
    """The path of a scenario, if its name is that of one."""
    if Path(path).suffix.lower() != ".toml":
        raise InputError(f"{path}: a scenario's name must end in .toml, or it is read as votes.")
    return Path(path)


def calibrate(
    votes: Data,
    *,
    truth: Data = None,
    model: Data = None,
    features: Data = None,
    known: Data = None,
    classes: Data = (),
    tasks: int | None = None,
    price: float | None = None,
    fee: float | None = None,
    question: Any = None,
    ordered: bool = False,
    scale: Any = None,
    reading: ReadOptions | None = None,
    jobs: int | None = None,
) -> Calibration:
    """Fit a scenario to a pilot. `tasks`, `price` and `fee` describe the real job.

    Each `model`, and what the `features` predict, becomes a model pool that is already paid for.

    >>> rows = [(task, w, "ab"[(task + (task == w)) % 2]) for task in range(12) for w in range(2)]
    >>> pilot = dict(zip(("task", "worker", "label"), zip(*rows)))
    >>> calibrate(pilot, tasks=5000, jobs=1).scenario.tasks.count
    5000
    """
    reading = with_rubric(reading, question, ordered, scale)
    beside = {"truth": truth, "model": model, "features": features, "known": known}
    pilot, warnings = read_pilot(votes, reading, classes=classes, **beside)
    values = fitted_values(pilot, RealJob(tasks, price, fee))
    scenario = scenario_of(pilot, values)
    check, by_question = check_fit(pilot, scenario, cores(jobs))
    alert(doubts := pilot.doubts() + misfits(check))
    return Calibration(scenario, check, warnings + doubts, pilot, values, doubts, by_question)


def read_pilot(votes: Data, reading: ReadOptions | None, **beside: Data) -> tuple[Pilot, list[str]]:
    """The pilot, and the warnings about its files."""
    source = as_source(votes, "votes")
    data = load(source, reading, use_gold=False, **beside)
    alert(data.warnings)  # before the slow part
    return Pilot(str(source), data), data.warnings
