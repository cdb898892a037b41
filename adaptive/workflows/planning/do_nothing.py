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
from adaptive.workflows.planning.model import MODEL_TASKS, ScaleModel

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
    tasks = pilot.fitted_tasks
    # Features say nothing until there are votes to learn from.
    answers = {
        name: [rows[tasks] for rows in each]
        for name, each in pilot.answers.items()
        if name != FROM_FEATURES
    }
    yield from _alone(model, answers, pilot.labels()[tasks])
    if len(answers) > 1:
        recording = pilot.recording(MODEL_TASKS, only_fitted=True)
        models = recording.table.part(forms=[Form.MODEL])
        models.features = None
        yield _together(model, Replay(Dataset(models, recording.truth), 0))


def _alone(
    model: ScaleModel, answers: dict[str, list[Floats]], truth: Ints
) -> Iterator[FreeLabels]:
    measure = model.measure
    labels, (first, *others) = measure.safest(truth), measure.rubric
    yield _scored(model, "class", None if others else first.classes[labels.item(0)], labels, truth)
    for name, each in answers.items():
        yield _scored(model, "model", name, measure.of_model(each), truth)


def _in_scenario(model: ScaleModel) -> Iterator[FreeLabels]:
    scenario = model.scenario
    tasks, free = scenario.tasks, [pool for pool in scenario.model_pools if pool.paid_for]

    def drawn(count: int) -> SimulatedSupply:
        some = replace(tasks, count=max(count, MODEL_TASKS))
        world = (some, scenario.pools, scenario.platform, None, scenario.heading.seed, free)
        return SimulatedSupply(Marketplace(*world))

    if not model.measure.is_plain:  # whose accuracies no key states
        supply = drawn(_DRAWN_CELLS // sum(len(spec.classes) for spec in tasks.rubric))
        questions = supply.table.questions
        answers = {pool.name: [q.probabilities_of(pool.name) for q in questions] for pool in free}
        yield from _alone(model, answers, supply.truth)
        if free:
            yield _together(model, supply)
        return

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
        yield _together(model, drawn(_DRAWN_CELLS // len(each)))


def _together(model: ScaleModel, supply: RoundSupply) -> FreeLabels:
    scenario = model.variant("auto", 0)
    terms, seed = scenario.terms(len(supply.truth)), scenario.heading.seed
    [stage], _ = buy_in_rounds(supply, terms, scenario.make_parts, [0], seed, Bought())
    return _scored(model, "models", None, stage.labels, supply.truth)


def _scored(
    model: ScaleModel, source: Source, name: str | None, labels: Ints, truth: Ints
) -> FreeLabels:
    right = model.measure.right(labels, truth)
    truths = int((~np.isnan(right)).sum(axis=0).min())
    option = unpaid_option(float(np.nanmean(right)), model.tasks, truths)
    return FreeLabels(source, name, option, model.measure.recall(right, truth))
