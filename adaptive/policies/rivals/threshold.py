"""The usual way to use a model: keep what it is sure of, and send the rest to experts."""

from collections.abc import Mapping, Sequence

from adaptive.data.errors import InputError, suggestion
from adaptive.data.settings import Probability, settings
from adaptive.policies.model_labels import ModelLabels
from adaptive.policies.page import Page
from adaptive.policies.policy import Policy
from adaptive.policies.pools import dearest_model, expert_pool, with_role
from adaptive.policies.view import News


@settings
class Threshold(Policy):
    """One expert answers each task below `confidence`, least confident first.

    Without `confidence`, that goes on until the money ends.
    """

    model: str | None = None  # a pool or a model file; else the dearest pool that the budget covers
    confidence: Probability | None = None
    expert_pool: str | None = None

    def start(self) -> None:
        view = self.view
        self._experts = expert_pool(view, self.expert_pool)
        self._for_hire = {view.pool_names[pool]: pool for pool in with_role(view, "model")}
        name = self.model
        if name is None and self._for_hire:
            cheapest = min(self._for_hire.values(), key=lambda pool: view.price(pool, "model"))
            name = view.pool_names[dearest_model(view, view.budget) or cheapest]
        self._models = ModelLabels(view, self._for_hire.get(name or ""), name)

    def observe(self, news: News) -> None:
        view, models = self.view, self._models
        if news.arrived and self.model is not None:
            names = [*self._for_hire, *(n for own in view.questions for n in own.votes().models)]
            if self.model not in names:
                hint = suggestion(self.model, names) if names else "Add one with --model."
                raise InputError(f"threshold: there is no model {self.model!r}. {hint}")
        ready = models.observe(news)
        if (level := self.confidence) is not None:
            sure = {task for task in ready if models.confidence.get(task, -1) >= level}
            view.decided(sorted(sure), "stop", f"the model's confidence reached {level:g}")
            ready = [task for task in ready if task not in sure]
        if news.changed and (changed := set(news.changed) - {*news.arrived, *news.released}):
            changed -= {*ready, *models.pending, *(task for _, task in models.queue)}
            level = self.confidence
            ready += (t for t in changed if level is None or models.confidence.get(t, -1) < level)
        # An earlier plan may have sent a task to an expert already.
        idle = [task for task in ready if view.asked(task) == view.answered(task)]
        models.push(idle + news.released)

    def fill(self, page: Page) -> None:
        view, models = self.view, self._models
        models.serve(page)
        # Which tasks are the least confident is not known until the model has answered them all.
        if page.pool != self._experts or (models.pending and view.all_arrived):
            return
        room = min(page.room(), (view.allowance - models.promised) // view.price(page.pool))
        refused: list[int] = []
        while tasks := models.pop(room - len(page)):
            refused += page.add_all(tasks)
        models.push(task for task in refused if view.room(task, page.pool) > 0)
        view.decided(page.tasks, "buy", "the model is least confident")

    def finished(self) -> bool:
        return not (self._models.pending or self._models.queue)

    def verdicts_by_question(self) -> Sequence[Mapping[int, int]]:
        return [
            {task: label for task, label in labels.items() if not own.answered(task)}
            for own, labels in zip(self.view.questions, self._models.labels, strict=True)
        ]

    def verdicts(self) -> Mapping[int, int]:
        return self.verdicts_by_question()[0]
