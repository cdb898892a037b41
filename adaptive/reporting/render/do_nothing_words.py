"""What a plan says about the labels that cost nothing, and about each class."""

from collections.abc import Mapping
from typing import Any

from adaptive.reporting.render.words import percent

_WAYS = {
    "class": "giving every task the label {name!r}",
    "model": "taking the labels of the model {name!r} as they are",
    "prelabels": "taking the pre-labels as they are",
    "models": "combining the models' answers with no votes",
}
_MOST_CLASSES = 12  # in the table of recall


def do_nothing(plan: Mapping[str, Any]) -> str:
    """The figure that any spending has to beat."""
    free = plan["do_nothing"]
    return (
        f"At no cost, {_WAYS[free['source']].format(name=free['name'])} gives an "
        f"{plan['measure']} of {percent(free['accuracy'])}, and at least "
        f"{percent(free['at_least'])} nine times in ten."
    )


def spend_nothing(plan: Mapping[str, Any]) -> str:
    """The answer, where the plan is to buy no votes."""
    why = f"{percent(plan['target_accuracy'])} accuracy needs no votes"
    if plan["question"] == "budget":
        why = "no policy that was searched gets more accuracy from this budget"
    text = f"Spend nothing: {why}. {do_nothing(plan)}"
    if not plan["includes_pilot_error"]:
        text += " The scenario is taken as exact."
    return text + _other_classes(plan)


def may_need_nothing(plan: Mapping[str, Any]) -> str:
    """The answer, where the pilot is too small to show that doing nothing is enough."""
    needed = plan["do_nothing"]["truths_needed"]
    return (
        f"Do not spend yet: {percent(plan['target_accuracy'])} accuracy probably needs no votes. "
        f"{do_nothing(plan)} {f'About {needed:,}' if needed else 'More'} truths would settle it, "
        "if they bear these out. To get a budget all the same, ask for more than "
        f"{percent(plan['do_nothing']['accuracy'])}.{_other_classes(plan)}"
    )


def _other_classes(plan: Mapping[str, Any]) -> str:
    if plan["do_nothing"]["source"] != "class":
        return ""
    return (
        " Doing nothing finds no task of any other class. If those matter, plan for a higher "
        "accuracy, and look at each class's recall."
    )


def recall_table(plan: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """Its header and rows. Of many classes, it has those that are found least often."""
    free = plan["do_nothing"]["recall"]
    recall = plan["recall"] or free
    names, heading = [*recall], "Class"
    if len(names) > _MOST_CLASSES:
        heading = f"Class (the worst {_MOST_CLASSES} of {len(names):,})"
        names = sorted(names, key=lambda name: (recall[name] is None, recall[name]))[:_MOST_CLASSES]
    what = "Recall" if plan["measure"] == "accuracy" else "Agreement"
    columns = {f"{what}, by this plan": recall} if plan["policy"] else {}
    columns[f"{what}, doing nothing"] = free
    rows = [
        [name, *("-" if of[name] is None else percent(of[name]) for of in columns.values())]
        for name in names
    ]
    return [heading, *columns], rows
