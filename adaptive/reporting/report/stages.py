"""The story of a run: its tasks' way through the stages, and those that stayed hardest."""

import shlex
from typing import Any

import altair as alt

from adaptive.reporting import words
from adaptive.reporting.document import (
    Blocks,
    Chart,
    Charts,
    Code,
    Fold,
    Glossary,
    Item,
    ResultTable,
    Section,
    Style,
    Text,
)
from adaptive.reporting.logs.results import Results
from adaptive.reporting.logs.runs import LoggedRun
from adaptive.reporting.logs.stages import FILTER, FIRST, FURTHER, PANEL, REWEIGHED, Flow
from adaptive.reporting.report import phrases
from adaptive.reporting.report.charts import (
    Measure,
    Rows,
    colours,
    finish,
    finished_runs,
    from_rows,
    kind_styles,
    tips,
)

_KINDS = kind_styles({"batch", FILTER, PANEL})
_LOOKS = {
    FIRST: Style("First batch", _KINDS["batch"].colour),
    FURTHER: Style("Further batches", "#88a8ee"),
    FILTER: _KINDS[FILTER],
    PANEL: _KINDS[PANEL],
}
_MEANINGS = {
    FIRST: "A group of workers answers a group of tasks, which gives each task its first label.",
    FURTHER: "More workers answer the tasks whose label is not yet far enough ahead.",
    FILTER: "Cheap votes test a label, and can turn it. With money left, it may be tested again.",
    PANEL: "An expert or a panel of workers decides a label that is still in doubt.",
}
_ACTIONS = {
    "batch": "To a batch",
    FILTER: "To FILTER",
    PANEL: "To CORRECT-LABEL",
    "stop": "Stopped",
}
_REPEATS = "A task is counted each time, and comes back whenever spare money raises the bar."
_TITLE = "How tasks went through the stages"
_MOST_REASONS = 12
_MOST_CLASSES = 3  # in a task's tally


def stages_section(results: Results) -> Section | None:
    """What each stage cost and mended, and which tasks the money went to."""
    flows = [(run, flow) for run in finished_runs(results) if (flow := run.detail.flow)]
    if not flows:
        return None
    used = [name for name in _LOOKS if any(name in flow.stages for _, flow in flows)]
    blocks = [
        block
        for place, (run, flow) in enumerate(flows)
        for block in _story(results, run, flow, "stages" + f"-{place + 1}" * bool(place))
    ]
    glossary = Glossary([Item(_LOOKS[name].name, _MEANINGS[name], _LOOKS[name]) for name in used])
    return Section(_TITLE, [Text(phrases.shown_run(results), "soft"), glossary, *blocks], "stages")


def _story(results: Results, run: LoggedRun, flow: Flow, name: str) -> Blocks:
    # A learning job is scored on its classifier, and not on these labels.
    judged = bool(flow.effects) and "learning" not in run.summary
    scored = judged and flow.scored > 0 and results.measure == "accuracy"
    label = f"{run.setup.label}." * (len(results.settings) > 1)
    yield Text(
        f"{_money(results, run, flow)} {_gain(flow) if scored else ''}".strip(), "lead", label
    )
    yield _by_stage(results, run, flow, judged, scored)
    yield _sorting(flow) if scored else None
    yield Text(f"{_counting(scored) * judged} {_blocks(flow)}".strip(), "soft")
    looks = [_LOOKS[stage] for stage in flow.stages]
    chart = Chart(
        "What each task cost, from the cheapest to the dearest",
        f"Stacked bar chart of what {run.setup.label} spent on a task at each stage",
        _profile(results, flow),
        _concentration(flow),
        name=name,
        heading=f"Where {run.setup.label} spent its money",
        legend=looks,
    )
    yield Charts([chart] * bool(flow.slices), looks)
    yield _by_route(results, run, flow, scored)
    reasons = [
        [_ACTIONS[action], reason, words.whole(times)]
        for (action, reason), times in flow.reasons.most_common(_MOST_REASONS)
    ]
    reasons.sort(key=lambda row: [*_ACTIONS.values()].index(row[0]))
    table = ResultTable(["Decision", "Reason", "Times"], reasons, left=2)
    yield Fold("The reasons that the policy logged most often", [Text(_REPEATS, "soft"), table])


