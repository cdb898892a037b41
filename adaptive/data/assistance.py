"""What a buyer has beside the votes, already paid for: models' answers, features, known labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats
from adaptive.data.table import GOLD, KNOWN, PRELABELS, Table


class TaskRows(NamedTuple):
    tasks: Sequence[str]
    values: Floats  # float32, with a row for each task


@dataclass(frozen=True, eq=False)
class Assistance:
    """Each part may cover any of the tasks. A model's columns are the job's classes, in order."""

    models: Mapping[str, TaskRows] = field(default_factory=dict)
    features: TaskRows | None = None
    known: Mapping[str, str] = field(default_factory=dict)
    gold: frozenset[str] = frozenset()  # those of the known tasks that are gold questions

    def answers(self, table: Table, prelabels: Mapping[str, str] | None = None) -> list[Answers]:
        index, number = table.task_index, {name: n for n, name in enumerate(table.classes)}
        batches = [
            Answers.of_model([index[task] for task in rows.tasks], table.model(name), rows.values)
            for name, rows in self.models.items()
        ]
        labelled = {
            KNOWN: {task: label for task, label in self.known.items() if task not in self.gold},
            GOLD: {task: label for task, label in self.known.items() if task in self.gold},
            PRELABELS: {task: label for task, label in (prelabels or {}).items() if task in index},
        }
        for name, labels in labelled.items():
            if labels:
                source = table.model(name) if name == PRELABELS else table.buyer(name)
                tasks, given = [index[t] for t in labels], [number[n] for n in labels.values()]
                batches.append(Answers.of(tasks, source, given))
        return batches
