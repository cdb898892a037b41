"""adaptive-crowd audit"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import adaptive
from adaptive.cli import options
from adaptive.cli.terminal import print_json, print_table, say


def audit(
    labels: Annotated[
        str,
        Argument(metavar="LABELS", help="A task, a label and perhaps a confidence in each row."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The audit's folder, the same in each call.")],
    accuracy: Annotated[
        float | None, Option(metavar="A", help="Certify this share of right labels, such as 0.95.")
    ] = None,
    checks: Annotated[
        int | None, Option(metavar="N", help="Only measure the accuracy, with so many checks.")
    ] = None,
    level: Annotated[float, Option(metavar="P", help="How sure the promise is.")] = 0.95,
    seed: Annotated[int, Option(metavar="N", help="Fixes the draw.")] = 0,
    checked: Annotated[
        str | None, Option(metavar="FILE", help="A copy of to-check.csv that the expert filled in.")
    ] = None,
    truth: Annotated[
        str | None, Option(metavar="FILE", help="Right answers that play the expert, to rehearse.")
    ] = None,
    tasks: Annotated[
        str | None, Option(metavar="FILE", help="Columns to show the expert, such as the text.")
    ] = None,
    price: Annotated[float | None, Option(metavar="X", help="What one check costs.")] = None,
    as_json: options.AsJson = False,
    *,
    classes: options.Classes,
    reading: options.Reading,
) -> None:
    """Certify or measure labels' accuracy, with few checks by an expert."""
    summary = adaptive.audit(
        labels,
        out,
        accuracy=accuracy,
        checks=checks,
        level=level,
        seed=seed,
        checked=checked,
        truth=truth,
        tasks=tasks,
        classes=classes,
        price=price,
        reading=reading,
    ).summary
    if as_json:
        print_json(summary)
    elif summary["to_check"]:
        _print_request(summary, out, price)
    else:
        _print_result(summary, out, price)


def _checks(count: int, price: float | None) -> str:
    cost = "" if price is None else f" (costing {count * price:,.2f})"
    return f"{count:,} check{'s' * (count != 1)}{cost}"


def _print_request(summary: dict[str, Any], out: Path, price: float | None) -> None:
    say(
        f"Round {summary['rounds']} needs {_checks(summary['to_check'], price)}"
        + (f", beside the {summary['checks']:,} so far" if summary["checks"] else "")
        + f". The tasks are in {out / 'to-check.csv'}."
    )
    if summary["target"] is not None and not summary["checks"]:
        premise = (
            "If the confidences are honest"
            if summary["has_confidence"]
            else "There are no confidences. If four labels in five are right"
        )
        say(
            f"{premise}, expect {_checks(summary['expected_checks'], price)} in all. The worst "
            f"labels would take about {_checks(summary['most_checks'], price)}."
        )
    say(
        "Have the expert fill in 'expert_answer' in a copy, with ? for a task that cannot be "
        "answered. Then run this again with --checked FILE."
    )


def _print_result(summary: dict[str, Any], out: Path, price: float | None) -> None:
    from adaptive.reporting.render.certificate import percent, promise

    level = percent(summary["level"])
    kind = summary["status"].capitalize() + " in a rehearsal" * summary["rehearsal"]
    say(f"{kind}. {promise(summary)}, at the {level} level.")
    say(
        f"That took {_checks(summary['checks'], price)}, with {summary['corrected']:,} corrected"
        + (f" and {summary['unanswerable']:,} unanswerable." if summary["unanswerable"] else ".")
    )
    if classes := summary.get("by_class"):
        say(f"\nEach class's bound holds by itself at the {level} level:")
        print_table(
            ["Labelled as", "Labels", "Checked", "Agreed", "At least"],
            (
                [row["label"], f"{row['tasks']:,}", f"{row['checks']:,}"]
                + [percent(row[key], 1) for key in ("accuracy", "accuracy_at_least")]
                for row in classes
            ),
        )
        say()
    if thin := summary.get("classes_without_bound"):
        say(f"Classes with too few checks for a bound of their own: {thin:,}.")
    say(f"Wrote {out / 'labels.csv'} and {out / 'certificate.html'}.")
