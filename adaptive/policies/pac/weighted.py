"""FILTER and CORRECT-LABEL on weighted evidence: a vote at a time, until a lead is enough."""

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats, Growing, Ints, across, top_gap
from adaptive.policies.blocks.moving_threshold import MovingThreshold
from adaptive.policies.evidence import Evidence, MixedEvidence
from adaptive.policies.gains import ScoreGains
from adaptive.policies.offers import Offers
from adaptive.policies.pac.queries import CorrectLabel, Filter, Tallies
from adaptive.policies.view import News, Tasks, View
from adaptive.theory.value_of_votes import binary_accuracy, gain_per_vote, information

TIE = 0.5  # votes; a smaller lead is as good as none
_PROVEN = 3  # how many more clashes than the models the crowd must win, to be trusted with the rest
_CHECKS_AT_ONCE = 16
_EXPERTS_GONE = 3 * 3600.0

Marks = NDArray[np.bool_]


class WeightedFilter(Filter):
    """A hypothesis passes once it reaches the threshold, and is kept once it has lost its lead."""

    def __init__(
        self, view: View, pool: int, evidence: Evidence[MixedEvidence], threshold: MovingThreshold
    ) -> None:
        super().__init__(view, pool)
        self._evidence, self._threshold = evidence, threshold

    def begin(self, tasks: Tasks, limit: int, hypotheses: Tasks) -> None:
        for own in self._evidence.each:
            own.suppose(np.asarray(tasks, np.intp))
        super().begin(tasks, limit, hypotheses)

    def _leads(self, queries: Tallies) -> Marks:
        evidence, tasks = self._evidence, queries.task
        leads: Marks = evidence.lead[tasks] >= TIE
        for own in evidence.each:
            leads = np.logical_and(leads, own.stands(tasks))
        return leads

    def _firm(self, queries: Tallies) -> Marks:
        return self._evidence.firmness[queries.task] >= self._threshold.level

    def votes_needed(self, queries: Tallies, left: Ints) -> Ints:
        undecided = self._leads(queries) & ~self._firm(queries)
        return np.asarray(np.minimum(undecided | (queries.votes == 0), left))

    def passed(self, queries: Tallies) -> Ints:
        return np.asarray(self._leads(queries) & self._firm(queries))


