"""Both papers joined: worker batches, then FILTER, then CORRECT-LABEL, all running at once."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import Floats, Growing, Ints
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_VOTES
from adaptive.data.settings import Flag, VoteCount, settings
from adaptive.data.terms import Kind
from adaptive.policies.blocks.moving_threshold import MovingThreshold
from adaptive.policies.blocks.weakest_first import RepackingPolicy, WeakestFirst
from adaptive.policies.dispatcher import Dispatcher, needs_dispatcher
from adaptive.policies.evidence import PRESUMED_EXPERT_ACCURACY, Evidence, MixedEvidence
from adaptive.policies.held_news import HeldNews
from adaptive.policies.interleave_plan import Market, against_rival, plan_for_budget
from adaptive.policies.model_labels import ModelLabels
from adaptive.policies.pac.queries import CorrectLabel, Filter
from adaptive.policies.pac.weighted import TIE, WeightedCorrectLabel, WeightedFilter
from adaptive.policies.page import Page
from adaptive.policies.pools import dearest_model, expert_pool, with_role
from adaptive.policies.view import News

Accuracy = Annotated[float, Field(strict=True, gt=0.5, lt=1)]
StageVotes = Annotated[int, Field(strict=True, ge=0, le=MAX_VOTES)]

_BLOCK_SHARE = 1 / 4
_PLANNED_SHARE = 0.75  # tasks differ in difficulty, so a plan for one accuracy runs over
_CLEAR = 0.5  # of the threshold; a label with a smaller lead is not yet worth testing
_PRESUMED_TESTS = 10  # that the first guess at a FILTER's cost is worth
_SAFETY = 3  # times the mean cost is kept back, as the tasks that stay open are the dear ones


@settings
class Interleave(RepackingPolicy):
    """Batches or models give each task a label. The weakest labels then go through FILTER, as
    many as the money could also correct, and those that it keeps get CORRECT-LABEL.

    Both end when a task's weighted lead reaches one threshold, which follows the money. With
    `weighted=false` they count votes as published, and N and k come from the budget unless set.

    With a team or due times, no task can wait for a block. A `Dispatcher` then gives each its first
    vote, and spare hands take the weakest labels through the later stages, a vote at a time.
    """

    weighted: Flag = True
    accuracy: Accuracy | None = None  # of one vote against its strongest rival; else estimated
    expert_pool: str | None = None  # else the experts, or the dearest people, where they pay
    expert_accuracy: Accuracy | None = None
    lead: VoteCount | None = None
    max_batch_votes: VoteCount | None = None
    filter_queries: StageVotes | None = None  # N; 0 switches the stage off
    panel: StageVotes | None = None  # k; likewise

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.weighted:
            self.default_estimator = "usvt"

    def start(self) -> None:
        view = self.view
        if not self.weighted and len(view.questions) > 1:
            raise InputError(
                "interleave(weighted=false) counts votes for one label, and this job has several "
                "questions. Leave weighted out, or pick one with --question."
            )
        self._batched: list[int] = []  # back from their blocks, and not yet looked at
        self._blocks = WeakestFirst(self, self._batched.extend, _BLOCK_SHARE, self.max_batch_votes)
        self._crowd = crowd = self._blocks.assigner.pool
        self._experts = experts = expert_pool(view, self.expert_pool or None, crowd)
        # A model stands in for the batch stage, which takes a vote at least.
        self._models = ModelLabels(view, dearest_model(view, view.price(crowd, "batch")))
        each = [MixedEvidence(own, crowd, experts, self.expert_accuracy) for own in view.questions]
        self._evidence = evidence = Evidence(view, each)
        self._threshold = threshold = MovingThreshold(view, self._blocks, evidence)
        self._filter, self._panels = Filter(view, crowd), CorrectLabel(view, experts)
        if self.weighted:
            others = experts if self.expert_pool else crowd
            self._filter = WeightedFilter(view, crowd, evidence, threshold)
            self._panels = WeightedCorrectLabel(
                view, others, experts, evidence, threshold, self.accuracy
            )
        self._offers = [*self._panels.all_offers, self._filter.offers]
        self._held = HeldNews(view, self.gather_minutes)
        self._modelled: list[int] = []  # labelled by a model, and not yet looked at
        self._changed: list[int] = []  # by answers that no stage bought
        self._untested = Growing(bool, fill=True)
        self._verdicts: dict[int, int] = {}
        self._planned_at = -1
        self._lead = self.lead or 0
        self._queries = MAX_VOTES if self.filter_queries is None else self.filter_queries
        self._panel = MAX_VOTES if self.panel is None else self.panel
        self._n_tests = self._spent_on_tests = 0
        self._dispatcher: Dispatcher | None = None

    def _dispatch(self) -> Dispatcher:
        view, crowd, experts = self.view, self._crowd, self._experts
        others = [] if self.pool else [*with_role(view, "crowd"), *view.teams]
        model = dearest_model(view, view.price(crowd, "batch"))
        pools = [*dict.fromkeys([crowd, experts, *others, *([] if model is None else [model])])]
        return Dispatcher(view, pools, lambda tasks: self._weakness(tasks, pools), self._stage)

    def _weakness(self, tasks: Ints, pools: list[int]) -> Floats:
        """Pools × tasks. Of the crowd and the experts, the one that pays better scores higher."""
        view, evidence, panels = self.view, self._evidence, self._panels
        evidence.update(tasks)
        weakness = (view.known(tasks) < 0) / (1 + np.exp(np.minimum(evidence.firmness[tasks], 50)))
        scores = np.outer([view.roles[pool] != "model" for pool in pools], weakness)
        if self._experts != self._crowd and isinstance(panels, WeightedCorrectLabel):
            pay = panels.experts_pay(tasks) | bool(self.expert_pool)
            scores[1] *= np.where(pay, 2, view.price(self._crowd) / view.price(self._experts))
        return scores

    def _stage(self, task: int, pool: int) -> Kind:
        view, lead = self.view, self._evidence.lead
        if not view.asked(task) and view.prelabels([task])[0] < 0:
            return "batch"
        by_experts = pool == self._experts != self._crowd
        return "correct_label" if by_experts or lead[task] < TIE else "filter"

    def _replan(self) -> None:
        view, estimate, crowd = self.view, self._evidence.each[0].estimate, self._crowd
        self._planned_at = view.fits
        accuracy = self.accuracy or against_rival(estimate.accuracy_of_pool(crowd), view.n_classes)
        of_experts = self.expert_accuracy or PRESUMED_EXPERT_ACCURACY
        of_models = round(estimate.prelabel_skill or accuracy, 2)
        prelabelled = self._models.price or (view.prelabels() >= 0).mean() > 0.5
        market = Market(
            accuracy=accuracy,
            panel_accuracy=accuracy if self._experts == crowd else of_experts,
            batch_price=view.price(crowd, "batch"),
            filter_price=view.price(crowd, "filter"),
            panel_price=view.price(self._experts, "correct_label"),
            prelabel_accuracy=of_models if prelabelled else None,
            panel_is_final=view.roles[self._experts] == "expert",
        )
        money = _PLANNED_SHARE * view.votes_per_task() * view.price() - self._models.price
        plan = plan_for_budget(market, money)
        lead = self.lead or plan.lead
        queries = plan.queries if self.filter_queries is None else self.filter_queries
        panel = plan.panel if self.panel is None else self.panel
        if (lead, queries, panel) != (self._lead, self._queries, self._panel):
            self._lead, self._queries, self._panel = lead, queries, panel
            view.adjusted("planned", accuracy=accuracy, lead=lead, N=queries, k=panel)

    def observe(self, news: News) -> None:
        if not self._dispatcher and self.weighted and needs_dispatcher(self.view):
            self._dispatcher = self._dispatch()
        if self._dispatcher:
            self._dispatcher.observe(news)
            return
        self._blocks.hear_of_people_and_tasks(news)
        self._held.hold(news)
        if news.arrived or news.changed or news.modelled:
            self._changed += news.changed + news.modelled
            labelled = self._models.confidence
            tasks = self._unknown(np.array(self._models.observe(news), int)).tolist()
            self._modelled += [task for task in tasks if task in labelled]
            self._batched += self._blocks.admit([task for task in tasks if task not in labelled])

    @property
    def _behind(self) -> bool:
        return bool(self._held.count or self._batched or self._modelled or self._changed)

    def _review(self) -> None:
        """Weigh the news, and move on the tasks that it is about."""
        view, news = self.view, self._held.take()
        self._blocks.assigner.observe(news)
        if self._experts != self._crowd and self._panels.n_open:
            for batch in news.batches:
                own = batch[view.questions[0].votes().pool[batch.source] == self._experts]
                labels = np.atleast_2d(own.label.T)
                for evidence, label in zip(self._evidence.each, labels, strict=True):
                    evidence.count_expert_votes(own.task, label)
        batched = np.array(self._batched, int)
        others = np.array(self._modelled + self._changed, int)
        self._blocks.settled.fromlist(self._modelled)
        for looked_at in (self._batched, self._modelled, self._changed):
            looked_at.clear()
        self._evidence.update(np.concatenate([news.answered_tasks(), batched, others]))
        if not self.weighted and self._planned_at != view.fits:
            self._replan()
        # Each stage must see the news before another can hand it a task that the news is about.
        self._filter.observe(news)
        self._panels.observe(news)
        if len(batched):
            clear = self._clear_ones(self._unknown(batched))
            self._rest(clear, "its batches gave a clear label")
        self._route_ended()

    def _unknown(self, tasks: Ints) -> Ints:
        return tasks[self.view.known(tasks) < 0]

    def _rest(self, tasks: Ints, reason: str) -> None:
        self.view.decided(tasks, "stop", reason)
        self._blocks.settled.fromlist(tasks.tolist())

    def _clear_ones(self, tasks: Ints) -> Ints:
        """Those with a clear label. The others get another batch or, at the cap, CORRECT-LABEL."""
        view, leads = self.view, self._evidence.lead[tasks]
        lead = self._lead or max(_CLEAR * self._threshold.level, TIE)
        votes = view.vote_counts(tasks)
        if (clear := (leads >= lead - 1e-9) & (votes > 0)).all():
            return tasks
        cap = self.max_batch_votes or max(6 * math.ceil(lead), 4 * self._blocks.width)
        weak = ~clear & (votes < cap) & (view.rooms(tasks, self._crowd) > 0)
        self._blocks.push(tasks[weak], leads[weak])
        view.decided(tasks[weak & (votes > 0)], "batch", "no clear label yet")
        self._correct(tasks[~(clear | weak)], "undecided at the batch cap")
        return tasks[clear]

    def _test(self, tasks: Ints, reason: str) -> None:
        self._n_tests += len(tasks)
        if not self._queries:
            self._correct(tasks, reason)
        elif len(tasks):
            self.view.decided(tasks, "filter", reason)
            self._filter.begin(tasks, self._queries, self._evidence.each[0].label[tasks])

    def _correct(self, tasks: Ints, reason: str) -> None:
        if not self._panel:
            self.view.decided(tasks, "stop", f"{reason}, and CORRECT-LABEL is off")
        elif len(tasks):
            self.view.decided(tasks, "correct_label", reason)
            self._untested.grow_to(self.view.n_tasks)[tasks] = False
            self._panels.begin(tasks, self._panel, self._evidence.each[0].label[tasks])

    def _route_ended(self) -> None:
        view = self.view
        if self._filter.any_ended:
            tested = self._filter.take_ended()
            passed = self._filter.passed(tested) & (tested.votes > 0)
            self._rest(tested.task[passed], "passed FILTER")
            self._correct(self._unknown(tested.task[~passed]), "kept by FILTER")
        if self._panels.any_ended:
            panels = self._panels.take_ended()
            heard = panels.votes > 0
            view.decided(panels.task[~heard], "stop", "no room for more votes")
            view.decided(tasks := panels.task[heard], "stop", "CORRECT-LABEL finished")
            if self.weighted or self._experts == self._crowd:
                self._blocks.settled.fromlist(self._unknown(tasks).tolist())
            else:  # as published, the experts' majority is final
                leaders = panels.leader[heard].tolist()
                self._verdicts.update(zip(tasks.tolist(), leaders, strict=True))

    def fill(self, page: Page) -> None:
        if self._dispatcher:
            return self._dispatcher.fill(page)
        if page.pool not in (self._crowd, self._experts):
            self._models.serve(page)
            return page.close()
        if self._experts != self._crowd:
            self._panels.hear_of_visit(page.pool)
            self._route_ended()
        if not self._held.due:
            self._serve(page)
            if not (page.room("filter") and self._held.may_look):
                return page.close()
        if self._behind:
            self._review()
            self._serve(page)
        while page.pool == self._crowd and page.room("filter") and self._reopen():
            before = len(page)
            self._route_ended()
            self._serve(page)
            if len(page) == before and self._active:  # this worker has had them
                break
        return None

    def _serve(self, page: Page) -> None:
        """The later stages go first, since a task that is cut off in them is likely wrong."""
        blocks, owed = self._blocks, 0
        # Until every task has a label, they may not use up the first stage's money.
        unlabelled = blocks.queue.n_unvoted * blocks.width * blocks.assigner.price
        reserve = blocks.assigner.promised + unlabelled + self._models.promised
        for offers in self._offers:
            if not offers.waiting:
                continue
            if offers.pool != page.pool:
                owed += offers.promised * offers.affordable
                continue
            served = offers.serve(page, self.view.allowance_for(offers.pool) - reserve - owed)
            self._spent_on_tests += len(served) * offers.price
            if not page.room(offers.kind):
                return
        blocks.serve(page, 0 if unlabelled else owed)

    @property
    def _active(self) -> int:
        return self._blocks.active + self._filter.n_open + self._panels.n_open

    def _reopen(self) -> bool:
        """Send the weakest labels on, as many as the money will see through. False if none."""
        view, blocks, active = self.view, self._blocks, self._active
        if not blocks.settled or (self._models.pending and view.all_arrived):
            return False
        price = self._filter.offers.price
        least = price + self._panels.all_offers[-1].price  # one vote of each kind
        mean = (_PRESUMED_TESTS * least + self._spent_on_tests) / (_PRESUMED_TESTS + self._n_tests)
        each = max(_SAFETY * mean, least)
        spare = view.allowance_for(self._crowd) - blocks.assigner.promised - self._models.promised
        spare -= sum(offers.promised for offers in self._offers if offers.affordable)
        spare -= len(blocks.queue) * blocks.width * blocks.assigner.price
        count = int(spare / each) - active - self._panels.n_open
        if view.is_round:  # later rounds pay for the corrections
            count, least = spare // price, price
        if count < 1 and (active or not view.all_arrived or spare < 1):
            return False
        untested = self._untested.grow_to(view.n_tasks)
        first = None if self.weighted else untested  # as published, every label is tested
        tasks = self._threshold.reopen(max(count, 1), spare // price, active, first)
        if not len(tasks):
            return False
        untested[tasks] = False
        tasks = self._unknown(tasks)
        if spare < least:
            self._correct(tasks, "the weakest label, with too little money left to test it first")
            return bool(self._panel)
        if self.weighted and not self.lead:
            modelled = view.prelabels(tasks) >= 0
            clear = self._clear_ones(tasks[~modelled])
            tasks = np.append(tasks[modelled], clear)
        self._test(tasks, "among the weakest labels")
        return True

    def finished(self) -> bool:
        if self._dispatcher:
            return self._dispatcher.finished()
        return not (self._active or self._behind or self._models.pending or self._blocks.settled)

    def wake_at(self) -> float | None:
        if self._dispatcher:
            return self._dispatcher.wake_at()
        return self._held.wake_at(self._blocks.assigner.wake_at())

    def stop(self) -> None:
        if self._dispatcher:
            self._dispatcher.stop()
        elif self._behind:
            self._review()
        self._blocks.assigner.stop()

    def verdicts_by_question(self) -> Sequence[Mapping[int, int]]:
        return [own.verdicts() | self._verdicts for own in self._evidence.each]

    def verdicts(self) -> Mapping[int, int]:
        return self.verdicts_by_question()[0]
