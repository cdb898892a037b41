"""The labels that cost nothing, which any spending has to beat."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from adaptive.data.arrays import Floats, Ints
from adaptive.data.table import Form
from adaptive.io.loader import Dataset
from adaptive.reporting.jobs.plan import Recall
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.replay import Replay
from adaptive.supplies.rounds import Bought, RoundSupply, SimulatedSupply, buy_in_rounds
from adaptive.workflows.pilot.pilot import FROM_FEATURES, Pilot
from adaptive.workflows.planning.forecast import Option, unpaid_option
from adaptive.workflows.planning.model import MODEL_TASKS, ScaleModel, recall_of

Source = Literal["class", "model", "prelabels", "models"]
_DRAWN_CELLS = 40_000  # tasks × classes, on which a scenario's models are tried together


class FreeLabels(NamedTuple):
    """`name` is that of the class that every task is given, or of the model."""

    source: Source
    name: str | None
    option: Option
    recall: Recall


def do_nothing(model: ScaleModel, pilot: Pilot | None) -> FreeLabels:
    """The commonest class, a model that is paid for or all of them: whichever promises most."""
    ways = _on_pilot(model, pilot) if pilot else _in_scenario(model)
    return max(ways, key=lambda way: way.option.at_least)


def _on_pilot(model: ScaleModel, pilot: Pilot) -> Iterator[FreeLabels]:
    tasks, classes = pilot.fitted_tasks, pilot.classes
    truth = pilot.labels()[tasks]
    commonest = int(np.bincount(truth).argmax())
    yield _scored(model, "class", classes[commonest], truth == commonest, truth)
    # Features say nothing until there are votes to learn from.
    answers = {name: rows[tasks] for name, rows in pilot.answers.items() if name != FROM_FEATURES}
    for name, rows in answers.items():
        right = (rows.argmax(axis=1) == truth) & ~np.isnan(rows[:, 0])
        yield _scored(model, "model", name, right, truth)
    if len(answers) > 1:
        recording = pilot.recording(MODEL_TASKS, only_fitted=True)
        models = recording.table.part(forms=[Form.MODEL])
        models.features = None
        yield _together(model, Replay(Dataset(models, recording.truth), 0))


def _in_scenario(model: ScaleModel) -> Iterator[FreeLabels]:
    scenario = model.scenario
    tasks, free = scenario.tasks, [pool for pool in scenario.model_pools if pool.paid_for]

    def exactly(source: Source, name: str | None, accuracy: float, recall: Floats) -> FreeLabels:
        by_class = dict(zip(tasks.classes, recall.tolist(), strict=True))
        return FreeLabels(source, name, unpaid_option(accuracy, model.tasks, None), by_class)

    each = np.ones(len(tasks.classes))
    shares = np.array(tasks.shares or each)
    top = int(shares.argmax())
    only = 1.0 * (np.arange(len(each)) == top)
    yield exactly("class", tasks.classes[top], float(shares[top] / shares.sum()), only)
    for pool in free:
        yield exactly("model", pool.name, pool.accuracy, pool.accuracy * each)
    if prelabels := tasks.prelabel_accuracy:
        yield exactly("prelabels", None, prelabels, prelabels * each)
    if len(free) + bool(prelabels) > 1:
        drawn = replace(tasks, count=max(_DRAWN_CELLS // len(each), MODEL_TASKS))
        world = (drawn, scenario.pools, scenario.platform, None, scenario.heading.seed, free)
        yield _together(model, SimulatedSupply(Marketplace(*world)))


def _together(model: ScaleModel, supply: RoundSupply) -> FreeLabels:
    scenario = model.variant("auto", 0)
    terms, seed = scenario.terms(len(supply.truth)), scenario.heading.seed
    [stage], _ = buy_in_rounds(supply, terms, scenario.make_parts, [0], seed, Bought())
    return _scored(model, "models", None, stage.right, supply.truth)


def _scored(
    model: ScaleModel, source: Source, name: str | None, right: Ints, truth: Ints
) -> FreeLabels:
    option = unpaid_option(float(right.mean()), model.tasks, len(truth))
    return FreeLabels(source, name, option, recall_of(model.scenario.tasks.classes, right, truth))
