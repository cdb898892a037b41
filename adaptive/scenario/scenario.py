"""A validated scenario, and the wiring of its names to parts."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np

from adaptive.data.demand import Demand
from adaptive.data.errors import InputError, PluginError, suggestion
from adaptive.data.ledger import UNITS, price_in_units
from adaptive.data.limits import (
    MAX_HOURS,
    MAX_IDLE_VISITS,
    MAX_MONEY,
    MAX_VISITS_PER_PAGE,
    MAX_VOTES,
)
from adaptive.data.parts import split_call
from adaptive.data.settings import build, plain, values_of
from adaptive.data.state import miss_costs_by_question
from adaptive.data.terms import Gold, Pool, Terms
from adaptive.estimators import make_estimator
from adaptive.estimators.estimator import Estimator
from adaptive.log.upgrades import upgrade_scenario
from adaptive.policies import DEFAULT_POLICY, make_policy
from adaptive.policies.pac.pac_policy import PacPolicy
from adaptive.policies.policy import Policy
from adaptive.scenario.dotted import ALTERNATIVES, with_keys
from adaptive.scenario.inputs import read_learning
from adaptive.scenario.tables import (
    FORMAT,
    USUAL_VOTES_PER_TASK,
    BudgetSettings,
    CompareSettings,
    GoldSettings,
    Heading,
    ReplaySettings,
)
from adaptive.scenario.timeline import make_timeline, read_changes
from adaptive.scenario.world import (
    pool_table,
    read_pool,
    read_recorded,
    read_tasks,
    tasks_table,
    unused_on_scales,
    with_questions,
)
from adaptive.supplies.marketplace.concepts import LearningSettings
from adaptive.supplies.marketplace.settings import ModelSettings, PlatformSettings, PoolSettings
from adaptive.supplies.marketplace.timeline import HOUR, STEADY, times_of

_TABLES = (
    "tasks",
    "questions",
    "budget",
    "platform",
    "pools",
    "changes",
    "policies",
    "estimators",
    "replay",
    "gold",
    "learning",
    "compare",
)
_HEADING = tuple(field.name for field in fields(Heading))


class Scenario:
    """`source` is how the user named it, and `changes` what they set on top of it.

    What `[[changes]]` alters in mid-run is the `timeline`.
    """

    def __init__(
        self, table: Mapping[str, Any], source: str, changes: Mapping[str, Any] | None = None
    ) -> None:
        self.source = source
        self.changes = checked_changes({} if changes is None else changes)
        self._original = table = upgrade_scenario(dict(table))
        try:
            self._read(with_keys(table, self.changes))
        except (InputError, PluginError) as error:
            raise type(error)(f"{source}: {error}") from error.__cause__

    def changed(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with other values for dotted keys, such as `{"tasks.count": 20000}`."""
        changes = checked_changes(changes)
        kept = {key: value for key, value in self.changes.items() if key not in changes}
        for key in changes:
            table, _, last = key.rpartition(".")
            kept.pop(f"{table}.{ALTERNATIVES.get(last)}", None)
        return Scenario(self._original, self.source, {**kept, **changes})

    def _read(self, table: dict[str, Any]) -> None:
        if type(table.get("format")) is int and table["format"] > FORMAT:
            raise InputError(f"format {table['format']} is newer than {FORMAT}. Please upgrade.")
        for key in table:
            if key not in (*_HEADING, *_TABLES):
                raise InputError(f"{key}: unknown key. {suggestion(key, (*_HEADING, *_TABLES))}")
        given = {key: table[key] for key in _HEADING if key in table}
        self.heading = build(Heading, {"name": self.source, "policy": DEFAULT_POLICY, **given}, "")
        self.budget = build(BudgetSettings, table.get("budget", {}), "budget")
        self.platform = build(PlatformSettings, table.get("platform", {}), "platform")
        self.compare = build(CompareSettings, table.get("compare", {}), "compare")
        self.tasks = read_tasks(table.get("tasks", {}))
        self.learning: LearningSettings | None = None
        if "learning" in table:
            self.learning, self.tasks = read_learning(table, self.tasks)
            if "gold" in table:
                raise InputError("gold: gold questions cannot be combined with [learning].")
        counted = "count" in table.get("tasks", {}) or bool(
            self.learning and self.learning.features
        )
        self.tasks, recorded, self._file_warnings = read_recorded(self.tasks, counted)
        self.tasks = with_questions(self.tasks, table, _named_tables(table, "questions"))
        self.gold = build(GoldSettings, table["gold"], "gold") if "gold" in table else None
        self.replay: ReplaySettings | None = None
        self.pools: list[PoolSettings] = []  # of people
        self.model_pools: list[ModelSettings] = []
        self._scheduled = read_changes(table.get("changes", []))
        self.timeline = STEADY
        if "replay" in table:
            self.replay = build(ReplaySettings, table["replay"], "replay")
            self._check_replay(table)
        else:
            self._read_pools(_named_tables(table, "pools") or {"crowd": {}}, recorded)
        if self.budget.money is None and not (self.pools and self.pools[0].is_team):
            self.budget.votes_per_task = self._votes_per_task
        self._policies = _named_tables(table, "policies")
        self._estimators = _named_tables(table, "estimators")
        self._check_parts()

    def _check_parts(self) -> None:
        """Importing a plug-in runs it, so that waits for the run that uses it."""
        named = {
            f"estimators.{n}" + ".base" * ("base" in v): n for n, v in self._estimators.items()
        }
        if self.heading.estimator is not None:
            named["estimator"] = self.heading.estimator
        for key, text in named.items():
            self._check_estimator(text, key)
        named = {f"policies.{n}" + ".base" * ("base" in v): n for n, v in self._policies.items()}
        for key, text in {**named, "policy": self.heading.policy}.items():
            with _under(key):
                name, values, estimator = self._policy_recipe(text)
                if ":" not in name:
                    self._make_policy(name, values)
            if estimator:
                self._check_estimator(estimator, f"policies.{name}.estimator")

    def _check_estimator(self, text: str, key: str) -> None:
        with _under(key):
            if ":" not in _resolve(text, self._estimators, "estimators")[0]:
                self.make_estimator(text)

    def _check_replay(self, table: Mapping[str, Any]) -> None:
        for key in ("tasks", "questions", "pools"):
            if key in table:
                raise InputError(f"{key}: a replay takes its {key} from the vote file.")
        if self._scheduled:
            raise InputError("changes: a replay has no clock. Calibrate it first.")
        if self.budget.deadline_hours is not None:
            raise InputError("budget.deadline_hours: a replay has no clock. Calibrate it first.")
        if self.budget.max_tasks_per_worker is not None:
            raise InputError("budget.max_tasks_per_worker: a replay cannot turn workers away.")

    def _read_pools(self, tables: Mapping[str, Mapping[str, Any]], recorded: Demand | None) -> None:
        for name, values in tables.items():
            pool = read_pool(name, values, self.tasks)
            if isinstance(pool, ModelSettings):
                self.model_pools.append(pool)
                continue
            if pool.pay_elasticity and not pool.reference_price:
                pool.reference_price = self._own_price(pool)
            self.pools.append(pool)
        if not self.pools:
            raise InputError("pools: every role is model. Add people too, as [pools.crowd].")
        self.timeline = make_timeline(self._scheduled, self.tasks, self._all_pools, recorded)
        self._check_waits()
        miss_costs_by_question(self.budget.miss_cost, self.tasks.rubric, "budget.miss_cost")
        self.terms(self.tasks.count)

    @property
    def _all_pools(self) -> list[PoolSettings | ModelSettings]:
        return [*self.pools, *self.model_pools]

    def _own_price(self, pool: PoolSettings) -> float:
        """The price before any `--set` or sweep of it, which thus moves the visits."""
        others = {k: v for k, v in self.changes.items() if k != f"pools.{pool.name}.price"}
        own = with_keys(self._original, others).get("pools", {}).get(pool.name, {})
        return build(Pool, {"price": own.get("price", 1.0)}, f"pools.{pool.name}").price

    @property
    def arrival_hours(self) -> float:
        """When the last task is expected."""
        tasks, timeline = self.tasks, self.timeline
        if timeline.recorded:
            return float(timeline.recorded.arrival[tasks.count - 1] / HOUR)
        if tasks.arrival == "at-once":
            return 0.0
        return float(times_of(np.array([tasks.count]), timeline.task_paces(tasks))[0] / HOUR)

    def _busiest(self, pool: PoolSettings) -> float:
        return max(era.visit_rate for _, era in self.timeline.of(pool))

    def _check_waits(self) -> None:
        """Every visit and shift is simulated, even one that finds no work."""
        rate = sum(self._busiest(pool) / (1 - pool.return_share) for pool in self.pools)
        deadline = self.budget.deadline_hours or math.inf
        hours = min(self.arrival_hours, deadline)
        if hours > MAX_HOURS and any(pool.is_staff for pool in self.pools):
            raise InputError(
                f"tasks.per_hour: the tasks would take over {MAX_HOURS:,.0f} hours to arrive. "
                "Raise it, or lower tasks.count."
            )
        if rate * hours > MAX_IDLE_VISITS:
            raise InputError(
                f"tasks.{'arrival_file' if self.timeline.recorded else 'per_hour'}: over "
                f"{MAX_IDLE_VISITS:,} visits would pass while the tasks arrive. Have them arrive "
                "sooner, or lower the pools' visits_per_hour."
            )
        page = min(self.platform.page_size, self.tasks.count)
        for pool in self.pools:
            held = 1 if pool.is_staff else page
            waits = {f"pools.{pool.name}.seconds_per_answer": held * pool.seconds_per_answer / 3600}
            if pool.abandon_share and not pool.is_staff:
                waits["platform.expiry_minutes"] = self.platform.expiry_minutes / 60
            for key, wait in waits.items():
                if rate * min(wait, deadline) > MAX_VISITS_PER_PAGE:
                    raise InputError(
                        f"{key}: over {MAX_VISITS_PER_PAGE:,} visits would pass while one page is "
                        "out. Lower it, or the pools' visits_per_hour."
                    )

    @property
    def warnings(self) -> list[str]:
        """Where the settings show that a key will do nothing, or that a pool will give no votes."""
        found = []
        if self.tasks.arrival == "at-once" and self.tasks.states_rate:
            found.append('tasks.per_hour: is ignored, as arrival is "at-once". Remove either.')
        if all(spec.values for spec in self.tasks.rubric):
            found += filter(None, map(unused_on_scales, self._all_pools))
        for pool in self.pools:
            where = f"pools.{pool.name}"
            if not pool.is_staff and self._busiest(pool) * MAX_HOURS < 1:
                found.append(f"{where}.visits_per_hour: nobody from this pool comes.")
            elif pool.abandon_share == 1:
                found.append(f"{where}.abandon_share: this pool hands in no page.")
            swept = f"{where}.price" in self.compare.sweep and f"{where}.price" in self.changes
            if swept and pool.pay_elasticity is None:
                fix = f" To have pay draw workers, give {where}.pay_elasticity." * (
                    not pool.is_staff
                )
                found.append(
                    f"{where}.price: in this sweep, pay changes what the work costs, but not how "
                    f"many come, how fast they work or how well.{fix}"
                )
        return [*self._file_warnings, *(f"{self.source}: {warning}" for warning in found)]

    @property
    def data_files(self) -> list[str]:
        replay, learning = self.replay, self.learning
        recorded = replay.files if replay else ()
        others = (learning.features if learning else None, self.tasks.arrival_file)
        return [name for name in (*recorded, *others) if name]

    @property
    def _votes_per_task(self) -> float:
        stated = self.budget.votes_per_task
        return USUAL_VOTES_PER_TASK if stated is None else stated

    def terms(self, n_tasks: int) -> Terms:
        """`money` caps everything. Else wages come on top of what is paid by the piece."""
        budget, fee = self.budget, self.platform.fee
        pools = [Pool(price=self.replay.price)] if self.replay else [p.terms() for p in self.pools]
        pools += [pool.terms() for pool in self.model_pools if not pool.paid_for]
        by_piece = [pool for pool in pools if not pool.is_team]
        prices = [price_in_units(pool, "vote", fee) / UNITS for pool in by_piece]
        money, price, team_votes = budget.money, next(iter(prices), math.inf), None
        if money is None and all(pool.role == "model" for pool in by_piece):
            # No vote has a price, so there is enough for every model to answer every task.
            eras = [self.timeline.of(pool) for pool in self.model_pools if not pool.paid_for]
            most = (max(price_in_units(e.terms(), "model", fee) for _, e in own) for own in eras)
            money, price = n_tasks * sum(most) / UNITS, math.inf
        elif money is None:
            money = round(self._votes_per_task * n_tasks * price, 6)
        if pools[0].is_team and budget.votes_per_task is not None:
            team_votes = min(math.floor(budget.votes_per_task * n_tasks + 1e-6), MAX_VOTES)
        if money > MAX_MONEY or (not pools[0].is_team and money / price > MAX_VOTES * (1 + 1e-9)):
            raise InputError(
                f"budget: this buys {money / price:,.0f} votes for {money:,.0f}. A run takes at "
                f"most {MAX_VOTES:,} votes and {MAX_MONEY:,.0f} in money."
            )
        values = {
            "budget": money,
            "expected_tasks": n_tasks,
            "pools": tuple(pools),
            "fee": fee,
            "gold": self.gold.rules() if self.gold else Gold(),
            "max_votes_per_task": budget.max_votes_per_task,
            "max_tasks_per_worker": budget.max_tasks_per_worker,
            "miss_cost": budget.miss_cost,
            "wages_on_top": budget.money is None and len(by_piece) < len(pools),
            "team_votes": team_votes,
        }
        return build(Terms, values, "")

    def make_parts(self, text: str | None = None) -> tuple[Policy, Estimator]:
        """A fresh policy and its estimator. Settings in brackets beat those in its table."""
        name, values, estimator = self._policy_recipe(text or self.heading.policy)
        policy = self._make_policy(name, values)
        chosen = estimator or self.heading.estimator or policy.default_estimator
        with _under(f"policies.{name}.estimator" if estimator else "estimator"):
            return policy, self.make_estimator(chosen)

    def estimator_of(self, text: str) -> str:
        """The estimator that a policy runs with, as `make_estimator` takes it."""
        name, values, own = self._policy_recipe(text)
        return own or self.heading.estimator or self._make_policy(name, values).default_estimator

    def _policy_recipe(self, text: str) -> tuple[str, dict[str, Any], str | None]:
        name, values = _resolve(text, self._policies, "policies")
        estimator = values.pop("estimator", None)
        if not isinstance(estimator, str | None):
            raise InputError(f"policies.{name}.estimator: give a name, not {estimator!r}.")
        return name, values, estimator

    def _make_policy(self, name: str, values: Mapping[str, Any]) -> Policy:
        policy = make_policy(name, values)
        if isinstance(policy, PacPolicy):
            if self.learning is None:
                raise InputError(
                    f"policy: {name} learns from features, and these tasks have none. Add a "
                    "[learning] table, as in the bundled scenario halfspace."
                )
            policy.hypothesis = policy.hypothesis or self.learning.concept
        return policy

    def make_estimator(self, text: str) -> Estimator:
        return make_estimator(*_resolve(text, self._estimators, "estimators"))

    def resolved(self) -> dict[str, Any]:
        """A table that gives this scenario again, with every default filled in."""
        world: dict[str, Any] = {}
        if self.replay:
            later = ("ordered", "scale", "tags", "latest", "layout")
            unset = [key for key in later if not getattr(self.replay, key)]
            world["replay"] = {k: v for k, v in values_of(self.replay).items() if k not in unset}
        else:
            pools = {pool.name: pool_table(pool, self.tasks) for pool in self._all_pools}
            world = {"tasks": tasks_table(self.tasks), "pools": pools}
            if self.tasks.questions:
                world["questions"] = self.tasks.questions
        if self._scheduled:
            world["changes"] = self._scheduled
        if self.gold:
            world["gold"] = self.gold
        if self.learning:
            world["learning"] = self.learning
        tables = {
            **world,
            "budget": self.budget,
            "platform": self.platform,
            "policies": self._policies,
            "estimators": self._estimators,
        }
        return {**values_of(self.heading), **values_of(tables)}


@contextmanager
def _under(key: str) -> Iterator[None]:
    """Make an error about a part name `key`, unless it names a key already."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(("policies.", "estimators.", "policy:", "estimator:")):
            raise
        raise InputError(f"{key}: {error}") from None


def _resolve(
    text: str, tables: Mapping[str, Mapping[str, Any]], where: str
) -> tuple[str, dict[str, Any]]:
    """A table may name a `base`, and so be a variant of another part."""
    name, given = split_call(text)
    if name not in tables and ":" not in name:
        name = {written.lower(): written for written in tables}.get(name.lower(), name.lower())
    values = {**tables.get(name, {}), **given}
    base = values.pop("base", name)
    if not isinstance(base, str):
        raise InputError(f"{where}.{name}.base: give a name, not {base!r}.")
    return base, values


def _named_tables(table: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    tables = table.get(key, {})
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise InputError(f"{key}: write one table for each, as [{key}.NAME].")
    return tables


def checked_changes(changes: object) -> dict[str, Any]:
    if not isinstance(changes, Mapping) or not all(isinstance(key, str) for key in changes):
        raise InputError('changes must map dotted keys to values, as in {"tasks.count": 500}.')
    return {key: plain(value) for key, value in changes.items()}
