"""adaptive-crowd label-studio"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from adaptive.cli import options
from adaptive.cli.sources import print_sources
from adaptive.cli.terminal import print_json, print_table, remark, say
from adaptive.data.errors import InputError

_LEFT_OUT = {
    "skipped": "skipped",
    "no_label": "without one label",
    "unknown_label": "with a label that is no class",
    "repeat_pair": "from a person who had voted already",
}


def _running(text: str, metavar: str | None = None, *names: str, **limits: Any) -> Any:
    return Option(*names, metavar=metavar, help=text, rich_help_panel="Running", **limits)


def label_studio(
    project: Annotated[int, Option(metavar="N", min=1, help="The project's number.")],
    votes_per_task: Annotated[
        float | None, Option(help="A budget of this many more ordinary votes for each task.")
    ] = None,
    budget: Annotated[float | None, Option(help="The budget in money.")] = None,
    price: options.VotePrice = 1.0,
    policy: Annotated[str, Option(help="A name, with settings if you like.")] = "auto",
    estimator: options.EstimatorName = None,
    max_votes_per_task: Annotated[
        int | None, Option(min=1, help="Counting the votes that a task has already.")
    ] = None,
    annotators: Annotated[
        int | None,
        Option(metavar="N", min=1, help="How many people annotate. No task waits for one more."),
    ] = None,
    expert_project: Annotated[
        int | None, Option(metavar="N", min=1, help="The project in which experts work.")
    ] = None,
    expert_price: options.ExpertPrice = None,
    model: options.Models = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Use the project's own predictions as a model.")
    ] = False,
    features: options.Features = None,
    known: options.Known = None,
    seed: Annotated[int, Option(help="Breaks ties between tasks.")] = 0,
    out: Annotated[
        Path | None, Option(help="The job's folder. Else reports/label-studio-N.")
    ] = None,
    dry_run: Annotated[
        bool, _running("Show what would change, and change nothing.", None, "--dry-run")
    ] = False,
    once: Annotated[bool, _running("Make one pass, and exit.", None, "--once")] = False,
    restore: Annotated[
        bool, _running("Put back the settings that the job changed.", None, "--restore")
    ] = False,
    poll: Annotated[float, _running("The wait between passes.", "SECONDS")] = 5.0,
    open_votes: Annotated[
        int | None, _running("Votes open at a time. Else a tenth of the tasks.", "N", min=1)
    ] = None,
    expire_after: Annotated[float, _running("Withdraw a vote open this long.", "HOURS")] = 24.0,
    timeout: Annotated[
        float, _running("The longest wait for the server.", "SECONDS", min=0.01, max=3600)
    ] = 60.0,
    as_json: options.AsJson = False,
    *,
    reading: options.Reading,
) -> None:
    """Run a live job on the server in LABEL_STUDIO_URL, with the token in LABEL_STUDIO_API_KEY."""
    from adaptive.supplies.platforms import running
    from adaptive.supplies.platforms.label_studio import connect
    from adaptive.supplies.platforms.orders import Orders

    if not restore and (expert_project is None) != (expert_price is None):
        raise InputError("Give --expert-project and --expert-price together.")
    orders = Orders(
        votes_per_task=votes_per_task,
        budget=budget,
        price=price,
        expert_price=expert_price,
        policy=policy,
        estimator=estimator,
        max_votes_per_task=max_votes_per_task,
        annotators=annotators,
        model=model or (),
        features=features,
        known=known,
        predictions=predictions,
        open_votes=open_votes,
        expire_after=expire_after,
        poll=poll,
        seed=seed,
        reading=reading,
    )
    out = out or Path("reports") / f"label-studio-{project}"
    with connect(os.environ, project, expert_project, reading, timeout) as platform:
        if restore:
            summary = running.restore(platform, out, _news_only(), dry_run=dry_run)
        else:
            summary = running.run_job(
                platform, orders, out, _news_only(), once=once, dry_run=dry_run
            )
    if as_json:
        print_json({**summary, "out": str(out)})
        return
    if not restore:
        print_table(("", ""), _lines(summary), left=2)
        print_sources(summary)
        say()
    if "changes" in summary:
        _print_changes(summary["changes"], dry_run)
    elif summary["status"] == "done":
        say(f"The job is done. Wrote the log and the labels in {out}")
    else:
        say(f"Wrote the log and the labels so far in {out}. Run the same command to go on.")


def _news_only() -> Callable[[str], None]:
    last = None

    def tell(text: str) -> None:
        nonlocal last
        if text != last:
            remark(last := text)

    return tell


def _lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Classes", ", ".join(summary["classes"])
    yield "Votes", f"{summary['votes']:,} on {summary['tasks']:,} tasks"
    if summary["votes_before"]:
        yield "", f"{summary['votes_before']:,} from before the job, which cost nothing"
    if summary["expert_votes"]:
        yield "", f"{summary['expert_votes']:,} from experts"
    for place, (reason, count) in enumerate(summary["left_out"].items()):
        yield "" if place else "Left out", f"{count:,} {_LEFT_OUT[reason]}"
    yield "Spent", f"{summary['spent']:,.2f} of {summary['budget']:,.2f}"
    if summary["overrun"]:
        yield "Overrun", f"{summary['overrun']:,.2f}, on votes that were not asked for"
    if summary["open_votes"]:
        yield "Open", f"{summary['open_votes']:,} votes"


def _print_changes(changes: list[Mapping[str, Any]], dry_run: bool) -> None:
    say("Nothing was changed. The changes would be:" if dry_run else "The settings are put back.")
    examples = {change["purpose"]: change for change in reversed(changes)}
    rows = []
    for purpose, count in Counter(change["purpose"] for change in changes).items():
        before, after = examples[purpose]["before"], examples[purpose]["after"]
        moves = ", ".join(f"{key} from {was} to {after[key]}" for key, was in before.items())
        rows.append((f"{count:,} ×", purpose, f"such as {moves}" if count > 1 and moves else moves))
    if rows:
        print_table(("", "", ""), rows)
    elif dry_run:
        say("none")
