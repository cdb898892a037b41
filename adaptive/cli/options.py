"""Arguments that several commands share, and how they change a scenario."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import adaptive
from adaptive.cli.flags import Group
from adaptive.data.errors import InputError

if TYPE_CHECKING:
    from adaptive.io.options import ReadOptions
    from adaptive.scenario.scenario import Scenario

_FILES = "Vote files"
_BESIDE = "Beside the votes"

Source = Annotated[
    str, Argument(help="A scenario file, a bundled scenario's name, or a vote file to replay.")
]
EstimatorName = Annotated[
    str | None, Option("--estimator", help="How votes become labels. Else the policy's own.")
]
Seed = Annotated[int | None, Option("--seed", help="The same seed gives the same result.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a scenario key: tasks.count=20000."),
]
OutFolder = Annotated[
    Path | None, Option("--out", help="The result folder. Else a new one under reports/.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Jobs = Annotated[int, Option("--jobs", min=1, max=1024, help="Processor cores to use.")]
Truth = Annotated[
    str | None,
    Option("--truth", metavar="FILE", help="Right answers, for scoring.", rich_help_panel=_FILES),
]
ChooseWorkers = Annotated[
    bool,
    Option(
        "--choose-workers",
        help="Let the policy pick among a task's recorded workers.",
        rich_help_panel=_FILES,
    ),
]
Prelabels = Annotated[str | None, Option("--prelabels", metavar="FILE", help="A model's guesses.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="FILE",
        help="A model's labels or probabilities. Repeatable.",
        rich_help_panel=_BESIDE,
    ),
]
Features = Annotated[
    str | None,
    Option(
        "--features",
        metavar="FILE",
        help="Numbers that describe each task, such as embeddings.",
        rich_help_panel=_BESIDE,
    ),
]
Known = Annotated[
    str | None,
    Option(
        "--known",
        metavar="FILE",
        help="Labels that an expert vouches for. They are never scored.",
        rich_help_panel=_BESIDE,
    ),
]
MissCost = Annotated[
    list[str] | None,
    Option(
        "--miss-cost",
        metavar="CLASS=N",
        help="Missing a task of this class costs N, and any other 1. Repeatable.",
    ),
]
Skills = Annotated[
    str | None,
    Option(
        "--skills",
        metavar="FILE",
        help="Workers' skills, as an earlier aggregate --workers wrote them.",
        rich_help_panel=_BESIDE,
    ),
]


def _classes(
    names: Annotated[
        list[str] | None, Option("--class", help="A class of the job. Repeat it for each one.")
    ] = None,
    class_list: Annotated[
        Path | None,
        Option("--classes", metavar="FILE", help="The classes, one on each line or in a column."),
    ] = None,
) -> Path | list[str]:
    if names and class_list:
        raise InputError("Give --class or --classes, not both.")
    return class_list or names or []


Classes = Annotated[Path | list[str], Group(_classes)]


def class_file(classes: Path | list[str]) -> str | None:
    """The file behind `--classes`, which no output may replace."""
    return str(classes) if isinstance(classes, Path) else None


# For next and label-studio.
VotePrice = Annotated[float, Option("--price", metavar="MONEY", help="What one vote costs.")]
ExpertPrice = Annotated[
    float | None,
    Option(
        "--expert-price",
        metavar="MONEY",
        help="What an expert's label costs, in the money of --price. Some may then be bought.",
    ),
]

# For calibrate and plan.
Tasks = Annotated[int | None, Option("--tasks", min=1, help="How many tasks the real job has.")]
Price = Annotated[float | None, Option("--price", help="What a worker gets for one vote.")]
Fee = Annotated[float | None, Option("--fee", help="The platform's share on top, such as 0.2.")]
Cores = Annotated[
    int | None,
    Option("--jobs", min=1, max=1024, help="Processor cores to use. Else all, up to 10."),
]
PilotTruth = Annotated[
    str | None,
    Option(
        "--truth",
        metavar="FILE",
        help="Right answers for a random sample of the pilot's tasks.",
        rich_help_panel=_FILES,
    ),
]


def _about_files(text: str) -> Any:
    return Option(help=text, rich_help_panel=_FILES)


def _reading(
    task_column: Annotated[
        str | None, _about_files("The column of task ids, or several: A,B.")
    ] = None,
    worker_column: Annotated[str | None, _about_files("The column of worker ids.")] = None,
    label_column: Annotated[str | None, _about_files("The column of answers.")] = None,
    layout: Annotated[
        str | None, _about_files("long, wide, by_worker, lists, counts or anonymous, if in doubt.")
    ] = None,
    missing: Annotated[
        list[str] | None, _about_files("A label that means no answer. Repeatable.")
    ] = None,
    question: Annotated[
        list[str] | None, _about_files("A question to read. Repeatable. Else all are read.")
    ] = None,
    ordered: Annotated[
        bool, Option("--ordered", help="Labels are numbers on a scale.", rich_help_panel=_FILES)
    ] = False,
    scale: Annotated[
        list[str] | None,
        Option(
            metavar="A,B,C",
            help="The classes, in order. QUESTION=A,B,C is for one question. Repeatable.",
            rich_help_panel=_FILES,
        ),
    ] = None,
    tags: Annotated[
        bool,
        Option("--tags", help="A cell lists tags, even if few have two.", rich_help_panel=_FILES),
    ] = False,
    latest: Annotated[
        bool,
        Option("--latest", help="A worker's last vote on a task stands.", rich_help_panel=_FILES),
    ] = False,
    workflow: Annotated[str | None, _about_files("A Zooniverse workflow's id or name.")] = None,
    encoding: Annotated[
        str | None, _about_files("The encoding of tables that are not UTF-8, such as cp1251.")
    ] = None,
) -> "ReadOptions":
    return adaptive.ReadOptions(
        task_column=task_column,
        worker_column=worker_column,
        label_column=label_column,
        layout=layout,
        missing=missing or (),
        question=question,
        ordered=ordered,
        scale=_scales(scale or []),
        tags=tags,
        latest=latest,
        workflow=workflow,
        encoding=encoding,
    )


def _scales(flags: list[str]) -> dict[str, list[str]]:
    scales: dict[str, list[str]] = {}
    for flag in flags:
        named = re.fullmatch(r"(.*?[^<>,=])=(.*,.*)", flag, re.S)  # `<=2` is a class
        name, steps = named.groups() if named else ("", flag)
        if name.strip() in scales:
            raise InputError("--scale is given twice for one question. Use --scale QUESTION=A,B,C.")
        scales[name.strip()] = next(csv.reader([steps.replace("\n", " ")], skipinitialspace=True))
    return scales


Reading = Annotated["ReadOptions", Group(_reading)]


def scenario_from(
    source: str,
    changes: list[str] | None,
    keys: Mapping[str, Any],
    reading: "ReadOptions | None" = None,
    **vote_flags: Any,
) -> "Scenario":
    """The source with `--set` applied, then the `keys` that were given, then a replay's flags."""
    from adaptive.scenario.commands import parse_changes
    from adaptive.scenario.sources import with_vote_flags

    given = {key: value for key, value in keys.items() if value is not None}
    if {"votes_per_task", "money"} <= {key.rpartition(".")[2] for key in given}:
        raise InputError("Give --votes-per-task or --budget, not both.")
    scenario = adaptive.load_scenario(source, parse_changes(changes) | given)
    return with_vote_flags(scenario, reading, **vote_flags)
