"""The plain sentences that open a report."""

from dataclasses import dataclass
from operator import attrgetter

from adaptive.reporting import words
from adaptive.reporting.results import Results, Setting


@dataclass(frozen=True)
class Summary:
    headline: str
    sentences: list[str]
    cautions: list[str]


def summarise(results: Results) -> Summary:
    featured = results.featured()
    # A run that was cut off has not lost to one that finished.
    rivals = [setting for setting in featured if not setting.partial] or featured
    best, *others = sorted(rivals, key=lambda s: (-(s.score.mean or 0), s.spent.mean))
    where = words.conditions(best)
    sentences = [f"{where[0].upper()}{where[1:]}, {_outcome(best, results.measure)}."]
    others = [other for other in others if other.score.mean is not None and not other.partial]
    if others:
        sentences += _ranking(best, others)
    if len(featured) < len(results.settings):
        sentences.append(_elsewhere(results, best) if others else "The table has every setting.")
    headline = _headline(best, others, results.measure)
    if len(results.budgets) > 1:
        headline += f" at {words.budget(best.votes_per_task)}"
    return Summary(headline, sentences, _cautions(results))


def _headline(best: Setting, others: list[Setting], measure: str) -> str:
    cost = words.money(best.spent.mean or 0)
    if best.score.mean is None:
        return f"{best.policy} bought {words.count(best.votes.mean or 0, 'vote')} for {cost}"
    score = words.percent(best.score.mean)
    if not others:
        so_far = " before its log ends" if best.partial else ""
        return f"{best.policy} reached {score} {measure} for a spend of {cost}{so_far}"
    if any(_close(best, other) for other in others):
        return f"No clear leader: the best {measure} was {score}"
    return f"{best.policy} had the highest {measure}: {score}"


def _outcome(setting: Setting, measure: str) -> str:
    text = f"{setting.policy} spent {words.money(setting.spent.mean or 0)}"
    text += f" on {words.count(setting.votes.mean or 0, 'vote')}"
    if setting.hours.mean:
        text += f" in {words.duration(setting.hours.mean * 3600)}"
    if setting.score.mean is not None:
        text += f" and reached {words.percent(setting.score.mean)} {measure}"
    if interval := words.span(setting.score, words.percent):
        text += f" (95% interval {interval}, over {len(setting.counted)} replications)"
    return text


def _ranking(best: Setting, others: list[Setting]) -> list[str]:
    def result(setting: Setting) -> str:
        score, cost = words.percent(setting.score.mean or 0), words.money(setting.spent.mean or 0)
        return f"{score} for a spend of {cost}"

    text = f"Next came {others[0].policy}, with {result(others[0])}"
    if baseline := next((other for other in others[1:] if other.policy == "fixed"), None):
        text += f"; fixed, the usual practice, reached {result(baseline)}"
    if any(setting.score.low is None for setting in (best, *others)):
        doubt = "A single replication cannot show how much of a difference is chance."
    elif close := [other.policy for other in others if _close(best, other)]:
        doubt = (
            f"The interval of {best.policy} overlaps with {words.listing(close)}, "
            "so the intervals alone do not settle the order."
        )
    else:
        doubt = f"The interval of {best.policy} lies above all the others."
    return [f"{text}.", doubt]


def _close(best: Setting, other: Setting) -> bool:
    if best.score.low is None or other.score.high is None:
        return best.score.mean == other.score.mean
    return other.score.high >= best.score.low


def _elsewhere(results: Results, best: Setting) -> str:
    """Whether the order at the featured budget holds at the other budgets and sweep points."""
    leaders = []
    for group in results.by_sweep():
        for budget in results.budgets:
            cell = [s for s in group if s.votes_per_task == budget and not s.partial]
            if len(cell) > 1:
                leaders.append(
                    max(cell, key=lambda s: (s.score.mean or 0, s.policy == best.policy))
                )
    upsets = [leader for leader in leaders if leader.policy != best.policy]
    if len(leaders) < 2:
        return "The table has every setting."
    if not upsets:
        return f"No policy beat {best.policy} on average anywhere else in the table."
    return f"The order varies: {upsets[0].policy} came first {words.conditions(upsets[0])}."


def _cautions(results: Results) -> list[str]:
    runs = [run for setting in results.settings for run in setting.counted]
    worst = max(runs, key=lambda run: run.summary.get("majority_wrong_share", 0))
    cautions = [str(warning) for warning in worst.summary.get("warnings", ())]
    if results.measure == "agreement":
        cautions.append(
            "No truth was given. Agreement is the share of labels that match the majority of all "
            "recorded votes, and that majority can be wrong."
        )
    if results.setup.source_kind == "replay" and len(runs) > len(results.settings):
        cautions.append("Intervals cover the order of the recorded votes, not a new crowd.")
    for reason, text in (
        ("deadline", "stopped at the deadline"),
        ("no_eligible_workers", "ran out of eligible workers"),
    ):
        if stopped := sum(run.stop_reason == reason for run in runs):
            subject = f"{stopped} of {len(runs)} runs" if len(runs) > 1 else "The run"
            cautions.append(f"{subject} {text}.")
    for tasks, text in (
        (attrgetter("tasks_without_votes"), f"got no vote, and still count in {results.measure}"),
        (attrgetter("tasks_exhausted"), "ran out of votes to buy"),
    ):
        worst = max(runs, key=tasks)
        if tasks(worst):
            where = f"{worst.setup.label} {words.conditions(worst.setup)}"
            lead = f"In the worst case, {where}, " if len(runs) > 1 else ""
            cautions.append(f"{lead}{words.whole(tasks(worst))} of the tasks {text}.")
    return cautions