def _money(results: Results, run: LoggedRun, flow: Flow) -> str:
    total = run.outcome.spent or 1
    parts = [
        f"{words.share(stage.spent / total)} to {_in_a_sentence(name)} for "
        f"{words.count(stage.tasks, 'task')}"
        for name, stage in flow.stages.items()
    ]
    if (rest := 1 - sum(stage.spent for stage in flow.stages.values()) / total) >= 0.005:
        parts.append(f"{words.share(rest)} to other answers")
    spent = phrases.spend_style(results)(run.outcome.spent)
    return f"Of the {spent} spent, {words.listing(parts).replace('% to', '% went to', 1)}."


def _in_a_sentence(stage: str) -> str:
    return {FIRST: "a first batch", FURTHER: "further batches"}.get(stage, _LOOKS[stage].name)


def _gain(flow: Flow) -> str:
    mended = sum(effect.mended for effect in flow.effects.values())
    spoilt = sum(effect.spoilt for effect in flow.effects.values())
    first, last = flow.right_at_first, flow.right_at_first + mended - spoilt
    return (
        f"At first {words.percent(first / flow.scored)} of the labels were right. What followed "
        f"mended {mended:,} and spoilt {spoilt:,}, which makes {words.percent(last / flow.scored)}."
    )


def _by_stage(
    results: Results, run: LoggedRun, flow: Flow, judged: bool, scored: bool
) -> ResultTable:
    counts = ["mended", "spoilt"] if scored else ["changed"] * judged

    def effect(name: str) -> list[str]:
        numbers = [vars(flow.effects[name])[key] for key in counts]
        return [words.whole(n) if name != FIRST or any(numbers) else "–" for n in numbers]

    def given_by(pools: dict[str, int]) -> list[str]:
        names = [f"{pool} ({votes:,})" if len(pools) > 1 else pool for pool, votes in pools.items()]
        return [", ".join(names)] * several

    several = len({pool for stage in flow.stages.values() for pool in stage.pools}) > 1
    rows: list[list[str | Item]] = [
        [
            Item(_LOOKS[name].name, marker=_LOOKS[name]),
            *given_by(stage.pools),
            *map(words.whole, (stage.tasks, stage.votes)),
            phrases.spend_style(results)(stage.spent),
            words.share(stage.spent / (run.outcome.spent or 1)),
            *effect(name),
        ]
        for name, stage in flow.stages.items()
    ]
    if judged and flow.effects[REWEIGHED].changed:
        rows.append(["Weighing the votes again", *["–"] * (4 + several), *effect(REWEIGHED)])
    header = ["Stage", *["Answered by"] * several, "Tasks", "Votes", "Spend", "Share"]
    return ResultTable(header + [f"Labels {key}" for key in counts], rows, left=1 + several)


def _sorting(flow: Flow) -> str:
    """FILTER's worth is in telling wrong labels from right ones, more than in changing them."""
    if PANEL not in flow.stages or not (seen := flow.filtered):
        return ""
    wrong, right = (seen[was, True] + seen[was, False] for was in (False, True))
    return (
        "FILTER's job is to choose the tasks for CORRECT-LABEL. It checked "
        f"{words.count(wrong, 'wrong label')}, of which {seen[False, True]:,} went on, and "
        f"{words.count(right, 'right one')}, of which {seen[True, True]:,} did."
    )


def _counting(scored: bool) -> str:
    meaning = "A label is mended each time it turns from wrong to right, and spoilt the other way. "
    return (
        f"{meaning * scored}A change counts for the stage that gave the task its latest votes. "
        "So a label that turns twice counts twice."
    )


def _blocks(flow: Flow) -> str:
    blocks, denoised = flow.blocks.total(), flow.blocks[None]
    if not denoised:
        return ""
    return (
        f"The batches made {words.count(blocks, 'block')}, each a group of workers on a group of "
        f"tasks. {denoised:,} of them were denoised, which makes the better workers count for more."
    )


