"""What a run reads from files. It can travel to a worker that has no copy of them."""

from dataclasses import dataclass

from adaptive.data.arrays import Floats
from adaptive.scenario.features import feature_rows
from adaptive.scenario.recordings import read_recording
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.replay import Recording


@dataclass(frozen=True, eq=False)
class Inputs:
    recording: Recording | None = None
    features: Floats | None = None


def read_inputs(scenario: Scenario) -> Inputs:
    return Inputs(
        read_recording(scenario.replay)[0] if scenario.replay else None,
        feature_rows(scenario.learning) if scenario.learning else None,
    )
