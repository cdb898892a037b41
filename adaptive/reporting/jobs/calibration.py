"""How well a scenario fits the pilot that it was made from."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from adaptive.reporting.document import Document, ResultTable
from adaptive.reporting.jobs.labels import ModelScore, model_accuracy
from adaptive.reporting.jobs.result import HIDDEN, IF_GIVEN, Result
from adaptive.reporting.words import optional


class FitCheck(NamedTuple):
    """A policy's accuracy on the fitted crowd, and on the pilot's own votes."""

    policy: str
    votes_per_task: int
    simulated: float
    replayed: float


class FittedModel(NamedTuple):
    """A model of the fitted scenario. One that gives bare labels has no overconfidence."""

    score: ModelScore
    overconfidence: float | None


@dataclass(frozen=True)
class CalibrationFigures(Result):
    """`origins` says of each scenario key where its value came from, such as `assumed`."""

    with_truth: bool
    check: list[FitCheck]
    origins: dict[str, str]
    warnings: list[str]
    models: list[FittedModel] = field(metadata=HIDDEN)
    by_question: dict[str, dict[str, list[FitCheck]]] | None = field(metadata=IF_GIVEN)


def calibration_document(fit: CalibrationFigures, out: Path) -> Document:
    """The check of the fit, the models, and what the scenario in `out` only assumes."""
    measure = "Accuracy" if fit.with_truth else "Agreement with inferred labels"
    check = [(policy, str(n), f"{a:.1%}", f"{b:.1%}") for policy, n, a, b in fit.check]
    models = [(score.name, model_accuracy(score), optional(n, "{:g}")) for score, n in fit.models]
    each = [
        (name, f"{fmean(r.simulated for r in rows):.1%}", f"{fmean(r.replayed for r in rows):.1%}")
        for name, own in (fit.by_question or {}).items()
        for rows in [own["check"]]
    ]
    assumed = [key.rpartition(".")[2] for key, origin in fit.origins.items() if origin == "assumed"]
    return Document(
        [
            f"{measure}, on the fitted crowd and on the pilot's own votes:",
            ResultTable(("Policy", "Votes per task", "Simulated", "Replayed"), check),
            ResultTable(("Question, over those rows", "Simulated", "Replayed"), each),
            ResultTable(("Model", "Accuracy", "Overconfidence"), models),
            f"Wrote {out}. Check what it assumes: {', '.join(dict.fromkeys(assumed))}.",
        ]
    )
