"""adaptive-crowd inspect"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from typer import Argument

import adaptive
from adaptive.cli import options
from adaptive.cli.quality import agreement_line
from adaptive.cli.terminal import print_json, print_table, say

_LAYOUTS = {
    "long": "Long table: one row per vote",
    "wide": "Wide table: one column per rater",
    "lists": "One row per task, with its votes in a list",
    "one_hot": "One column per class",
    "sagemaker": "SageMaker Ground Truth",
    "mturk": "Mechanical Turk",
}
_PARTS = {"drop": "status", "milliseconds": "working time", "seconds": "working time"}


def inspect(
    votes: Annotated[str, Argument(help="A vote file.")],
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Show what a vote file holds, and what was dropped and why."""
    from adaptive.io.layouts.records import REASONS

    summary = adaptive.inspect(votes, classes=classes, reading=reading).summary
    if as_json:
        print_json(summary)
        return
    print_table(("", ""), _lines(summary), left=2)
    fates = [("Kept as votes", summary["votes"])]
    fates += [(f"Dropped: {REASONS[key]}", count) for key, count in summary["dropped"].items()]
    say()
    print_table(
        ("Records", "Count"), [(a, f"{n:,}") for a, n in (*fates, ("All", summary["records"]))]
    )
    if counts := summary["label_counts"]:
        say()
        rows = [(label, f"{n:,}", f"{n / summary['votes']:.1%}") for label, n in counts.items()]
        print_table(("Label", "Votes", "Share"), rows)
    say()
    sources = [(_PARTS.get(part, part).capitalize(), at) for part, at in summary["columns"].items()]
    print_table(("Part", "Read from"), sources, left=2)


def _lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    layout = summary["layout"]
    yield "Layout", _LAYOUTS.get(layout, layout.replace("_", " ").title())
    yield "Votes", f"{summary['votes']:,}"
    for noun in ("task", "worker"):
        each = summary[f"votes_per_{noun}"]
        votes = f", with {_range(each, ',.10g')} votes each" if each else ""
        yield f"{noun.capitalize()}s", f"{summary[f'{noun}s']:,}{votes}"
    if summary["tasks_without_votes"]:
        yield "Tasks with no vote", f"{summary['tasks_without_votes']:,} more"
    yield agreement_line(summary["krippendorff_alpha"])
    gold = f"{summary['gold_tasks']:,}"
    if summary["gold_votes"]:
        gold += f", with {summary['gold_accuracy']:.1%} of {summary['gold_votes']:,} votes right"
    yield "Gold tasks", gold if summary["gold_tasks"] else "none found"
    first, last = summary["first_utc"], summary["last_utc"]
    yield "Times", f"{first} to {last}" if first else "none found"
    yield "Seconds per vote", _range(summary["seconds"], ",.1f")
    yield "Price per vote", _range(summary["price"], ",.4g")


def _range(spread: Mapping[str, float] | None, form: str) -> str:
    if spread is None:
        return "none found"
    low, median, high = (format(spread[key], form) for key in ("min", "median", "max"))
    return low if low == high else f"{low} to {high} (median {median})"