def _concentration(flow: Flow) -> str:
    if (fifth := len(flow.slices) // 5) == 0:
        return ""
    spent = [tasks * sum(each.values()) for tasks, each in flow.slices]
    dearest, cheapest = (sum(part) / (sum(spent) or 1) for part in (spent[-fifth:], spent[:fifth]))
    return (
        f"The dearest fifth of the tasks took {words.share(dearest)} of what the stages cost, "
        f"and the cheapest fifth {words.share(cheapest)}"
    )


def _profile(results: Results, flow: Flow) -> dict[str, Any]:
    rows: Rows = []
    tasks, before = sum(size for size, _ in flow.slices), 0
    for size, each in flow.slices:
        place = {"from": before / tasks, "to": (before + size) / tasks}
        place_in_words, low = f"{before + 1:,} to {before + size:,}", 0.0
        for name, spent in each.items():
            if spent:
                bar = {"stage": _LOOKS[name].name, "spent": spent, "low": low, "high": low + spent}
                rows.append(place | bar | {"tasks": place_in_words})
            low += spent
        before += size
    spend = Measure(phrases.spend_title(results, "Spend on a task"), ",.3~r")
    bars = (
        from_rows("bars")
        .mark_rect(stroke="white", strokeWidth=0.5, aria=False)
        .encode(
            x=alt.X(**Measure("Tasks, cheapest first", ".0%").channel("from")),
            x2="to:Q",
            y=alt.Y(**spend.channel("low")),
            y2="high:Q",
            color=colours("stage", [_LOOKS[name] for name in flow.stages]),
            tooltip=tips(
                tasks=Measure("Tasks, cheapest first", text=True),
                stage=Measure("Stage", text=True),
                spent=Measure("Mean spend on a task", spend.format),
            ),
        )
    )
    return finish(alt.LayerChart(layer=[bars]), 340, bars=rows)


def _by_route(results: Results, run: LoggedRun, flow: Flow, scored: bool) -> ResultTable:
    rows = [
        [
            " → ".join(_LOOKS[name].name for name in route.stages) or "None of the stages",
            words.whole(route.tasks),
            phrases.spend_style(results)(route.spent / route.tasks),
            words.share(route.spent / (run.outcome.spent or 1)),
            *[words.percent(route.right / route.scored) if route.scored else "–"] * scored,
        ]
        for route in flow.routes
    ]
    header = ["Stages that a task went through", "Tasks", "Spend on each", "Share of spend"]
    return ResultTable(header + ["Ended right"] * scored, rows)


def hardest_section(results: Results) -> Section | None:
    """The hardest tasks of the best run shown, and how to read the story of one."""
    run = next((run for run in finished_runs(results) if run.detail.hardest), None)
    if run is None:
        return None
    tasks, several = run.detail.hardest, bool(run.detail.by_question)
    known = results.measure == "accuracy" and any(task.truth is not None for task in tasks)
    form = "“{}”" if any(question.values for question in run.setup.rubric) else "{}"  # not a count
    rows = [
        [
            task.task,
            *[task.question] * several,
            _tally([(form.format(label), votes) for label, votes in task.tally]),
            task.label,
            *["–" if task.truth is None else task.truth] * known,
            words.percent(task.confidence),
            phrases.spend_style(results)(task.spent),
        ]
        for task in tasks
    ]
    header = ["Task", *["Hardest question"] * several, "Votes bought", "Label"]
    header += [*["Truth"] * known, "Confidence", "Spend"]
    text = (
        "The votes were most evenly split on these, of the tasks that no expert settled. Where "
        "votes are weighed, a label need not have the most of them."
    )
    if len(results.settings) > 1 or len(results.settings[0].runs) > 1:
        text += f" Shown for one run of {run.setup.label} {phrases.conditions(run.setup)}."
    folder, first = run.path.parent.relative_to(results.folder).as_posix(), tasks[0].task
    command = ["adaptive-crowd", "explain", folder, *["--"] * first.startswith("-"), first]
    blocks: Blocks = [
        Text(text, "soft"),
        ResultTable(header, rows, left=len(header) - 2),
        Text("For a task's every vote and decision, run this in the report's folder:", "soft"),
        Code(shlex.join(command)),
    ]
    return Section("The hardest tasks", blocks, "hardest")


def _tally(tally: list[tuple[str, int]]) -> str:
    parts = [f"{votes:,} for {label}" for label, votes in tally[:_MOST_CLASSES]]
    if rest := sum(votes for _, votes in tally[_MOST_CLASSES:]):
        parts.append(f"{rest:,} more")
    return ", ".join(parts) or "–"
