"""Both papers joined: worker batches, then FILTER, then CORRECT-LABEL, all running at once."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from adaptive.data.arrays import smallest
from adaptive.data.settings import VoteCount, settings
from adaptive.policies.blocks.weakest_first import RepackingPolicy, WeakestFirst
from adaptive.policies.interleave_plan import Market, plan_for_budget
from adaptive.policies.model_labels import ModelLabels
from adaptive.policies.pac.queries import CorrectLabel, Filter
from adaptive.policies.page import Page
from adaptive.policies.pools import dearest_model, expert_pool
from adaptive.policies.view import News

Accuracy = Annotated[float, Field(strict=True, gt=0.5, lt=1)]

_BLOCK_SHARE = 1 / 4
_PLANNED_SHARE = 0.75  # tasks differ in difficulty, so a plan for one accuracy runs over
_RECHECK_SHARE = 1 / 20
_DOUBTED_FILTER_VOTES = 2  # what a label that a model doubts is expected to take
_ACCURACY_RANGE = (0.65, 0.98)  # FILTER needs about 2/3 to keep half of the wrong labels


@settings
class Interleave(RepackingPolicy):
    """`lead`, `filter_queries` (N) and `panel` (k) come from the budget unless they are set.

    Money that is left buys another FILTER for the least certain labels. Where models give
    a label, it is FILTER's hypothesis, and stands until CORRECT-LABEL has answered. Those tasks
    are tested least confident first, as far as the money goes.
    """

    accuracy: Accuracy | None = None  # of one vote against its strongest rival; else estimated
    expert_pool: str | None = None  # else the experts, or the dearest pool of people
    expert_accuracy: Accuracy = 0.95
    lead: VoteCount | None = None
    max_batch_votes: VoteCount | None = None
    filter_queries: VoteCount | None = None
    panel: VoteCount | None = None

    def start(self) -> None:
        view = self.view
        self._blocks = WeakestFirst(self, self._review, _BLOCK_SHARE, self.max_batch_votes)
        self._crowd = crowd = self._blocks.assigner.pool
        self._experts = expert_pool(view, self.expert_pool or None, crowd)
        self._final = view.roles[self._experts] == "expert"
        # A model stands in for the batch stage, which takes a vote at least.
        self._models = ModelLabels(view, dearest_model(view, view.price(crowd, "batch")))
        self._filter = Filter(view, crowd)
        self._panels = CorrectLabel(view, self._experts)
        self._verdicts: dict[int, int] = {}
        self._planned_at = -1
        self._sizes = (0, 0, 0)

    def _replan(self) -> None:
        view = self.view
        if view.fits == self._planned_at and not view.due_for_refit:
            return
        estimate = view.estimate()
        self._planned_at = view.fits
        accuracy = self.accuracy or self._against_rival(estimate.accuracy_of_pool(self._crowd))
        prelabelled = bool(self._models.price or (view.prelabels() >= 0).mean() > 0.5)
        market = Market(
            accuracy=accuracy,
            panel_accuracy=accuracy if self._experts == self._crowd else self.expert_accuracy,
            batch_price=view.price(self._crowd, "batch"),
            filter_price=view.price(self._crowd, "filter"),
            panel_price=view.price(self._experts, "correct_label"),
            prelabel_accuracy=round(estimate.prelabel_skill or accuracy, 2)
            if prelabelled
            else None,
            panel_is_final=self._final,
        )
        money = _PLANNED_SHARE * view.votes_per_task() * view.price() - self._models.price
        plan = plan_for_budget(market, money)
        lead, queries = self.lead or plan.lead, self.filter_queries or plan.queries
        sizes = (lead, queries, self.panel or plan.panel)
        if sizes != self._sizes:
            self._sizes = sizes
            view.adjusted("planned", accuracy=accuracy, lead=lead, N=queries, k=sizes[2])

    def _against_rival(self, accuracy: float) -> float:
        """The walks are binary, so only votes for the right label or one rival count."""
        rival = (1 - accuracy) / np.sqrt(max(self.view.n_classes - 1, 1))
        return round(float(np.clip(accuracy / (accuracy + rival), *_ACCURACY_RANGE)), 2)

    def observe(self, news: News) -> None:
        if not (news.batches or news.arrived or news.released or news.changed or news.modelled):
            self._blocks.observe(news)  # somebody has left
            return
        if self.view.n_tasks:
            self._replan()
        # Each part must see the news before another can hand it a task that the news is about.
        self._filter.observe(news)
        self._panels.observe(news)
        self._blocks.observe(news)
        if ready := self._unknown(self._models.observe(news)):
            self._admit(ready)
        self._route_ended()

    def _unknown(self, tasks: list[int]) -> list[int]:
        if not tasks or (known := self.view.known(tasks)).max() < 0:
            return tasks
        return [task for task, label in zip(tasks, known.tolist(), strict=True) if label < 0]

    def _admit(self, tasks: list[int]) -> None:
        view, models = self.view, self._models
        modelled = {task: models.label[task] for task in tasks if task in models.label}
        models.push(modelled)
        if view.labels_by_support:  # counting votes would let a single one overrule the models
            self._verdicts |= modelled
        self._review(self._blocks.admit([task for task in tasks if task not in modelled]))

    def _review(self, listed: list[int]) -> None:
        if not (listed := self._unknown(listed)):
            return
        view, tasks, lead = self.view, np.array(listed), self._sizes[0]
        cap = self.max_batch_votes or max(6 * lead, 2 * self._blocks.width)
        leads, votes = view.leads(tasks), view.vote_counts(tasks)
        clear = (leads >= lead - 1e-9) & (votes > 0)
        weak = ~clear & (votes < cap) & (view.rooms(tasks, self._crowd) > 0)
        self._blocks.push(tasks[weak], leads[weak])
        view.decided(tasks[weak & (votes > 0)], "batch", f"lead below {lead}")
        self._start_filter(tasks[clear].tolist(), f"lead reached {lead}")
        self._start_panels(tasks[~(clear | weak)].tolist(), "undecided at the batch cap")

    def _start_filter(self, tasks: list[int], reason: str) -> None:
        if tasks := self._unknown(tasks):
            self.view.decided(tasks, "filter", reason)
            labels = self.view.labels(tasks).tolist()
            if verdicts := self._verdicts:
                labels = [verdicts.get(*pair) for pair in zip(tasks, labels, strict=True)]
            self._filter.begin(tasks, self._sizes[1], labels)

    def _start_panels(self, tasks: list[int], reason: str) -> None:
        if tasks := self._unknown(tasks):
            self.view.decided(tasks, "correct_label", reason)
            self._panels.begin(tasks, self._sizes[2], self.view.labels(tasks).tolist())

    def _route_ended(self) -> None:
        view, settled = self.view, self._blocks.settled
        if self._filter.any_ended:
            tested = self._filter.take_ended()
            passed = tested.passed
            view.decided(tested.task[passed], "stop", "passed FILTER")
            settled.fromlist(tested.task[passed].tolist())
            self._start_panels(tested.task[~passed].tolist(), "kept by FILTER")
        if not self._panels.any_ended:
            return
        panels = self._panels.take_ended()
        heard = panels.votes > 0
        view.decided(tasks := panels.task[heard].tolist(), "stop", "CORRECT-LABEL finished")
        view.decided(panels.task[~heard], "stop", "no room for more votes")
        if self._experts == self._crowd:
            settled.fromlist(tasks)
            for task in tasks:
                self._verdicts.pop(task, None)
        elif view.labels_by_support:  # counting votes would let the crowd outnumber the experts
            self._verdicts.update(zip(tasks, panels.leader[heard].tolist(), strict=True))

    def fill(self, page: Page) -> None:
        view, panels, filters = self.view, self._panels.offers, self._filter.offers
        self._models.serve(page)
        if self._models.queue or self._models.pending:
            self._test_least_confident()
        else:
            self._recheck()
        blocks = self._blocks
        # Until every task has a label, the later stages may not use up the first stage's money.
        unlabelled = len(blocks.queue) if blocks.queue.unvoted_first else 0
        reserve = blocks.assigner.promised + unlabelled * blocks.width * blocks.assigner.price
        reserve += self._models.promised
        panels.serve(page, view.allowance - reserve)
        filters.serve(page, view.allowance - reserve)
        blocks.serve(page, 0 if unlabelled else panels.promised * panels.affordable)
        self._route_ended()

    def _test_least_confident(self) -> None:
        """Only as many at a time as could all go on to CORRECT-LABEL."""
        view, models, panels = self.view, self._models, self._panels.offers
        if models.pending and view.all_arrived:
            return
        panel = (self._sizes[2] // 2 + 1) * view.price(self._experts, "correct_label")
        each = _DOUBTED_FILTER_VOTES * view.price(self._crowd, "filter") + panel
        money = view.allowance - models.promised - panels.promised - self._blocks.assigner.promised
        count = max(money // each, money > panel) - self._filter.n_open
        self._start_filter(models.pop(count), "the models are least confident")

    def _recheck(self) -> None:
        view, filters, panels = self.view, self._filter.offers, self._panels.offers
        active = self._blocks.active + self._filter.n_open
        group = max(1, int(_RECHECK_SHARE * view.n_tasks))
        if not self._blocks.settled or active > group // 2:
            return
        price = view.price(self._crowd, "filter")
        owed = self._blocks.assigner.promised + filters.promised
        owed += 2 * panels.promised * panels.affordable
        spare = (view.allowance - owed) // price - 3 * active
        if spare < 1 or (spare < group and (active or not view.all_arrived)):
            return
        resting = np.array(self._blocks.settled)
        margin = view.log_odds(resting)
        weakest = smallest(margin, min(group, max(1, spare // 3)))
        self._blocks.rest_only(np.delete(resting, weakest))
        self._start_filter(resting[weakest].tolist(), "least certain, and money is left")

    def finished(self) -> bool:
        waiting = self._models.queue or self._models.pending or self._blocks.settled
        return not (self._blocks.active or self._filter.n_open or self._panels.n_open or waiting)

    def wake_at(self) -> float | None:
        return self._blocks.assigner.wake_at()

    def stop(self) -> None:
        self._blocks.assigner.stop()

    def verdicts(self) -> Mapping[int, int]:
        return self._verdicts
