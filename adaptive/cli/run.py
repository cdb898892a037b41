"""adaptive-crowd run"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from typer import Option

from adaptive.cli import options
from adaptive.cli.quality import print_by_class, print_confidence
from adaptive.cli.sources import print_sources
from adaptive.cli.terminal import print_json, print_table, progress_bar, say, warn
from adaptive.data.errors import TakenError

_ENDINGS = {
    "trained": "one classifier, trained on the whole sample",
    "boosted": "the majority of h1, h2 and h3",
    "no_mistakes_found": "h1, as phase 2 found no mistake in it",
    "no_disagreement": "h1, as h2 agreed with it on every unused task",
    "out_of_tasks": "h1, as no tasks were left for the next phase",
    "cut_short": "the best so far, as the run stopped early",
}


def run(
    source: options.Source,
    policy: Annotated[
        str | None, Option(help="A name, with settings if you like: 'delta(threshold=4)'.")
    ] = None,
    estimator: options.EstimatorName = None,
    votes_per_task: Annotated[
        float | None, Option(help="A budget of this many ordinary votes for each task.")
    ] = None,
    budget: Annotated[float | None, Option(help="The budget in money, fees included.")] = None,
    seed: options.Seed = None,
    changes: options.Changes = None,
    out: options.OutFolder = None,
    overwrite: options.Overwrite = False,
    xlsx: Annotated[bool, Option("--xlsx", help="Also write labels.xlsx.")] = False,
    as_json: options.AsJson = False,
    model: options.Models = None,
    features: options.Features = None,
    known: options.Known = None,
    truth: options.Truth = None,
    choose_workers: options.ChooseWorkers = False,
    *,
    reading: options.Reading,
) -> None:
    """Run one policy once, and write its log and labels."""
    keys = {"policy": policy, "budget.votes_per_task": votes_per_task, "budget.money": budget}
    scenario = options.scenario_from(
        source, changes, {"estimator": estimator, "seed": seed, **keys}
    )
    from adaptive.scenario.sources import with_vote_flags

    aids = {"model": model or None, "features": features, "known": known}
    scenario = with_vote_flags(
        scenario, reading, truth=truth, choose_workers=choose_workers, **aids
    )

    from adaptive.experiments.run import check, usable_folders
    from adaptive.experiments.run import run as run_scenario

    warn(check(scenario))
    for folder in [out] if out else usable_folders(scenario):
        try:
            with progress_bar("Buying votes") as bar:
                outcome = run_scenario(
                    scenario, folder, overwrite=overwrite, xlsx=xlsx, progress=bar
                )
            break
        except TakenError:
            if out:
                raise
    summary = outcome.summary
    warn(summary.get("warnings", ()))
    if as_json:
        print_json({**summary, "out": str(folder)})
        return
    print_table(("", ""), _lines(summary), left=2)
    print_sources(summary)
    if "by_class" in summary and "learning" not in summary:
        print_by_class(summary["by_class"])
    if "learning" not in summary:
        print_confidence(summary)
    say(f"\nWrote the log and the labels in {folder}")


def _learning_lines(learning: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    error = learning["error"]
    yield "Accuracy", f"{1 - error:.3%} on {learning['test_examples']:,} fresh examples"
    if "ending" in learning:
        yield "Error", f"{error:.5f}, for a target of {learning['epsilon']:g}"
        yield "Classifier", _ENDINGS[learning["ending"]]
        for phase, kinds in learning["labels_by_phase"].items():
            yield phase.capitalize(), ", ".join(f"{n:,} {kind}" for kind, n in kinds.items())
    else:
        yield "Classifier", "trained afterwards on the tasks that got votes"
    yield "Examples", f"{learning['examples']:,}, {learning['labels_per_example']:.2f} labels each"
    yield "Heaviest load", f"{learning['heaviest_load']:,} labels from one labeller"


def _lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    from adaptive.reporting.logs.story import ending

    yield "Policy", f"{summary['policy']} with {summary['estimator']}"
    choosing = ", choosing workers" if summary.get("choose_workers") else ""
    yield "Mode", f"{summary['mode']}{choosing}, seed {summary['seed']}"
    if "learning" in summary:
        yield from _learning_lines(summary["learning"])
    elif summary["accuracy"] is not None:
        yield "Accuracy", f"{summary['accuracy']:.2%} on {summary['scored_tasks']:,} tasks"
    if summary.get("agreement") is not None:
        yield (
            "Agreement",
            f"{summary['agreement']:.2%} with all the recorded votes (no truth given)",
        )
    tasks, votes = summary["tasks"], summary["votes"]
    yield "Votes", f"{votes:,} on {tasks:,} tasks, {votes / tasks:.2f} each"
    if len(summary["votes_by_kind"]) > 1:
        yield "", ", ".join(f"{n:,} {kind}" for kind, n in summary["votes_by_kind"].items())
    yield "Spent", f"{summary['spent']:,.2f} of {summary['budget']:,.2f}"
    if summary["mode"] == "simulation":
        yield "Time", f"{summary['duration'] / 3600:,.1f} hours"
    if summary["tasks_without_votes"]:
        yield "No votes", f"{summary['tasks_without_votes']:,} tasks"
    if summary["tasks_exhausted"]:
        yield (
            "Ran out",
            f"{summary['tasks_exhausted']:,} tasks had no recorded vote left when asked",
        )
    yield "Stopped", ending(summary["stop_reason"])
