"""What a buyer should set, what that buys, and how sure it is."""

import shlex

from adaptive.reporting import words
from adaptive.reporting.document import Card
from adaptive.reporting.logs.results import Results, Setting
from adaptive.reporting.report import phrases, verdicts
from adaptive.reporting.statistics.choice import Recommendation
from adaptive.reporting.statistics.costs import TargetCost


def advise(choice: Recommendation, results: Results) -> list[Card]:
    """Three cards: what to set, what that buys, and how sure it is."""
    sureness = _on_cost(choice, results) if choice.cost else _on_score(choice, results)
    return [_setting(choice.setting, results), _outcome(choice, results), sureness]


def _setting(setting: Setting, results: Results) -> Card:
    run = setting.counted[0]
    setup, flags = run.setup, ["--policy", phrases.original(setting.policy)]
    if isinstance(setup.scenario, dict) and setup.scenario.get("estimator"):
        flags += ["--estimator", str(setup.scenario["estimator"])]
    text = words.budget(setting.votes_per_task)
    if setting.votes_per_task and run.outcome.tasks and not run.partial:
        text += f" on {words.count(run.outcome.tasks, 'task')}"
    if setup.budget is not None:
        flags += ["--budget", f"{setup.budget:.12g}"]
        total = phrases.amount(results)(setup.budget)
        text = (
            f"{total}, fees included: the price of {text}" if results.priced else f"{total}: {text}"
        )
    if setting.sweep:
        text += f", with {words.sweep(setting.sweep)}"
    title = "What to set" if len(results.settings) > 1 else "What was set"
    return Card(title, shlex.join(flags), f"The budget is {text}.", typed=True)


def _outcome(choice: Recommendation, results: Results) -> Card:
    setting = choice.setting
    title = "What that buys" if len(results.settings) > 1 else "What it bought"
    bought = f"It {phrases.purchase(setting, results)}{' before its log ends' * setting.partial}."
    if setting.score.mean is None:
        return Card(title, words.count(setting.votes.mean or 0, "vote"), bought)
    sentences = [bought]
    # A buyer runs the job once, so the spread of single runs matters more than the mean's.
    scores = sorted(r.outcome.score for r in setting.counted if r.outcome.score is not None)
    if len(scores) > 1:
        ends = " to ".join(dict.fromkeys(map(words.percent, (scores[0], scores[-1]))))
        sentences = [f"The mean of {len(scores)} runs, which gave {ends}.", bought]
    if choice.baseline and choice.baseline.score.mean is not None:
        score = words.percent(choice.baseline.score.mean)
        sentences.append(f"On the same budget, {choice.baseline.policy} gets {score}.")
    figure = f"{words.percent(setting.score.mean)} {results.measure}"
    return Card(title, figure, " ".join(sentences))


def _on_cost(choice: Recommendation, results: Results) -> Card:
    assert choice.cost
    cost, level = choice.cost, f"{verdicts.level(results.design)} confidence"
    if cost.bound == "more than":
        text = f"This came closest to {words.percent(cost.target)}. Compare at larger budgets."
        return _sure("Short of the target", text, choice)
    if cost.replications < 2:
        return _one_run(choice)
    if cost.enough is None:
        figure = "It may fall short"
        text = "The average met the target, but that could be chance. Try a larger budget too."
    else:
        figure = "Clearly the cheapest" if choice.rivals else "Clearly enough"
        text = f"With {level}, this budget meets the target on average"
        text += ", and no other policy here does so for less." if choice.clear else "."
    if tied := [rival.policy for rival in choice.rivals if not cost.clearly_below(rival)]:
        figure = figure if cost.enough is None else "Enough, but maybe not the cheapest"
        text += f" These runs cannot separate its cost from that of {words.listing(tied)}."
    return _sure(figure, f"{text} {_less(cost, choice.setting, results)}", choice)


def _less(cost: TargetCost, setting: Setting, results: Results) -> str:
    if setting is cost.curve[0]:
        return "No smaller budget was tried."
    if cost.bound != "about":
        return ""
    return f"About {phrases.amount(results)(cost.cost.mean or 0)} might just do."


def _on_score(choice: Recommendation, results: Results) -> Card:
    setting, contest = choice.setting, choice.contest
    if setting.score.mean is None:
        text = "No right answers were given. To measure the accuracy, use adaptive-crowd audit."
        if setting.partial and results.setup.source_kind != "live":
            text = "The log ends before any label was scored."
        return Card("How sure", "Accuracy not measured", text)
    if len(setting.counted) < 2:
        return _one_run(choice)
    if contest is None or not contest.leads:
        figure = "No rival to judge it by"
        text = f"The mean's 95% interval is {phrases.span(setting.score, words.percent)}."
    elif contest.clear:
        figure = "Clearly the best"
        text = f"At this budget it beat every other policy, with {verdicts.level(results.design)}"
        text += " confidence."
    else:
        figure = "A best guess"
        tied = words.listing([s.policy for s in contest.contenders if s is not setting])
        text = f"It led at this budget, but its lead over {tied} could be chance."
        if contest.more_needed:
            text += f" About {words.count(contest.more_needed, 'more replication')} may settle it."
    if len({s.votes_per_task for s in results.by_sweep()[0]}) > 1:
        text += " This is the middle budget: give --accuracy to find the one for your target."
    return _sure(figure, text, choice)


def _one_run(choice: Recommendation) -> Card:
    text = "Another run may differ. To see by how much, use adaptive-crowd compare"
    return _sure("One run only", f"{text} with several --replications.", choice)


def _sure(figure: str, text: str, choice: Recommendation) -> Card:
    if other := choice.other_leader:
        text = f"{text.strip()} With {words.sweep(other.sweep)}, {other.policy} came first."
    return Card("How sure", figure, text.strip())
