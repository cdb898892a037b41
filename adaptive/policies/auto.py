"""The default: spend wherever the expected gain in accuracy per unit of money is highest."""

import math
from collections.abc import Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints, across
from adaptive.data.settings import OpenProbability, Probability, VoteCount, settings
from adaptive.data.state import ANYONE
from adaptive.data.votes import NO_LABEL
from adaptive.policies.dispatcher import Dispatcher, needs_dispatcher
from adaptive.policies.page import Page
from adaptive.policies.ranked import RankedPolicy
from adaptive.policies.view import News
from adaptive.theory.value_of_votes import binary_accuracy, error_after, gain_per_vote, information

_LEAST_GAIN = 1e-7  # of one label, for the price of an ordinary vote
_GIVE_UP = 0.02  # of the error that the target confidence allows
_PATIENCE = 40  # votes; an even split can look like a slight lean for hundreds more
_POOL_GONE = 3 * 3600.0
_SHORT_OF_WORKERS = 3600.0
_SKILL_PRIOR = 4.0
_PILOT_VOTES = 4
_PILOT_SHARE = 0.3  # of the budget
_CHECKED_TASKS = 100  # known tasks that get votes, so that the confidence can be checked on them
_FEWEST_CHECK_VOTES, _MOST_CHECK_VOTES = 2, 5  # each; a budget under the fewest cannot spare them
_MODEL_SHARE = 0.6  # of a task's error, which the first model to answer it is taken to remove
_OVERLAP = 30  # tasks with a second vote, which show whether people or models are the better
_CLASHES = 30  # known labels, until which an expert is offered the clashes first
_CLASH_BONUS, _OVERLAP_BONUS = 0.5, 1.0  # in labels: more than any task's own gain
_TRUST = 1.0  # standard errors of benefit of the doubt


