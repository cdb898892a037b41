"""A comparison's settings, checked and fingerprinted, and the replications that they give."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from adaptive.data.errors import AdaptiveCrowdError, InputError
from adaptive.data.limits import MAX_RUNS, MAX_SETTINGS
from adaptive.data.service import MOST_PRIORITIES
from adaptive.engine import journal
from adaptive.experiments.folders import slug
from adaptive.experiments.run import check
from adaptive.io.files import files_of
from adaptive.log.upgrades import upgrade_scenario
from adaptive.reporting.logs.criteria import (
    ACCURACY,
    DISTANCES,
    ON_TIME,
    SPENT,
    UNSERVED,
    UTILISATION,
    VOTES,
    Criterion,
    criterion_named,
    usual_criterion,
)
from adaptive.scenario.commands import command_for, toml_value
from adaptive.scenario.inputs import Inputs, read_inputs, rubric_of
from adaptive.scenario.scenario import Scenario
from adaptive.supplies.marketplace.world import Tasks


def versions() -> dict[str, str]:
    """What must be the same for two runs to belong to one comparison.

    Version numbers alone would not do: a checkout keeps its number when it is updated.
    """
    return journal.versions() | {"source": _source_digest()}


@cache
def _source_digest() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return _digest([file.read_text("utf-8") for file in files if file.stem.isidentifier()])


@dataclass(frozen=True, eq=False)
class Variant:
    """One policy, or a reseeded copy of it, at one budget and one point of the sweep."""

    scenario: Scenario
    sweep: dict[str, Any]
    copy: int
    inputs: Inputs

    @property
    def label(self) -> str:
        return self.scenario.heading.policy + (f" (copy {self.copy})" if self.copy else "")

    def seed(self, replication: int) -> int:
        return self.scenario.heading.seed + replication + self.copy * MAX_RUNS


@dataclass(frozen=True, eq=False)
class Replication:
    variant: Variant
    seed: int
    log: Path  # within the result folder
    comparison: dict[str, Any]

    @property
    def scenario(self) -> Scenario:
        return self.variant.scenario.changed({"seed": self.seed})

    def has_scenario(self, logged: Any) -> bool:
        """Whether a log's scenario means this one, in whichever version it was written."""
        planned = self.scenario.resolved()
        if not isinstance(logged, dict):
            return False
        # Reading a scenario can import a crowd's function, which must be one that was named.
        if not {*_plug_ins(upgrade_scenario(logged))} <= {*_plug_ins(planned)}:
            return False
        try:
            return Scenario(logged, "log").resolved() == planned
        except AdaptiveCrowdError:
            return False


