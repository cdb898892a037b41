"""From a pilot's votes to a scenario, checked against those votes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, alert
from adaptive.io import ReadOptions
from adaptive.io.files import replacing
from adaptive.io.job_files import read_vote_files
from adaptive.io.options import checked_options
from adaptive.io.tables.frames import Data, as_source, as_text, optional_source
from adaptive.io.tasks.classes import named_classes
from adaptive.scenario.scenario import Scenario
from adaptive.workflows.pilot.check import FitCheck, check_fit, misfits
from adaptive.workflows.pilot.fitting import RealJob, Value, fitted_values, scenario_of
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.pilot.scenario_text import scenario_text
from adaptive.workflows.trials import cores


@dataclass(frozen=True, repr=False)
class Calibration:
    scenario: Scenario
    check: list[FitCheck]
    warnings: list[str]
    pilot: Pilot
    values: list[Value]
    doubts: list[str]  # the warnings about the fit, without those about the files

    @property
    def summary(self) -> dict[str, Any]:
        """What `calibrate --json` prints."""
        return {
            "with_truth": self.pilot.has_truth,
            "check": [row._asdict() for row in self.check],
            "origins": {value.key: value.origin for value in self.values},
            "warnings": self.warnings,
        }

    def write(self, path: str | Path) -> None:
        """Save the scenario as commented TOML."""
        with replacing(scenario_path(path)) as draft:
            draft.write_text(scenario_text(self.pilot, self.values, self.doubts), encoding="utf-8")


def scenario_path(path: str | Path) -> Path:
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
    reading: ReadOptions | None = None,
    jobs: int | None = None,
) -> Calibration:
    """Fit a scenario to a pilot. `tasks`, `price` and `fee` describe the real job.

    Each `model`, and what the `features` predict, becomes a model pool that is already paid for.
    """
    aids = {"truth": truth, "model": model, "features": features, "known": known}
    pilot, warnings = read_pilot(votes, reading, classes=classes, **aids)
    values = fitted_values(pilot, RealJob(tasks, price, fee))
    scenario = scenario_of(pilot, values)
    check = check_fit(pilot, scenario, cores(jobs))
    alert(doubts := pilot.doubts() + misfits(check))
    return Calibration(scenario, check, warnings + doubts, pilot, values, doubts)


def read_pilot(
    votes: Data, reading: ReadOptions | None, *, truth: Data, classes: Data, **aids: Data
) -> tuple[Pilot, list[str]]:
    source, truth = as_source(votes, "votes"), optional_source(truth, "truth")
    reading = checked_options(reading)
    names = [*map(as_text, named_classes(classes, reading.encoding))]
    files = read_vote_files(source, reading, truth=truth, classes=names, **aids)
    alert(files.warnings)  # before the slow part
    read = replace(files.votes, classes=files.classes)
    return Pilot(str(source), read, files.truth, files.assistance), files.warnings