@settings
class Auto(RankedPolicy):
    """With `confidence`, a task is left once it is that sure, or looks unable to get there.

    A worker is turned away if, given the benefit of the doubt, their votes are still worth less
    than `pickiness` times their pool's mean. At 0, no worker is turned away or given other tasks.
    With a team or due times, its scores go to a `Dispatcher`.
    """

    default_estimator = "auto"

    confidence: OpenProbability | None = None
    give_up_after: VoteCount | None = None
    pickiness: Probability = 0.5

    @property
    def reason(self) -> str:
        return "highest expected gain for the money"

    def start(self) -> None:
        self._last_seen = dict.fromkeys(self.view.pools, self.view.time)
        self._last_assigned = 0.0
        self._judged_at = -1
        self._pilot = 0
        self._dispatcher: Dispatcher | None = None
        super().start()

    def observe(self, news: News) -> None:
        if not self._dispatcher and needs_dispatcher(self.view):
            self._dispatcher = Dispatcher(self.view, self.pools, self.scores)
        if self._dispatcher:
            self._dispatcher.observe(news)
        else:
            super().observe(news)

    def finished(self) -> bool:
        return self._dispatcher.finished() if self._dispatcher else super().finished()

    def wake_at(self) -> float | None:
        return self._dispatcher.wake_at() if self._dispatcher else None

    def stop(self) -> None:
        if self._dispatcher:
            self._dispatcher.stop()
        else:
            super().stop()

    def usable_pools(self) -> list[int]:
        """A task must not wait for a pool whose workers have stopped coming, or cost too much."""
        view = self.view
        if self.pool is not None:
            return super().usable_pools()
        return [
            pool
            for pool, seen in self._last_seen.items()
            if (view.time - seen <= _POOL_GONE or view.has_shifts(pool))
            and (pool in view.teams or view.price(pool) <= view.money_left_for(pool))
        ] or [0]

    def _judge_workers(self) -> None:
        view = self.view
        if self._judged_at == view.fits:
            return
        estimate = view.estimate(may_refit=False)
        self._judged_at = view.fits
        votes, guess = view.votes(), 1 / view.n_classes
        self._has_models = bool(votes.models)
        to_check = 0 if votes.expert_pools else _CHECKED_TASKS
        self._to_check = np.flatnonzero(votes.known != NO_LABEL)[:to_check]
        self._lacks_overlap = bool(estimate.worth) and estimate.checks < _OVERLAP
        self._lacks_known = bool(estimate.worth) and np.sum(votes.known != NO_LABEL) < _CLASHES
        pools = np.arange(view.n_pools)
        # One stranger from each pool stands for the workers still to come.
        pool = np.append(votes.pool, pools)
        load = np.append(np.bincount(votes.worker, minlength=votes.n_workers), 0 * pools)
        skill = estimate.accuracy_of(np.arange(len(pool)), pool)
        doubt = _TRUST * np.sqrt(0.25 / (load + _SKILL_PRIOR))
        weight = load + (np.arange(len(pool)) >= votes.n_workers) * _SKILL_PRIOR

        def pool_mean(accuracy: Floats) -> Floats:
            worth = information(accuracy, view.n_classes)
            return np.bincount(pool, worth * weight) / np.bincount(pool, weight)

        clarity = np.array([estimate.levels_of_clarity(number) for number in pools.tolist()])[pool]
        by_level = [pool_mean(guess + (skill - guess) * level) for level in clarity.T]
        self._accuracy = binary_accuracy(np.array(by_level).T)  # pools × levels
        usual = np.maximum(pool_mean(skill)[pool], 1e-9)
        hoped = information(np.maximum(skill + doubt, guess), view.n_classes)
        feared = information(np.maximum(skill - doubt, guess), view.n_classes)
        self._skill: list[float] = skill[: votes.n_workers].tolist()
        self._stranger = float(skill[votes.n_workers])
        self._at_best: list[float] = (hoped / usual)[: votes.n_workers].tolist()
        self._at_worst: list[float] = (feared / usual)[: votes.n_workers].tolist()

    def _standing(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Tasks × levels: the label's log odds, what is at stake, and the chance of error."""
        view = self.view
        # Classes × levels × tasks, as NumPy is quick only along a long last axis.
        joint = np.ascontiguousarray(view.estimate(may_refit=False).joint(weights).T)
        if view.miss_cost is not None:
            joint = joint * (view.miss_cost / view.miss_cost.mean())[:, None, None]
        level, by_class = joint.sum(axis=0), joint.sum(axis=1)
        right, most = joint[0], by_class[0]
        for of_class, total in zip(joint[1:], by_class[1:], strict=True):
            right, most = np.where(total > most, of_class, right), np.maximum(total, most)
        wrong = np.maximum(level - right, 1e-300)
        # With many classes a label can be less likely than not, and has more error to lose.
        return np.log(np.maximum(right, 1e-300) / wrong).T, np.maximum(level, 2 * wrong).T, wrong.T

    def scores(self, tasks: Ints) -> Floats:
        self._judge_workers()
        view = self.view
        estimate = view.estimate(may_refit=False)
        weights = estimate.log_weights.take(tasks, axis=0)
        log_odds, at_stake, wrong = self._standing(weights)
        votes = view.vote_counts(tasks)
        gains = gain_per_vote(log_odds.T, self._accuracy[self.pools, :, None])
        gain = (at_stake.T * gains).sum(axis=1) * estimate.reach(weights, votes)
        for row, pool in enumerate(self.pools):
            if view.roles[pool] == "expert":
                gain[row] = across(np.add, wrong)
                if self._lacks_known:
                    # A crowd that shares its errors looks just like a poor model.
                    gain[row] += _CLASH_BONUS * estimate.clashes(weights)
            elif view.roles[pool] == "model":
                gain[row] = self._gain_from_model(pool, tasks, across(np.add, wrong))
            elif self._lacks_overlap:
                gain[row, votes == 1] += _OVERLAP_BONUS
            gain[row] *= view.price(0) / view.price(pool)
        gain[:, view.known(tasks) != NO_LABEL] = 0
        worthwhile = gain > (_GIVE_UP * (1 - self.confidence) if self.confidence else _LEAST_GAIN)
        if self.confidence:
            worthwhile &= estimate.probabilities(weights).max(axis=1) < self.confidence
        scores: Floats = gain * (worthwhile & (votes < self._patience()))
        if self._pilot > 0:
            scores[:, (tasks < self._pilot) & (votes < min(_PILOT_VOTES, self._patience()))] = 1.0
        if each := self._check_votes():
            scores[0, np.isin(tasks, self._to_check) & (votes < each)] = 1.0
        return scores

    def _patience(self) -> int:
        rich = 0 if self.confidence else math.ceil(10 * self.view.votes_per_task())
        return self.give_up_after or max(_PATIENCE, rich)

    def _check_votes(self) -> int:
        """For each known task on which the confidence is checked."""
        if self.confidence or not len(self._to_check):
            return 0
        each = min(int(self.view.votes_per_task()), _MOST_CHECK_VOTES)
        if self._has_models and each:  # only these tasks can set the crowd against the models
            return min(max(each, 2), self._patience())
        return min(each, self._patience()) if each >= _FEWEST_CHECK_VOTES else 0

    def most_votes(self, tasks: Ints) -> Ints:
        return np.where(self.view.known(tasks) == NO_LABEL, self._patience(), self._check_votes())

    def repeat_share(self, tasks: Ints, pool: int, unseen: int) -> Floats:
        """Votes are valued in pairs, since one alone may do no more than make a tie."""
        weights = self.view.estimate(may_refit=False).log_weights[tasks]
        log_odds, at_stake, _ = self._standing(weights)
        accuracy = self._accuracy[pool]
        first = across(np.add, at_stake * gain_per_vote(log_odds, accuracy))
        before, after = (error_after(n, log_odds, accuracy, at_stake) for n in (unseen, unseen + 2))
        share: Floats = (before - after) / 2 / first
        # A label that these votes cannot overturn may still yield to those of a later round.
        return np.maximum(share, super().repeat_share(tasks, pool, unseen))

    def _gain_from_model(self, pool: int, tasks: Ints, error: Floats) -> Floats:
        """A model removes the more of a task's error, the less of it other models have removed."""
        view = self.view
        answered = {name: ~np.isnan(rows[tasks, 0]) for name, rows in view.votes().models.items()}
        name, worth = view.pool_names[pool], view.estimate(may_refit=False).worth
        own = worth[name].weight if name in worth else 1.0
        others = sum(
            (worth[n].weight * had for n, had in answered.items() if n in worth),
            np.zeros(len(tasks)),
        )
        share = _MODEL_SHARE * (own + 0.05) / (own + 0.05 + others)
        return np.asarray(error * share * (name not in answered or ~answered[name]))

    def fill(self, page: Page) -> None:
        view, dispatcher = self.view, self._dispatcher
        self._last_seen[page.pool] = view.time
        if view.n_pools > 1 and (pools := self.usable_pools()) != self.pools:
            self.pools = pools
            if dispatcher:
                dispatcher.use(pools)
            else:
                self.rescore_all()
        if dispatcher and (page.pool in view.teams or dispatcher.pressed):
            return dispatcher.fill(page)  # paid for anyway, or needed
        self._judge_workers()
        judged = ANYONE < page.worker < len(self._at_best) and view.roles[page.pool] == "crowd"
        if (
            judged
            and self._at_best[page.worker] < self.pickiness
            and view.time - self._last_assigned < _SHORT_OF_WORKERS
        ):
            return page.close()
        if dispatcher:
            dispatcher.fill(page)
        else:
            super().fill(page)
        if len(page):
            self._last_assigned = view.time
        return None

    def first_choice(self, page: Page, room: int) -> list[int]:
        """From twice a page of the best tasks, the proven get the hardest and the weak the rest."""
        worker = page.worker
        judged = self.pickiness and ANYONE < worker < len(self._at_best)
        if (
            not judged
            or self.view.roles[page.pool] != "crowd"
            or self._at_worst[worker] <= 1 <= self._at_best[worker]
        ):
            return self.take_best(page.pool, room)
        best = self.take_best(page.pool, 2 * room)
        chosen = sorted(best, key=self.view.answered, reverse=self._at_worst[worker] > 1)[:room]
        self.put_back(page.pool, [task for task in best if task not in chosen])
        return chosen

    def choose_worker(self, task: int, candidates: Sequence[int]) -> int:
        self._judge_workers()
        # Choosing pays only once the good workers are known, so the first tasks get extra votes,
        # as far as the budget leaves the others a vote and a half each.
        votes = self.view.votes_per_task()
        share = min(_PILOT_SHARE * votes / _PILOT_VOTES, (votes - 1.5) / (_PILOT_VOTES - 1))
        self._pilot = int(share * self.view.expected_tasks)
        skill = self._skill
        return max(candidates, key=lambda w: skill[w] if w < len(skill) else self._stranger)