class Grid:
    """Making one checks every setting, and writes nothing."""

    def __init__(self, scenario: Scenario) -> None:
        self.plan = scenario.compare
        self.warnings: list[str] = []
        rubric = rubric_of(scenario)
        usual = usual_criterion(rubric) if self.plan.accuracy is None else ACCURACY
        names = [question.name for question in rubric if rubric[1:]]
        named = usual if self.plan.measure is None else criterion_named(self.plan.measure, names)
        self.criterion = None if named == usual == ACCURACY else named
        if named.is_share and (self.plan.precision or 0) >= 1:
            raise InputError(
                f"{scenario.source}: compare.precision: {named.name} is a share, so give a number "
                "less than 1, such as 0.005 for half a point."
            )
        self.variants = list(self._variants(scenario))
        # For the report. Those of a replay are about its files, and can name workers.
        notes = (note.removeprefix(f"{scenario.source}: ") for note in self.warnings)
        self._cautions = [] if scenario.replay else list(dict.fromkeys(notes))
        self.command = command_for("compare", scenario)
        described = [(v.label, v.scenario.resolved()) for v in self.variants]
        self.files = list(dict.fromkeys(f for v in self.variants for f in _files(v.scenario)))
        self.fingerprint = {
            "settings": _digest(described),
            "inputs": _digest(list(map(_file_digest, self.files))),
            "versions": _digest(versions()),
        }

    def _variants(self, scenario: Scenario) -> Iterator[Variant]:
        plan = self.plan
        policies = list(dict.fromkeys(plan.policies))
        budgets = [{"budget.votes_per_task": votes} for votes in dict.fromkeys(plan.votes_per_task)]
        budgets += [{"budget.money": money} for money in dict.fromkeys(plan.money)]
        budgets = budgets or [{}]
        rivals = len(policies) * (plan.copies + 1)
        most = plan.max_replications if plan.precision else plan.replications
        size = rivals * len(budgets) * prod(map(len, plan.sweep.values()))
        if size > MAX_SETTINGS or size * most > MAX_RUNS:
            raise InputError(
                f"{scenario.source}: this makes {size:,} settings and up to {size * most:,} runs. "
                f"The most is {MAX_SETTINGS:,} settings and {MAX_RUNS:,} runs. Use fewer "
                "policies, budgets, swept values or replications."
            )
        if plan.precision and rivals < 2:
            raise InputError("--precision narrows differences between policies. Give at least two.")
        scenario.changed({"seed": scenario.heading.seed + most - 1 + plan.copies * MAX_RUNS})
        axes = [[v for i, v in enumerate(vs) if v not in vs[:i]] for vs in plan.sweep.values()]
        shared: dict[tuple[int, int], Inputs] = {}
        for values, policy, budget in product(product(*axes), policies, budgets):
            point = dict(zip(plan.sweep, values, strict=True))
            try:
                setting = scenario.changed({**point, "policy": policy, **budget})
                self.warnings += check(setting)
                if self.criterion and (policy, budget) == (policies[0], budgets[0]):
                    _check_measured(self.criterion, setting)
            except InputError as error:
                where = ", ".join(f"{key} = {toml_value(value)}" for key, value in point.items())
                text = str(error).replace(": policy: ", ": compare.policies: ", 1)
                raise InputError(f"{text} (In the sweep: {where}.)" if where else text) from None
            inputs = read_inputs(setting)
            inputs = shared.setdefault((id(inputs.recording), id(inputs.features)), inputs)
            for copy in range(plan.copies + 1):
                yield Variant(setting, point, copy, inputs)

    def replications(self, count: int) -> Iterator[Replication]:
        """Seed by seed, so that a comparison which is cut short has whole pairs."""
        plan = self.plan
        for number, (place, variant) in product(range(count), enumerate(self.variants)):
            comparison = {
                "replication": number,
                "sweep": variant.sweep,
                "command": self.command,
                "label": variant.label,
                "paired_seed": variant.scenario.heading.seed + number,
                "settings": len(self.variants),
                "replications": max(plan.first_replications, number + 1),
                "level": plan.level,
                "target": plan.accuracy,
                "precision": plan.precision,
                "fingerprint": self.fingerprint,
                **({"measure": self.criterion.name} if self.criterion else {}),
                **({"warnings": self._cautions} if self._cautions else {}),
            }
            log = Path("runs", f"{place:02d}-{slug(variant.label)}", str(number), "events.jsonl")
            yield Replication(variant, variant.seed(number), log, comparison)


def _check_measured(criterion: Criterion, scenario: Scenario) -> None:
    """Refuse a measure that these runs would not have, before any is made."""
    lacking = None
    if criterion.of_labels:
        asked = [q for q in rubric_of(scenario) if criterion.question in (None, q.name)]
        if not asked:
            lacking = "that question"
        elif criterion.overall in DISTANCES and not any(question.values for question in asked):
            remedy = "Give --ordered or --scale" if scenario.replay else "Give it a scale"
            lacking = f"an ordered question. {remedy}"
    elif scenario.replay:
        if criterion not in (SPENT, VOTES, UNSERVED):
            lacking = "a clock, and a replay has none. Make a scenario of it with calibrate"
    elif criterion == UTILISATION:
        if not any(pool.terms().is_staff for pool in scenario.pools):
            lacking = "staff. Give a pool a wage or shifts"
    elif criterion.priority or criterion == ON_TIME:
        tasks = Tasks(scenario.tasks, scenario.heading.seed, scenario.timeline)
        levels = [] if tasks.priority is None else np.unique(tasks.priority).tolist()
        if criterion.name.endswith(ON_TIME.name) and tasks.due is None:
            lacking = "due times. Set tasks.due_hours"
        elif criterion.priority and not (
            1 < len(levels) <= MOST_PRIORITIES and int(criterion.priority) in levels
        ):
            found = ", ".join(map(str, levels[:20])) or "none"
            lacking = f"that priority among 2 to {MOST_PRIORITIES}. The priorities are: {found}"
    if lacking:
        raise InputError(f"{scenario.source}: --measure {criterion.name} needs {lacking}.")


def _files(scenario: Scenario) -> Iterator[str]:
    """The data files that a run reads, and the modules of its plug-ins."""
    yield from scenario.data_files
    for module in _plug_ins(scenario.resolved()):
        if (file := getattr(sys.modules.get(module), "__file__", None)) and Path(file).is_file():
            yield file


def _plug_ins(table: dict[str, Any]) -> list[str]:
    parts = json.dumps({**table, "name": "", "description": "", "replay": ""})
    return re.findall(r"([\w.]+):[A-Za-z_]", parts)


def _file_digest(name: str) -> str:
    if Path(name).is_dir():  # where the files' names are the workers'
        return _digest([(str(f.relative_to(name)), _file_digest(str(f))) for f in files_of(name)])
    with open(name, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
