"""What a comparison found, as data and as the document that the terminal shows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from adaptive.reporting import words
from adaptive.reporting.document import Document
from adaptive.reporting.jobs.result import HIDDEN, Result
from adaptive.reporting.logs.results import Results, column_name
from adaptive.reporting.report.conclusion import conclude
from adaptive.reporting.statistics.costs import costs_to_target
from adaptive.reporting.statistics.paired import find_contests, widest_margin

_FAILURES_SHOWN = 10


@dataclass(frozen=True)
class Failure:
    """A replication that raised an error, and the command that repeats it."""

    policy: str
    sweep: dict[str, Any]
    replication: int
    seed: int
    error: str
    command: str


@dataclass(frozen=True)
class Comparison(Result):
    """A comparison's runs. If all of them failed, `results` and `report` are None."""

    results: Results | None = field(metadata=HIDDEN)
    report: Path | None
    kept_runs: int  # that had finished before
    kept_from_other_version: bool
    failures: list[Failure]

    @property
    def summary(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        return (findings(self.results) if self.results else {"settings": []}) | super().summary


def comparison_document(comparison: Comparison) -> Document:
    """The report's tables and its answer, which comes last so that it stays on the screen."""
    from adaptive.reporting.report import questions, report, service, sweep, tables  # Altair

    if not (results := comparison.results):
        return Document([])
    kept = f"Kept {words.count(comparison.kept_runs, 'finished run')} from before."
    if comparison.kept_from_other_version:
        kept += " Another version made them, and this one's may differ."
        kept += " --overwrite runs them afresh."
    return Document(
        [
            tables.results_section(results),
            questions.questions_section(results, drawn=False),
            service.service_section(results, drawn=False) if results.is_service else None,
            tables.differences_section(results),
            tables.target_section(results),
            sweep.sweep_section(results),
            *report.answer_blocks(results),
            kept if comparison.kept_runs else None,
            f"Wrote {comparison.report}, with CSV and JSON beside it.",
        ]
    )


def failures_text(failures: Sequence[Failure]) -> str:
    """What failed and how to repeat it, for standard error."""
    lines = [
        f"Error: {failure.policy} failed with seed {failure.seed}: {failure.error}\n"
        f"  To repeat it: {failure.command}"
        for failure in failures[:_FAILURES_SHOWN]
    ]
    if len(failures) > _FAILURES_SHOWN:
        lines.append(f"{len(failures) - _FAILURES_SHOWN:,} more failed; --json lists them all.")
    lines.append("Finished runs are kept. The same command tries the failed ones again.")
    return "\n".join(lines)


def findings(results: Results) -> dict[str, Any]:
    """All that the runs show, as `comparison.json` holds it."""
    design, contests = results.design, find_contests(results)
    return {
        "answer": asdict(conclude(results)),
        "measure": results.criterion.name,
        "lower_is_better": results.criterion.sign < 0,
        "choose_workers": results.choose_workers,
        "level": design.level,
        "target_accuracy": design.target,
        "precision": design.precision,
        "precision_reached": design.precision and widest_margin(contests) <= design.precision,
        "missing_runs": results.missing,
        "settings": results.table(),
        "verdicts": [contest.row() for contest in contests],
        "differences": [d.row() for contest in contests for d in contest.differences],
        "costs": [cost.row() for cost in costs_to_target(results)],
    }


def replication_rows(results: Results) -> list[dict[str, Any]]:
    """One row for each run, as `comparison-replications.csv` holds it."""
    return [
        {
            "policy": setting.policy,
            **setting.place(),
            "replication": run.setup.replication,
            "seed": run.setup.seed,
            "measure": setting.criterion.name,
            **{name: run.figure(criterion) for name, criterion in setting.columns.items()},
            **{
                f"by_question.{question}.{column_name(criterion)}": run.figure(criterion)
                for question, figures in setting.by_question.items()
                for criterion in figures
            },
            "stop_reason": run.stop_reason,
        }
        for setting in results.settings
        for run in setting.runs
    ]
