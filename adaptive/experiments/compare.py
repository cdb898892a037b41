"""Policies × budgets × swept keys × replications, on shared seeds."""

import json
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, TakenError, alert
from adaptive.experiments import resume
from adaptive.experiments.folders import DRAFTS, claimed, remove, replication_logs, report_files
from adaptive.experiments.grid import Grid, Replication
from adaptive.experiments.run import Files, as_scenario
from adaptive.experiments.runners import Runner, runner
from adaptive.io.files import naming, replacing
from adaptive.io.writing import write_table
from adaptive.reporting import prepare_report, read_results, write_report
from adaptive.reporting.logs.criteria import Criterion
from adaptive.reporting.logs.results import Results
from adaptive.reporting.report.comparison import Comparison, Failure, findings, replication_rows
from adaptive.reporting.statistics.paired import find_contests, next_look
from adaptive.scenario.commands import command_for
from adaptive.scenario.scenario import Scenario
from adaptive.scenario.sources import with_vote_flags
from adaptive.supplies.scoring import Progress

_COUNTS = "stop_reasons."


def compare(
    scenario: Scenario | str | Path,
    out: str | Path,
    *,
    policies: Sequence[str] | None = None,
    votes_per_task: Sequence[float] | None = None,
    money: Sequence[float] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    replications: int | None = None,
    measure: str | None = None,
    accuracy: float | None = None,
    level: float | None = None,
    precision: float | None = None,
    max_replications: int | None = None,
    copies: int | None = None,
    model: Files | None = None,
    features: str | Path | None = None,
    known: str | Path | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Run or resume a comparison in the folder `out`, and return what `compare --json` prints.

    The arguments from `policies` to `copies` replace the keys of the `[compare]` table.
    Replications that fail are listed under `failures`, and raised as a warning.

    >>> import adaptive
    >>> job = adaptive.load_scenario("mixed-difficulty", {"tasks.count": 50})
    >>> found = adaptive.compare(job, "results", policies=["fixed", "auto"], votes_per_task=[3])
    >>> sorted((row["policy"], row["replications"]) for row in found["settings"])
    [('auto', 5), ('fixed', 5)]
    """
    if votes_per_task is not None and money is not None:
        raise InputError("Give votes_per_task or money, not both.")
    keys = {
        "policies": policies,
        "votes_per_task": votes_per_task,
        "money": money,
        "sweep": sweep,
        "replications": replications,
        "measure": measure,
        "accuracy": accuracy,
        "level": level,
        "precision": precision,
        "max_replications": max_replications,
        "copies": copies,
    }
    scenario = as_scenario(scenario, out, progress)
    scenario = with_vote_flags(scenario, None, model=model, features=features, known=known)
    grid = Grid(scenario.changed({f"compare.{k}": v for k, v in keys.items() if v is not None}))
    for note in dict.fromkeys(grid.warnings):
        warnings.warn(note, stacklevel=2)
    found = run_grid(
        grid, Path(out), jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=progress
    )
    if failures := found.failures:
        warnings.warn(
            f"{len(failures):,} runs failed. The first: {failures[0].error}", stacklevel=2
        )
    return found.summary


def compare_in_folder(
    scenario: Scenario,
    out: Path | None,
    *,
    jobs: int,
    scheduler: str | None,
    overwrite: bool,
    progress: Progress,
) -> Comparison:
    """Run a scenario's comparison, or go on with one that was cut short."""
    grid = Grid(scenario)
    alert(grid.warnings)
    folders = iter([out]) if out else resume.usable_folders(scenario.heading.name, grid)
    while True:
        folder = next(folders)
        try:
            return run_grid(
                grid, folder, jobs=jobs, scheduler=scheduler, overwrite=overwrite, progress=progress
            )
        except TakenError:
            # Until it has a log, a default folder may belong to any comparison.
            if out or replication_logs(folder):
                raise
        except (KeyboardInterrupt, OSError) as error:
            if not isinstance(error, PermissionError) and replication_logs(folder):
                error.add_note(f"Finished runs are kept in {folder}. The same command resumes.")
            raise


def run_grid(
    grid: Grid,
    folder: Path,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    with runner(jobs, scheduler, prepare_report) as run, claimed(folder):
        stored = None if overwrite else resume.finished_by_other_version(folder, grid)
        if stored and grid.criterion:
            _check_kept(folder, grid.criterion)
        place = resume.folder_to_write(folder, stored or grid, overwrite=overwrite)
        work = _Replications(stored or grid, place, run, progress)
        if stored:
            work.keep_all()
        else:
            work.finish()
        results = report = None
        if len(work.failures) < len(work.seen):
            results = read_results(place)
            _write_findings(place, results, findings(results))
            report = write_report(place, results)
            if place != folder and not work.failures:
                resume.promote(place)
                report = folder / report.name
    failures = sorted(work.failures, key=lambda failure: (failure.seed, failure.command))
    return Comparison(results, report, work.kept, stored is not None, failures)


def _check_kept(folder: Path, criterion: Criterion) -> None:
    if read_results(folder).settings[0].figure(criterion).mean is None:
        raise InputError(
            f"{folder}: the version that made these runs did not measure {criterion.name}. "
            "Add --overwrite, or use another --out."
        )


class _Replications:
    """Brings a folder up to the planned number of replications."""

    def __init__(self, grid: Grid, folder: Path, run: Runner, progress: Progress | None) -> None:
        self.grid, self.folder, self.run, self.progress = grid, folder, run, progress
        self.seen: set[Path] = set()
        self.kept = 0
        self.failures: list[Failure] = []

    def finish(self) -> None:
        plan = self.grid.plan
        count = plan.first_replications
        self._reach(count)
        while plan.precision and count < plan.max_replications and not self.failures:
            # Judging only the first `count` lets a resumed comparison stop where a whole one would.
            contests = find_contests(_first(read_results(self.folder), count))
            if (wanted := next_look(contests, count, plan.precision)) is None:
                break
            count = min(wanted, plan.max_replications)
            self._reach(count)
        self._reach(resume.replications_begun(self.folder))

    def keep_all(self) -> None:
        """For a folder that is known to be complete, and must get no new runs."""
        self._reach(resume.replications_begun(self.folder))

    def _reach(self, count: int) -> None:
        new = [
            replication
            for replication in self.grid.replications(count)
            if replication.log not in self.seen
        ]
        self.seen.update(replication.log for replication in new)
        work = [
            replication
            for replication in new
            if not resume.keep_if_finished(self.folder, replication)
        ]
        self.kept += len(new) - len(work)
        if not work:
            return
        remove(report_files(self.folder), self.folder)
        drafts = self.folder / DRAFTS
        shutil.rmtree(drafts, ignore_errors=True)
        drafts.mkdir(exist_ok=True)
        try:
            with naming(self.folder), closing(self.run(work, drafts)) as endings:
                self._collect(endings, len(self.seen) - len(work))
        finally:
            shutil.rmtree(drafts, ignore_errors=True)

    def _collect(self, endings: Iterable[tuple[Replication, Path | str]], before: int) -> None:
        for done, (replication, ending) in enumerate(endings, before + 1):
            if isinstance(ending, str):
                self.failures.append(_failure(replication, ending))
            else:
                log = self.folder / replication.log
                log.parent.mkdir(parents=True, exist_ok=True)
                ending.replace(log)
            if self.progress:
                self.progress(done / len(self.seen))


def _first(results: Results, count: int) -> Results:
    settings = [
        replace(setting, runs=[run for run in setting.runs if run.setup.replication < count])
        for setting in results.settings
    ]
    return replace(results, settings=settings)


def _failure(replication: Replication, reason: str) -> Failure:
    variant, number = replication.variant, replication.comparison["replication"]
    command = command_for("run", replication.scenario)
    return Failure(variant.label, variant.sweep, number, replication.seed, reason, command)


def _write_findings(folder: Path, results: Results, found: Mapping[str, Any]) -> None:
    """As JSON, and as CSV with one value in each cell."""
    tables = {name: found[name] for name in ("settings", "differences", "costs")}
    # A row for each setting and question, which a spreadsheet can filter.
    tables["questions"] = [
        {"policy": setting.policy, **setting.place(), "question": name, **own}
        for setting, row in zip(results.settings, found["settings"], strict=True)
        for name, own in row.get("by_question", {}).items()
    ]
    mode = {} if results.choose_workers is None else {"choose_workers": results.choose_workers}
    for name, rows in {**tables, "replications": replication_rows(results)}.items():
        flat = [_flat(row) | mode for row in rows]
        if header := list(dict.fromkeys(key for row in flat for key in row)):
            header.sort(key=lambda key: key.startswith(_COUNTS))
            absent = [0 if key.startswith(_COUNTS) else None for key in header]
            cells = (list(map(row.get, header, absent)) for row in flat)
            write_table(folder / f"comparison-{name}.csv", header, cells)
    with replacing(folder / "comparison.json") as draft:
        draft.write_text(json.dumps(found, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def _flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """Swept keys and stop reasons get a column each."""
    flat = {}
    for key, value in row.items():
        if key == "by_question":
            continue
        if not isinstance(value, dict):
            flat[key] = value
            continue
        for name, inner in value.items():
            flat[f"{key}.{name}"] = json.dumps(inner) if isinstance(inner, dict | list) else inner
    return flat
