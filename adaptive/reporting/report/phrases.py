"""How a report names policies, settings and spends."""

import re
from collections.abc import Callable

from adaptive.reporting import words
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.logs.runs import Setup
from adaptive.theory.intervals import Interval

POLICY_LINES = {
    "auto": "Learns whom to trust, and buys the answer that is worth most for its price.",
    "fixed": "Buys the same number of votes for every task, as most platforms do.",
    "quorum": "Buys votes on a task until enough of them match.",
    "lead": "Buys votes on a task until one label is far enough ahead.",
    "dynamic-overlap": "Buys votes on a task until its label is likely enough to be right.",
    "entropy": "Gives the next vote to the task that is most in doubt.",
    "opt-kg": "Gives the next vote to the task where one answer could help most.",
    "threshold": "Keeps a model's confident labels, and asks an expert about the others.",
    "static": "Hands out tasks in batches, with the same number of workers for each.",
    "delta": "Hands out tasks in batches, and drops each task once its answer is clear.",
    "interleave": "Labels in batches, checks each label cheaply, and asks a panel about doubts.",
    "pac-baseline": "Labels a sample by majority, and trains a classifier on it.",
    "pac-interleave": "Trains classifiers as it labels, and spends most where they go wrong.",
}
_COPY = re.compile(r" \(copy \d+\)$")


def original(label: str) -> str:
    """The label as `--policy` takes it."""
    return _COPY.sub("", label)


def policy_line(setup: Setup) -> str:
    """What a run's policy does, in one plain line."""
    if (label := original(setup.label)) != setup.label:
        return f"The same as {label} on other seeds, to show what chance alone does."
    base = setup.policy or label
    if base not in POLICY_LINES:
        return "Your own policy, " + ("a plug-in." if base == label else f"the plug-in {base}.")
    if base == label:
        return POLICY_LINES[base]
    variants = setup.scenario.get("policies") if isinstance(setup.scenario, dict) else None
    changes = {k: v for k, v in (variants or {}).get(label, {}).items() if k != "base"}
    given = f", with {words.sweep(changes)}" if changes else ""
    return f"A variant of {base}{given}. {POLICY_LINES[base]}"


def cost(results: Results) -> Callable[[float], str]:
    """Writes a spend: as money, or in votes where no price was given."""
    return words.money if results.priced else _in_votes


def amount(results: Results) -> Callable[[float], str]:
    """As `cost`, for a place where nothing else gives the unit."""
    return (lambda spend: f"{words.money(spend)} in your currency") if results.priced else _in_votes


def _in_votes(amount: float) -> str:
    number = words.whole(amount) if amount >= 100 else f"{amount:.3g}"
    return f"{number} vote{'' if number == '1' else 's'}"


def spend_title(results: Results, what: str = "Spend") -> str:
    """The title of an axis of money, with its unit."""
    return f"{what} ({'your currency, fees included' if results.priced else 'votes'})"


def heading(setting: Setting) -> str:
    """A setting's budget and sweep point, as the title of a group of rows."""
    parts = (f"Budget: {words.budget(setting.votes_per_task)}", words.sweep(setting.sweep))
    return " · ".join(filter(None, parts))


def conditions(setting: Setting | Setup) -> str:
    """A setting's budget and sweep point, as a phrase that follows a verb."""
    if setting.votes_per_task is None:
        phrase = "with no budget"
    else:
        phrase = f"at a budget of {words.budget(setting.votes_per_task)}"
    return f"{phrase} with {words.sweep(setting.sweep)}" if setting.sweep else phrase


def purchase(setting: Setting, results: Results) -> str:
    """What a setting spent, on how many votes and in what time, as a phrase with its verb."""
    spent, votes = setting.spent.mean or 0, setting.votes.mean or 0
    if results.priced:
        text = f"spent {amount(results)(spent)} on {words.count(votes, 'vote')}"
    else:
        text = f"bought {words.count(votes, 'vote')}"
        if round(spent) != round(votes):  # experts, models or checks have prices of their own
            text += f" and spent the price of {words.whole(spent)} ordinary ones"
    return text + (f" in {words.duration(setting.hours.mean * 3600)}" if setting.hours.mean else "")


def shown_run(results: Results) -> str:
    """Which of a comparison's runs a vote-level chart shows; empty when there is no choice."""
    setting = results.featured()[0]
    if len(results.featured()) < len(results.settings):
        return f"Shown for one run of each policy {conditions(setting)}."
    return "Shown for one replication of each policy." if len(setting.runs) > 1 else ""


def span(figure: Interval, style: Callable[[float], str]) -> str:
    """An interval in words; empty when there is none."""
    if figure.low is None or figure.high is None:
        return ""
    return f"{style(figure.low)} to {style(figure.high)}"
