"""One run of a scenario."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from adaptive.data.errors import InputError, PluginError, TakenError, alert
from adaptive.data.garbage import seldom_collecting
from adaptive.data.settings import checked
from adaptive.engine.engine import Engine
from adaptive.experiments.folders import (
    LABELS,
    LOG,
    claimed,
    default_folders,
    parse_event,
    protect_inputs,
    remove,
    reserve,
    result_files,
)
from adaptive.io.files import Drafts, naming
from adaptive.io.writing import draft_table
from adaptive.log.writing import EventLog
from adaptive.scenario.commands import command_for
from adaptive.scenario.inputs import Inputs, read_inputs, read_recording
from adaptive.scenario.scenario import Scenario
from adaptive.scenario.sources import load_scenario, with_vote_flags
from adaptive.supplies.draws import policy_seed
from adaptive.supplies.marketplace.concepts import make_problem
from adaptive.supplies.marketplace.learning_market import LearningMarketplace
from adaptive.supplies.marketplace.market import Marketplace
from adaptive.supplies.replay import Replay, with_truth
from adaptive.supplies.scoring import Outcome, Progress

Files = str | Path | Sequence[str | Path]

LOG_BUFFER = 1 << 20
_LOG_OPENING = b'{"event":"run_started"'


def check(scenario: Scenario) -> list[str]:
    """Raise for all that can be known to be wrong before a run starts. Returns the warnings."""
    rubric, n_tasks = scenario.tasks.rubric, scenario.tasks.count
    warnings = scenario.warnings
    if scenario.replay:
        data = read_recording(scenario.replay)
        rubric, n_tasks, warnings = data.table.rubric, len(data.table.tasks), data.warnings
        truths = 0 if data.truth is None else len(with_truth(data.truth))
        if scenario.gold and scenario.gold.questions >= truths:
            raise InputError(
                f"{scenario.source}: gold.questions: a replay takes its gold from --truth, and "
                "needs more right answers than gold questions."
            )
    try:
        policy, estimator = scenario.make_parts()
        Engine(rubric, scenario.terms(n_tasks), policy, estimator)
    except (InputError, PluginError) as error:
        raise type(error)(f"{scenario.source}: {error}") from error.__cause__
    return warnings


def simulate(
    scenario: Scenario,
    log_file: BinaryIO | None = None,
    *,
    inputs: Inputs | None = None,
    detailed: bool = True,
    comparison: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Run a scenario, and write its log to `log_file` if there is one."""
    inputs = inputs or read_inputs(scenario)
    seed, replay = scenario.heading.seed, scenario.replay
    source: dict[str, Any] = {"kind": "simulation", "name": scenario.heading.name}
    policy, estimator = scenario.make_parts()
    supply: Marketplace | Replay
    if replay and inputs.recording:
        supply = Replay(inputs.recording, seed, choose_workers=replay.choose_workers)
        source |= {"kind": "replay", "choose_workers": replay.choose_workers, "truth": replay.truth}
    else:
        deadline = scenario.budget.deadline_hours
        people, models = scenario.pools, scenario.model_pools
        market = (
            scenario.tasks,
            people,
            scenario.platform,
            deadline,
            seed,
            models,
            scenario.timeline,
        )
        if learning := scenario.learning:
            problem = make_problem(learning, scenario.tasks.count, seed, inputs.features)
            supply = LearningMarketplace(problem, policy, *market)
        else:
            supply = Marketplace(*market)
    header = {
        "seed": seed,
        "source": source,
        "label": scenario.heading.policy,
        "scenario": scenario.resolved(),
        "command": log_file and command_for("run", scenario),
        **({"comparison": comparison} if comparison else {}),
    }
    log, terms = (
        EventLog(log_file, detailed=detailed, header=header),
        scenario.terms(supply.n_tasks),
    )
    engine = Engine(supply.rubric, terms, policy, estimator, seed=policy_seed(seed), log=log)
    if scenario.gold:
        engine.add_gold(supply.make_gold(scenario.gold.questions))
    try:
        with seldom_collecting():
            return supply.run(engine, progress)
    finally:
        log.flush()


