"""Handing an engine what the buyer has already."""

from collections.abc import Mapping

from adaptive.data.assistance import Assistance
from adaptive.engine.engine import Engine


def give(engine: Engine, given: Assistance, prelabels: Mapping[str, str] | None = None) -> None:
    table = engine.table
    if given.features:
        tasks = [table.task_index[task] for task in given.features.tasks]
        engine.add_features(tasks, given.features.values)
    for answers in given.answers(table, prelabels):
        engine.receive(answers, "free")