class WeightedCorrectLabel(CorrectLabel):
    """A panel grows until any label reaches the threshold.

    Each vote comes from the experts or the crowd, whichever removes more error for the money.
    `accuracy` is the crowd's against a label's strongest rival, if it is not to be estimated.
    """

    def __init__(
        self,
        view: View,
        crowd: int,
        experts: int,
        evidence: Evidence[MixedEvidence],
        threshold: MovingThreshold,
        accuracy: float | None,
    ) -> None:
        super().__init__(view, experts)
        self._evidence, self._threshold, self._accuracy = evidence, threshold, accuracy
        if crowd != experts:
            self.all_offers.append(Offers(view, crowd, self.kind))
        self._checks = Growing(np.int64, (4,))  # a task, a question, the crowd's label, the models'
        self._experts_seen = view.time
        self._fits, self._scales = -1, dict[View, ScoreGains]()

    def votes_needed(self, queries: Tallies, left: Ints) -> Ints:
        undecided = self._evidence.firmness[queries.task] < self._threshold.level
        wanted = (undecided | (queries.votes == 0)) & (self._view.known(queries.task) < 0)
        return np.asarray(np.minimum(wanted, left))

    def hear_of_visit(self, pool: int) -> None:
        """A task must not wait for experts who have stopped coming, or now cost too much."""
        if pool == self.offers.pool:
            self._experts_seen = self._view.time
        if self.offers.waiting and len(self.all_offers) > 1 and not self._experts_at_hand:
            news = News()
            news.released = self.offers.withdraw()
            self.observe(news)

    @property
    def _experts_at_hand(self) -> bool:
        return self.offers.affordable and self._view.time - self._experts_seen <= _EXPERTS_GONE

    def _order(self, tasks: Ints, needed: Ints) -> Ints:
        view, experts, crowd = self._view, self.offers, self.all_offers[-1]
        if experts is crowd or not needed.any():
            return super()._order(tasks, needed)
        of_crowd = (needed > 0) & (view.rooms(tasks, crowd.pool) > 0)
        of_experts = (needed > 0) & (view.rooms(tasks, experts.pool) > 0) & self._experts_at_hand
        of_experts &= ~of_crowd | self.experts_pay(tasks) | self._to_check(tasks, of_experts)
        money = view.allowance - experts.promised - crowd.promised
        of_experts &= of_experts.cumsum() <= money // experts.price
        experts.push(tasks[of_experts].tolist())
        crowd.push(tasks[of_crowd & ~of_experts].tolist())
        return np.asarray(of_crowd | of_experts, int)

    def experts_pay(self, tasks: Ints) -> Marks:
        """Whether an expert removes more of each task's error for the money than the crowd."""
        experts, crowd = self.all_offers
        gains = np.array([self._gains(own, tasks) for own in self._evidence.each])
        if len(gains) > 1:
            gains *= self._view.in_doubt(tasks)[:, None]
        by_expert, by_crowd = gains.sum(axis=0)
        return np.asarray(by_expert / experts.price > by_crowd / crowd.price)

    def _gains(self, evidence: MixedEvidence, tasks: Ints) -> tuple[Floats, Floats]:
        """The error that an expert's vote removes from one question, and the crowd's."""
        view, estimate = evidence.view, evidence.estimate
        experts, crowd = self.all_offers
        weights = estimate.log_weights[tasks]
        if view.is_scale:
            gains = self._score_gains(view)
            by, error = gains.from_crowds(
                [experts.pool, crowd.pool], weights, view.vote_counts(tasks)
            )
            return error if view.roles[experts.pool] == "expert" else by[0], by[1]
        joint = estimate.joint(weights)
        levels, chances = across(np.add, joint), across(np.add, joint, 1)
        log_odds = top_gap(np.log(np.maximum(chances, 1e-300)))

        def against_rival(pool: int, accuracy: float) -> Floats:
            guess = 1 / view.n_classes
            here = guess + (accuracy - guess) * (levels @ estimate.levels_of_clarity(pool))
            return binary_accuracy(information(here, view.n_classes))

        accuracy = against_rival(crowd.pool, estimate.accuracy_of_pool(crowd.pool))
        by_crowd = gain_per_vote(log_odds, np.array(self._accuracy or accuracy))
        by_crowd = by_crowd * estimate.reach(weights, view.vote_counts(tasks))
        if view.roles[experts.pool] == "expert":
            by_expert = 1 - chances.max(axis=1)
        else:
            accuracy = against_rival(experts.pool, evidence.expert_accuracy)
            by_expert = gain_per_vote(log_odds, accuracy)
        return by_expert, by_crowd

    def _score_gains(self, view: View) -> ScoreGains:
        if self._fits != view.fits:
            self._fits, self._scales = view.fits, {}
        if view not in self._scales:
            self._scales[view] = ScoreGains(view)
        return self._scales[view]

    def _to_check(self, tasks: Ints, wanted: Marks) -> Marks:
        """Where the crowd and the models clash, experts decide until the crowd has proved better.

        A crowd that shares its errors looks just like a poor model, and more votes cannot tell.
        """
        view, (checked, asked, by_crowd, by_models) = self._view, self._checks.values.T
        known = np.array([own.known(checked) for own in view.questions])
        known = known[asked, np.arange(len(asked))]
        ahead = np.sum(known == by_crowd) - np.sum(known == by_models)
        if ahead >= _PROVEN or not view.has_models or view.roles[self.offers.pool] != "expert":
            return np.zeros_like(wanted)
        support, guess = view.support(tasks), view.prelabels(tasks)
        clashes = wanted & (guess >= 0) & (top_gap(support) > 0) & (support.argmax(axis=1) != guess)
        clashes &= ~np.isin(tasks, checked)
        if ahead >= 0:
            clashes &= clashes.cumsum() <= _CHECKS_AT_ONCE - self.offers.waiting
        asked = view.weakest(tasks) if len(view.questions) > 1 else 0 * tasks
        self._checks.extend(np.column_stack([tasks, asked, support.argmax(axis=1), guess])[clashes])
        return np.asarray(clashes)