def run(
    scenario: Scenario | str | Path,
    out: str | Path | None = None,
    *,
    model: Files | None = None,
    features: str | Path | None = None,
    known: str | Path | None = None,
    overwrite: bool = False,
    xlsx: bool = False,
    progress: Progress | None = None,
) -> Outcome:
    """Run a scenario once, and return its `summary` and its `labels`.

    `scenario` may also be a file, a bundled scenario's name, or a file of votes to replay.
    With `out`, the log and the labels are written to that folder, as events.jsonl and labels.csv.
    `progress` is told the share of the work that is done.

    >>> import adaptive
    >>> job = adaptive.load_scenario("mixed-difficulty", {"tasks.count": 50, "policy": "fixed"})
    >>> outcome = adaptive.run(job.changed({"budget.votes_per_task": 3}))
    >>> len(outcome.labels), outcome.summary["votes"]
    (50, 150)
    """
    scenario = as_scenario(scenario, "" if out is None else out, progress)
    scenario = with_vote_flags(scenario, None, model=model, features=features, known=known)
    if out is None:
        return simulate(scenario, progress=progress)
    check(scenario)
    folder = Path(out)
    log, labels = folder / LOG, [folder / name for name in LABELS]
    # labels.csv comes last, so that it marks a finished run.
    tables = labels[::-1] if xlsx else labels[:1]
    with claimed(folder), Drafts() as drafts:
        protect_inputs([scenario.source, *scenario.data_files], folder, labels)
        earlier = result_files(folder)
        occupied = bool(earlier) or any(map(Path.exists, labels))
        if occupied and not overwrite and not _cut_short(folder, scenario):
            raise TakenError(f"{folder}: holds another run. Add --overwrite, or use another --out.")
        obsolete = [path for path in earlier if path not in (log, *tables)]
        # A first log is written in place, so that a run which is cut short can be reported on.
        target = drafts.of(log) if occupied else nullcontext(log)
        with target as path, naming(log), path.open("wb", LOG_BUFFER) as file:
            outcome = simulate(scenario, file, progress=progress)
            file.flush()
            os.fsync(file.fileno())
        warnings = []
        for table in tables:
            warnings += draft_table(drafts, table, [*outcome.labels.columns()], outcome.labels)
        drafts.publish(lambda: remove(obsolete, folder))
    # The only warning is the advice to write a workbook.
    warnings = [*outcome.summary.get("warnings", ()), *(() if xlsx else warnings)]
    return Outcome({**outcome.summary, "warnings": warnings}, outcome.labels)


def run_in_folder(
    scenario: Scenario, out: Path | None, *, overwrite: bool, xlsx: bool, progress: Progress
) -> tuple[Outcome, Path]:
    """Run a scenario once. Returns how it ended, and the folder that holds its log and labels."""
    alert(check(scenario))
    folders = iter([out]) if out else usable_folders(scenario)
    while True:
        folder = next(folders)
        try:
            outcome = run(scenario, folder, overwrite=overwrite, xlsx=xlsx, progress=progress)
            break
        except TakenError:
            if out:
                raise
    alert(outcome.summary["warnings"])
    return outcome, folder


def as_scenario(scenario: Scenario | str | Path, out: object, progress: object) -> Scenario:
    """Check the arguments that `run` and `compare` share, and load a scenario that is named."""
    checked(Path, out, "out", "the name of a folder")
    checked(Progress | None, progress, "progress", "a function that takes a share")
    return scenario if isinstance(scenario, Scenario) else load_scenario(scenario)


def usable_folders(scenario: Scenario) -> Iterator[Path]:
    """The default folders that are new, or in which this same run was cut short."""
    paths = default_folders(f"{scenario.heading.name}-{scenario.heading.policy}")
    return (path for path in paths if reserve(path) or _cut_short(path, scenario))


def _cut_short(folder: Path, scenario: Scenario) -> bool:
    """Whether the folder holds only a failed attempt at this same run."""
    log = folder / LOG
    if not (os.access(log, os.R_OK) and log.is_file()) or (folder / LABELS[0]).exists():
        return False
    with log.open("rb") as file:
        line = file.readline()
    if not line.endswith(b"\n"):
        return _LOG_OPENING.startswith(line[: len(_LOG_OPENING)])
    first = parse_event(line)
    return first.get("command") == command_for("run", scenario) and "comparison" not in first
