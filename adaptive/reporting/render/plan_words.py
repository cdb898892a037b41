"""A plan in words and tables, from what `plan --json` prints."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from adaptive.reporting.render.do_nothing_words import (
    do_nothing,
    may_need_nothing,
    recall_table,
    spend_nothing,
)
from adaptive.reporting.render.templating import environment
from adaptive.reporting.render.words import count, duration, listing, money, percent, whole

_VERDICTS = {
    "meets": "",
    "costs_more": "short at this cost",
    "too_slow": "too slow",
    "out_of_reach": "short of the target",
}
_BASELINES = {
    "fixed": "The same votes on every task, by plain majority",
    "weighed_fixed": "The same votes on every task, weighed",
}
_BESIDE = "Beside doing nothing"
_SPENDING = "Where the money goes"
_TRIED = "The policies that were tried"
_MISFIT = 0.03
_UNLUCKY = 0.8  # a sound plan seldom has a smaller share of successes


class Rows(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1  # columns of words


class PlanWords:
    """It gives no money where there is no price, and no time where the pilot shows none."""

    def __init__(self, plan: Mapping[str, Any]) -> None:
        self._plan, self._measure = plan, plan["measure"]
        self._timed, self._priced = (name not in plan["unknown"] for name in ("time", "price"))

    def sections(self) -> dict[str, list[str | Rows]]:
        """Paragraphs and tables under their titles, from the answer down."""
        sections: dict[str, list[str | Rows | None]]
        plan = self._plan
        recall = Rows(*recall_table(plan))
        if self._spends_nothing or plan["do_nothing"]["may_be_enough"]:
            answer = spend_nothing(plan) if plan["reachable"] else may_need_nothing(plan)
            sections = {"": [answer, recall, self._certifying()], _TRIED: [self._tried()]}
        elif plan["reachable"]:
            figures = Rows(("", "Plan", "90% interval"), [*self._figures()])
            sections = {
                "": [self._answer(), self._certifying(), figures, self._needs()],
                _BESIDE: [do_nothing(plan), recall],
                _SPENDING: [self._saving(), self._split()],
                "What it rests on": [self._pilot(), self._checks(), self._truths()],
                _TRIED: [self._tried()],
                "Next": [self._next_step()],
            }
        else:
            sections = {"": [self._refusal(), self._truths(), self._certifying()]}
            if not plan["why_no_accuracy"]:
                sections |= {_BESIDE: [do_nothing(plan), recall], _TRIED: [self._tried()]}
        return {title: [*filter(None, parts)] for title, parts in sections.items() if any(parts)}

    def page(self) -> str:
        """For whoever signs the budget."""
        (_, opening), *sections = self.sections().items()
        template = environment().get_template("plan.html")
        parts = {"opening": opening, "sections": sections, "folded": _TRIED, "spending": _SPENDING}
        return template.render(parts, plan=self._plan, words=self)

    def headline(self) -> str:
        plan = self._plan
        if plan["do_nothing"]["may_be_enough"]:
            return f"{percent(plan['target_accuracy'])} accuracy probably needs no spending"
        if plan["fastest"]:
            return f"No plan is done within {_time(plan['deadline_hours'])}"
        if not plan["reachable"]:
            return f"No budget can be signed for {percent(plan['target_accuracy'])} accuracy"
        if self._spends_nothing:
            return f"Spend nothing for at least {percent(plan['accuracy_at_least'])} accuracy"
        if self._failed:
            return f"A budget of {self._cost(plan['budget'])} failed its check"
        promise = percent(plan[f"{self._measure}_at_least"])
        return f"A budget of {self._cost(plan['budget'])} for at least {promise} {self._measure}"

    def ways(self) -> list[tuple[str, str, str]]:
        """Each way to this accuracy, its cost, and that as a share of the dearest."""
        if not self._shows_saving:
            return []
        plan = self._plan
        ways = [
            (name, way["cost"])
            for key, name in _BASELINES.items()
            if (way := plan[key]) and way["policy"] != plan["policy"]
        ]
        ways += [("This plan", plan["cost"])] * bool(ways)
        most = max((cost for _, cost in ways), default=0) or 1
        return [(name, self._cost(cost), _share(cost / most)) for name, cost in ways]

    def _cost(self, amount: float) -> str:
        if self._priced:
            return money(amount)
        row = self._plan["tried"][0]  # a fee makes a vote cost more than 1
        return count(amount * row["votes_per_task"] * self._plan["tasks"] / row["budget"], "vote")

    @property
    def _spends_nothing(self) -> bool:
        return bool(self._plan["reachable"]) and self._plan["policy"] is None

    def _answer(self) -> str:
        plan, measure = self._plan, self._measure
        price = "the price of " if self._mixed else ""
        within = f", within {_time(plan['deadline_hours'])}" if plan["deadline_hours"] else ""
        promise = f"at least {percent(plan[f'{measure}_at_least'])}{within * self._timed}"
        way = (
            f"{plan['policy']} with a budget of {self._cost(plan['budget'])}, which is "
            f"{price}{_votes(plan['votes_per_task'])} on {plan['tasks']:,} tasks."
        )
        odds = "Nine" if plan["pilot"] else "If the crowd is as the scenario says, then nine"
        text = f"{odds} times in ten, {measure} will be {promise}. Use {way}"
        if self._failed:
            text = (
                f"This plan failed its check, so do not rely on it: ask for a little more. It "
                f"was to give {promise} nine times in ten, by {way}"
            )
        if measure == "agreement":
            text += (
                " That is agreement with what the votes suggest, and no promise of accuracy. "
                f"{plan['why_no_accuracy']}"
            )
        if plan["pilot"] and plan[measure] >= plan["pilot"]["ceiling"] - 1e-9:
            text += " More votes may do better, but the pilot has too few to show it."
        return text

    @property
    def _mixed(self) -> bool:
        return any(pool["cost"] for pool in self._plan["split"][1:])

    @property
    def _met(self) -> int:
        """How many of the fresh runs reached the target."""
        key = "successes_with_pilot_error" if self._plan["pilot"] else "successes"
        return int(self._plan["confirmation"][key])

    @property
    def _failed(self) -> bool:
        return bool(self._met < _UNLUCKY * self._plan["confirmation"]["runs"])

    @property
    def _shows_saving(self) -> bool:
        fixed = self._plan["fixed"]
        return not (self._spends_nothing or (fixed and self._plan["policy"] == fixed["policy"]))

    def _figures(self) -> Iterator[tuple[str, str, str]]:
        plan, intervals = self._plan, self._plan["intervals"]
        accuracy = percent(plan[self._measure]), _range(intervals["accuracy"], percent)
        yield self._measure.capitalize(), *accuracy
        yield "Cost", self._cost(plan["cost"]), ""
        if self._timed:
            spread = _range(intervals["hours"], _time) * (plan["question"] == "budget")
            yield "Time", _time(plan["hours"]), spread
        if plan["fixed"] and self._shows_saving:
            spread = _range(intervals["saving"], _share)
            yield "Saving over a plain majority", _share(plan["saving"]), spread

    def _needs(self) -> str:
        """These intervals are not about the plan's own cost and time, so they stand apart."""
        intervals = self._plan["intervals"]
        if self._plan["question"] == "budget" or not intervals["cost"]:
            return ""
        time = f", and take {_range(intervals['hours'], _time)}" * self._timed
        return (
            "If you could stop just as the target is reached, nine jobs in ten would cost "
            f"{_range(intervals['cost'], self._cost)}{time}."
        )

    def _saving(self) -> str:
        plan = self._plan
        fixed, weighed = plan["fixed"], plan["weighed_fixed"]
        if not self._shows_saving:
            return ""
        text = "With the same number of votes on every task, a plain majority " + (
            f"would cost {self._cost(fixed['cost'])}."
            if fixed
            else f"does not get there with up to {_votes(plan['most_votes_per_task'])}."
        )
        if weighed:
            models = " and the models' answers" * any(p["role"] == "model" for p in plan["split"])
            text += f" Weighing those votes{models} makes it {self._cost(weighed['cost'])}."
            if plan["policy"] != weighed["policy"]:
                saving = plan["saving_over_weighed_fixed"]
                effect = f"saves {saving:.0%} of" if saving >= 0 else f"adds {-saving:.0%} to"
                text += f" Choosing which tasks get votes {effect} that."
        return text

    def _split(self) -> Rows | None:
        plan, rows = self._plan, []
        for pool in plan["split"]:
            share = _share(pool["cost"] / plan["cost"]) if plan["cost"] else ""
            cost = self._cost(pool["cost"])
            rows.append((pool["name"], pool["role"], whole(pool["answers"]), cost, share))
        return Rows(("Source", "Role", "Answers", "Cost", "Share"), rows, 2) if rows[1:] else None

    def _checks(self) -> str:
        plan, check, pilot = self._plan, self._plan["confirmation"], self._plan["pilot"]
        text = (
            f"The plan was tried once, on {check['runs']} fresh runs, and reached "
            f"{percent(plan['target_accuracy'])} in {self._met}"
        )
        text += ", with the pilot's error." if pilot else ". The scenario is taken as exact."
        if plan["simulated_tasks"] < plan["tasks"]:
            text += f" Each run had {plan['simulated_tasks']:,} tasks, and was scaled up."
        return text

    def _pilot(self) -> str:
        if not (pilot := self._plan["pilot"]):
            return ""
        text = (
            f"The pilot has {_votes(pilot['votes_per_task'])} and "
            f"{count(pilot['truths'], 'truth') if pilot['truths'] else 'no truth'}. All its "
            f"votes give an {self._measure} of {percent(pilot['ceiling'])}, and no forecast goes "
            "above that."
        )
        if abs(pilot["simulated"] - pilot["replayed"]) > _MISFIT:
            text += (
                f" At this budget a replay of it reaches {percent(pilot['replayed'])}, and a "
                f"simulation of it {percent(pilot['simulated'])}. The forecast follows the replay."
            )
        return text

    def _truths(self) -> str:
        plan, pilot = self._plan, self._plan["pilot"]
        if not (pilot and pilot["truths"] and (needed := pilot["truths_needed"])):
            return ""
        aim = "bring the promise within 4 points of the forecast"
        return (
            f"The pilot is too small: it has {count(pilot['truths'], 'truth')}. About {needed:,} "
            f"would {aim if plan['reachable'] else 'show the target, if they bear these out'}."
        )

    def _refusal(self) -> str:
        plan = self._plan
        if fastest := plan["fastest"]:
            return (
                f"No policy that was searched is done within {_time(plan['deadline_hours'])}. The "
                f"fastest is {fastest['policy']}, which needs {_time(fastest['hours'])}."
            )
        ceiling, target = plan["ceiling"], percent(plan["target_accuracy"])
        if why := plan["why_no_accuracy"]:
            return f"This pilot cannot show what {target} accuracy costs. {why}"
        if pilot := plan["pilot"]:
            text = (
                f"This pilot does not support {target}. All its votes, "
                f"{pilot['votes_per_task']:.3g} per task, give an {self._measure} of "
                f"{percent(pilot['ceiling'])}, and the most that it can promise nine times in ten "
                f"is {percent(ceiling['safe_accuracy'])}."
            )
            if guess := ceiling["beyond_the_pilot"]:
                return (
                    f"{text} A simulation suggests {guess['policy']} with "
                    f"{self._cost(guess['budget'])}, or {_votes(guess['votes_per_task'])}, but no "
                    "real votes bear that out. Buy more votes on the pilot's tasks, and plan again."
                )
            return f"{text} Try clearer instructions, better workers, a model or an expert."
        text = (
            f"This crowd cannot reach {target} in nine runs of ten, even with "
            f"{_votes(plan['most_votes_per_task'])}. The ceiling is "
            f"{percent(ceiling['safe_accuracy'])}, by {ceiling['policy']}, which averages "
            f"{percent(ceiling['accuracy'])}."
        )
        if (limit := ceiling["unlimited_majority"]) > plan["target_accuracy"]:
            return f"{text} A majority of unlimited votes would tend to {percent(limit)}."
        return (
            f"{text} No price would be enough: on {percent(1 - limit)} of the tasks, most of this "
            "crowd's votes go to a wrong answer. Try clearer instructions, or better workers."
        )

    def _certifying(self) -> str:
        if not (audit := self._plan["certification"]):
            return ""
        checks, total, alone = (
            self._cost(audit[k]) for k in ("cost", "total_cost", "experts_alone")
        )
        cheaper = ", which is less" if audit["experts_alone"] < audit["total_cost"] else ""
        after = f" after {_votes(audit['votes_per_task'])} by {audit['policy']}"
        after, total = (after, f", or {total} with the votes") if audit["policy"] else ("", "")
        return (
            f"To certify {percent(audit['accuracy'])}{after}, expect "
            f"{count(audit['expected_checks'], 'expert check')} for {checks}{total}. An expert's "
            f"label for every task would cost {alone}{cheaper}."
        )

    def _tried(self) -> Rows | None:
        if not self._plan["tried"]:
            return None
        header = ("Searched", "Votes per task", "Cost", f"Mean {self._measure}")
        rows = [
            (
                row["policy"],
                f"{row['votes_per_task']:.3g}",
                self._cost(row["cost"]),
                percent(row["accuracy"]),
                *[_time(row["hours"])] * self._timed,
                _VERDICTS[row["verdict"]],
            )
            for row in self._plan["tried"]
        ]
        return Rows((*header, *["Time"] * self._timed, ""), rows)

    def _next_step(self) -> str:
        plan = self._plan
        policy = "" if plan["policy"] == "auto" else f" --policy {shlex.quote(plan['policy'])}"
        if rounds := plan["rounds"]:
            sizes = f"{'rounds' if rounds[1:] else 'one round'} of {listing([*map(whole, rounds)])}"
            return f"Run the job with adaptive-crowd next{policy}, in {sizes} votes."
        return (
            "This job was planned vote by vote, as a Campaign runs it. Rounds of "
            f"adaptive-crowd next{policy} will do a little worse."
        )


def _votes(per_task: float) -> str:
    return f"{per_task:.3g} vote{'s' * (per_task != 1)} per task"


def _time(hours: float) -> str:
    return duration(hours * 3600)


def _share(share: float) -> str:
    return f"{share:.0%}"


def _range(interval: Sequence[Any] | None, style: Callable[[float], str]) -> str:
    if interval is None:
        return "none"
    low, high = interval
    return f"{style(low)} or more" if high is None else f"{style(low)} to {style(high)}"
