"""A job's data: its tasks, its questions, its sources and their answers. It holds no truth."""

from array import array
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

import numpy as np

from adaptive.data.answers import Answers, Numbers, covered
from adaptive.data.arrays import Floats, Growing, Ints, read_only
from adaptive.data.question import Question
from adaptive.data.terms import Pool
from adaptive.data.votes import Votes

PRELABELS = "prelabels"  # the model whose answers the pre-labels are
KNOWN = "known"  # the buyer, giving labels that may be a random sample
GOLD = "gold"  # the buyer, giving labels that were picked to test workers
NO_POOL = -1  # of a newcomer, until their first answer shows which pool they are from


class Form(IntEnum):
    """How a source's answers count."""

    PERSON = 0  # as votes, which are also final if a pool of experts gave them
    MODEL = 1  # as probabilities
    BUYER = 2  # as final


class Table:
    """Tasks and sources are numbered from 0 in order of arrival, and gold questions from −1 down.

    A purchase is a task and a source, and what is inferred is a task and a question.
    """

    def __init__(self, classes: Sequence[str], pools: Sequence[Pool] = (Pool(),)) -> None:
        self.questions = [Question(classes)]
        self.pools = tuple(pools)
        self.tasks: list[str] = []
        self.gold_tasks: list[str] = []
        self.task_index: dict[str, int] = {}  # of both
        self.features: Growing | None = None
        self.sources: list[str] = []
        self.source_index: dict[str, int] = {}  # of those who are in a pool
        self.source_pool = array("b")
        self._forms = array("b")
        self._unhired: dict[tuple[Form, str], int] = {}
        self._of_experts = np.array([pool.role == "expert" for pool in pools])

    @property
    def question(self) -> Question:
        return self.questions[0]

    @property
    def classes(self) -> list[str]:
        return self.question.classes

    def add_tasks(self, ids: Sequence[str]) -> range:
        new = range(len(self.tasks), len(self.tasks) + len(ids))
        self.tasks += ids
        self.task_index.update(zip(ids, new, strict=True))
        for question in self.questions:
            question.grow_to(len(self.tasks))
        if self.features:
            self.features.grow_to(len(self.tasks))
        return new

    def gold_task(self, name: str) -> int:
        """The number of a gold question, which is added if it is new."""
        if name not in self.task_index:
            self.task_index[name] = ~len(self.gold_tasks)
            self.gold_tasks.append(name)
        return self.task_index[name]

    def ids(self, tasks: Sequence[int]) -> list[str]:
        ids, gold = self.tasks, self.gold_tasks
        if not gold:
            return [ids[task] for task in tasks]
        return [ids[task] if task >= 0 else gold[~task] for task in tasks]

    def add_features(self, tasks: Numbers, rows: Floats) -> None:
        self.features = self.features or Growing(rows.dtype, rows.shape[1:], np.nan)
        self.features.grow_to(len(self.tasks))[tasks] = rows
        for question in self.questions:
            question.revised.extend(tasks)

    def worker(self, name: str, pool: int = 0) -> int:
        """The number of a source that is hired from a pool. A new one joins `pool`."""
        source = self.source_index.setdefault(name, len(self.sources))
        if source == len(self.sources):
            self._add_source(name, Form.PERSON)
            self.place(source, pool)
        return source

    def place(self, source: int, pool: int) -> None:
        self.source_pool[source] = pool
        if pool != NO_POOL and self.pools[pool].role == "model":
            self._forms[source] = Form.MODEL

    def drop_newcomers(self) -> None:
        """Forget those whose first answers were refused."""
        while self.sources and self.source_pool[-1] == NO_POOL:
            del self.source_index[self.sources.pop()], self.source_pool[-1], self._forms[-1]

    def model(self, name: str) -> int:
        """The number of a model whose answers the buyer has already."""
        return self._given(Form.MODEL, name)

    def buyer(self, name: str = KNOWN) -> int:
        """The number under which the buyer gives KNOWN or GOLD labels."""
        return self._given(Form.BUYER, name)

    def _given(self, form: Form, name: str) -> int:
        source = self._unhired.setdefault((form, name), len(self.sources))
        if source == len(self.sources):
            self._add_source(name, form)
        return source

    def _add_source(self, name: str, form: Form) -> None:
        self.sources.append(name)
        self.source_pool.append(0)
        self._forms.append(form)

    def form(self, source: int) -> Form:
        return Form(self._forms[source])

    def model_name(self, source: int) -> str:
        """A model for hire goes by the name of its pool, which is never the first."""
        pool = self.source_pool[source]
        return self.pools[pool].name if pool else self.sources[source]

    def runs(self, answers: Answers) -> Iterator[tuple[Form, slice]]:
        """Cut a batch into stretches that are all from people, or all from one other source."""
        forms = np.array(self._forms)[answers.source]
        cuts = [0, len(forms)]
        if forms.any():
            cuts[1:1] = (np.flatnonzero(np.diff(np.where(forms, answers.source, -1))) + 1).tolist()
        for start, end in pairwise(cuts) if len(forms) else ():
            yield Form(forms.item(start)), slice(start, end)

    def add(self, answers: Answers, pool: Ints | None = None) -> None:
        """Store answers. `pool` says who sold each, if that may differ from its source's pool."""
        question = self.questions[answers.question]
        sold_by = np.array(self.source_pool)[answers.source] if pool is None else pool
        for form, rows in self.runs(answers):
            run = answers if rows.stop - rows.start == len(answers) else answers[rows]
            if form is Form.MODEL:
                question.add_model(self.model_name(run.source.item(0)), run)
            elif form is Form.BUYER:
                question.add_final(run)
            else:
                self._add_from_people(question, run, self._of_experts[sold_by[rows]])

    def _add_from_people(self, question: Question, answers: Answers, final: Ints) -> None:
        if self.gold_tasks and (gold := answers.task < 0).any():
            question.add_replies(answers[gold])
            answers, final = answers[~gold], final[~gold]
        question.add_votes(answers)
        if question.vouched and self._of_experts.any():
            # They may have answered as an expert before, and that answer was deleted.
            for task, source in zip(answers.task.tolist(), answers.source.tolist(), strict=True):
                question.vouched.get(task, {}).pop(source, None)
        if final.any():
            question.add_final(answers[final])

    def picked(self) -> set[int]:
        """The tasks whose known labels are no random sample: gold, and those sent to experts."""
        sampled = self._unhired.get((Form.BUYER, KNOWN))
        return {
            task
            for task, vouched in self.question.vouched.items()
            if task >= 0 and any(s != sampled and n is not None for s, n in vouched.items())
        }

    def answers(self) -> Iterator[Answers]:
        """All the answers to the tasks, as batches that `add` takes."""
        for number, question in enumerate(self.questions):
            task, source, label = question.votes.values.astype(np.int64).T
            yield Answers(task, source, label, question=number)
            for name, table in question.models.items():
                tasks = covered(table.values)
                batch = Answers.of_model(tasks, self.model(name), table.values[tasks])
                batch.question = number
                yield batch
            final = [
                (task, source, label)
                for task, vouched in question.vouched.items()
                for source, label in vouched.items()
                if task >= 0 and label is not None and self.form(source) is Form.BUYER
            ]
            task, source, label = np.array(final, np.int64).reshape(-1, 3).T
            yield Answers(task, source, label, question=number)

    def votes(self, number: int = 0) -> Votes:
        """What an estimator is given of one question."""
        question, pools = self.questions[number], self.pools
        rows = read_only(question.votes.values)
        return Votes(
            task=rows[:, 0],
            worker=rows[:, 1],
            label=rows[:, 2],
            support=read_only(question.support.values),
            prelabel=read_only(question.guess.values),
            known=read_only(question.known.values),
            pool=read_only(np.array(self.source_pool)),
            pool_price=tuple(pool.price / pools[0].price for pool in pools),
            gold=read_only(question.gold.values),
            models={name: read_only(model.values) for name, model in question.models.items()},
            features=read_only(self.features.values) if self.features else None,
            expert_pools=tuple(n for n, pool in enumerate(pools) if pool.role == "expert"),
        )
