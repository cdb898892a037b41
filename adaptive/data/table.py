"""A job's data: its tasks, its questions, its sources and their answers. It holds no truth."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import reduce
from itertools import count, pairwise, repeat

import numpy as np

from adaptive.data.answers import Answers, Numbers, covered
from adaptive.data.arrays import Column, Floats, Growing, Ints, read_only
from adaptive.data.question import Label, Question, QuestionSpec, Rubric, as_rubric
from adaptive.data.terms import Pool
from adaptive.data.votes import NO_LABEL, Votes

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

    def __init__(self, rubric: Sequence[str] | Rubric, pools: Sequence[Pool] = (Pool(),)) -> None:
        self.pools = tuple(pools)
        self.tasks: list[str] = []
        self.questions = [Question(spec, self.tasks) for spec in as_rubric(rubric)]
        # With one question, its votes are the purchases, and these two stay empty.
        self._purchases = Growing(np.int32, (2 + len(self.questions),))
        self._counts = Column(self.tasks, np.int32)
        self.gold_tasks: list[str] = []
        self.replied: dict[int, list[int]] = {}  # by source, its gold tasks in order of answer
        self._index: dict[str, int] = {}
        self._indexed = 0
        self.features: Column | None = None
        self.arrival = Column(self.tasks, float)  # in seconds, as is `due`
        self.due = Column(self.tasks, float, fill=np.inf)
        self.priority = Column(self.tasks, np.int32)  # the higher goes first
        self.timed = False  # whether any task has a due time or a priority
        self.sources: list[str] = []
        self.source_index: dict[str, int] = {}  # of those who are in a pool
        self.source_pool = array("b")
        self._forms = array("b")
        self._mixed = False  # whether any source is no person
        self._unhired: dict[tuple[Form, str], int] = {}
        self._of_experts = np.array([pool.role == "expert" for pool in pools])

    @property
    def question(self) -> Question:
        return self.questions[0]

    @property
    def classes(self) -> list[str]:
        return self.question.classes

    @property
    def rubric(self) -> list[QuestionSpec]:
        return [question.spec for question in self.questions]

    @property
    def purchases(self) -> Ints:
        """People's answers in order of arrival: a task, a source, and each question's label."""
        return (self._purchases if len(self.questions) > 1 else self.question.votes).values

    @property
    def counts(self) -> Ints:
        """For each task, the people who have answered it."""
        return (self._counts if len(self.questions) > 1 else self.question.counts).values

    @property
    def models(self) -> list[str]:
        """Those that have answered any question."""
        return [*dict.fromkeys(name for question in self.questions for name in question.models)]

    def add_tasks(self, ids: Sequence[str]) -> range:
        start = len(self.tasks)
        self.tasks += ids
        return range(start, len(self.tasks))

    @property
    def task_index(self) -> dict[str, int]:
        """Of tasks and gold questions. It catches up when read, which a simulation never does."""
        if (start := self._indexed) < len(self.tasks):
            self._index.update(zip(self.tasks[start:], count(start)))
            self._indexed = len(self.tasks)
        return self._index

    def gold_task(self, name: str) -> int:
        """The number of a gold question, which is added if it is new."""
        if name not in self.task_index:
            self.task_index[name] = ~len(self.gold_tasks)
            self.gold_tasks.append(name)
        return self.task_index[name]

    def ids(self, tasks: Sequence[int]) -> list[str]:
        ids, gold = self.tasks, self.gold_tasks
        if not gold:
            return [*map(ids.__getitem__, tasks)]
        return [ids[task] if task >= 0 else gold[~task] for task in tasks]

    def add_features(self, tasks: Numbers, rows: Floats) -> None:
        self.features = self.features or Column(self.tasks, rows.dtype, rows.shape[1:], np.nan)
        self.features.values[tasks] = rows
        for question in self.questions:
            question.revised.extend(tasks)

    def worker(self, name: str, pool: int = 0) -> int:
        """The number of a source that is hired from a pool. A new one joins `pool`."""
        source = self.source_index.setdefault(name, len(self.sources))
        if source == len(self.sources):
            self._add_source(name, Form.PERSON)
            self.place(source, pool)
        return source

    def voter(self, source: int) -> int:
        """Whom a source's recorded votes count for. A model's go to a person of the same name."""
        is_model = self._forms[source] == Form.MODEL
        return self._given(Form.PERSON, self.sources[source]) if is_model else source

    def voter_named(self, name: str) -> int | None:
        """`voter`, if there is one already."""
        return self._unhired.get((Form.PERSON, name), self.source_index.get(name))

    def _people(self, pools: dict[str, int]) -> list[int]:
        """`worker` for many people at once, given the pool of each."""
        new = [name for name in pools if name not in self.source_index]
        self.source_index.update(zip(new, count(len(self.sources))))
        self.sources += new
        self.source_pool.extend(map(pools.__getitem__, new))
        self._forms.extend(repeat(Form.PERSON, len(new)))
        return [*map(self.source_index.__getitem__, pools)]

    def place(self, source: int, pool: int) -> None:
        self.source_pool[source] = pool
        if pool != NO_POOL and self.pools[pool].role == "model":
            self._forms[source], self._mixed = Form.MODEL, True

    def forget_workers(self, keep: int) -> None:
        """Drop the sources after the first `keep`, which must have had no task."""
        for name in self.sources[keep:]:
            del self.source_index[name]
        del self.sources[keep:], self.source_pool[keep:], self._forms[keep:]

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
            self._mixed = True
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

    def runs(self, answers: Answers) -> list[tuple[Form, slice]]:
        """Cut a batch into stretches that are all from people, or all from one other source."""
        forms = self._mixed and np.array(self._forms)[answers.source]
        if not len(answers) or forms is False or not np.any(forms):
            return [(Form.PERSON, slice(0, len(answers)))] if len(answers) else []
        cuts = np.flatnonzero(np.diff(np.where(forms, answers.source, -1))) + 1
        runs = pairwise([0, *cuts.tolist(), len(answers)])
        return [(self.form(answers.source.item(start)), slice(start, end)) for start, end in runs]

    def split(self, answers: Answers) -> Iterator[tuple[Question, Ints | slice, Answers]]:
        """Each question, the rows that answer it, and those as a batch of its own."""
        if len(self.questions) == 1:
            yield self.question, slice(None), answers
            return
        end, chances = 0, answers.probabilities
        for question, label in zip(self.questions, answers.label.T, strict=True):
            columns = slice(end, end := end + len(question.classes))
            own = None if chances is None else chances[:, columns]
            if len(rows := np.flatnonzero(label != NO_LABEL)):
                yield question, rows, replace(answers, label=label, probabilities=own)[rows]

    def of_model(self, tasks: Numbers, source: int, rows: Sequence[Floats]) -> Answers:
        """A model's answers, from its probabilities for each question."""
        if len(rows) == 1:
            return Answers.of_model(tasks, source, rows[0])
        labels = [np.where(np.isnan(own[:, 0]), NO_LABEL, own.argmax(axis=1)) for own in rows]
        return Answers.of(tasks, source, np.column_stack(labels), probabilities=np.hstack(rows))

    def add(self, answers: Answers, pool: Ints | None = None) -> None:
        """Store answers. `pool` says who sold each, if that may differ from its source's pool."""
        sold_by = np.array(self.source_pool)[answers.source] if pool is None else pool
        for form, rows in self.runs(answers):
            run = answers if rows.stop - rows.start == len(answers) else answers[rows]
            if form is Form.PERSON and self.gold_tasks:
                gold = run[run.task < 0]
                for task, source in zip(gold.task.tolist(), gold.source.tolist(), strict=True):
                    self.replied.setdefault(source, []).append(task)
            if form is Form.PERSON and len(self.questions) > 1:
                bought = run[run.task >= 0] if self.gold_tasks else run
                self._purchases.extend(np.column_stack([bought.task, bought.source, bought.label]))
                np.add.at(self._counts.values, bought.task, np.int32(1))
            for question, own, part in self.split(run):
                if form is Form.MODEL:
                    question.add_model(self.model_name(run.source.item(0)), part)
                elif form is Form.BUYER:
                    question.add_final(part)
                else:
                    self._add_from_people(question, part, self._of_experts[sold_by[rows][own]])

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

    def label_of(self, task: int, source: int) -> Label | None:
        """One person's answer, if they have one."""
        said = [question.label_of(task, source) for question in self.questions]
        if len(said) == 1 or said.count(None) == len(said):
            return said[0]
        return tuple(NO_LABEL if label is None else label for label in said)

    def amend(self, task: int, source: int, label: Label | None) -> None:
        """Set or remove one person's whole answer."""
        labels = np.broadcast_to(NO_LABEL if label is None else label, len(self.questions))
        final = task >= 0 and any(source in each.vouched.get(task, ()) for each in self.questions)
        for question, own in zip(self.questions, labels.tolist(), strict=True):
            if (new := None if own == NO_LABEL else own) != question.label_of(task, source):
                if final:  # also of a question that the expert had skipped
                    question.vouched.setdefault(task, {}).setdefault(source, None)
                question.amend(task, source, new)
        if task < 0:
            others = [own for own in self.replied.get(source, ()) if own != task]
            self.replied[source] = others + [task] * (label is not None)
        if len(self.questions) == 1 or task < 0:
            return
        rows = self.purchases.copy()
        found = (rows[:, 0] == task) & (rows[:, 1] == source)
        if label is None:
            rows = rows[~found]
        elif found.any():
            rows[found, 2:] = labels
        else:
            rows = np.vstack([rows, (task, source, *labels)])
        self._purchases = self._purchases.remade(rows)
        self.counts[task] = np.count_nonzero(rows[:, 0] == task)

    def picked(self, question: int = 0) -> set[int]:
        """The tasks whose known labels are no random sample: gold, and those sent to experts."""
        sampled = self._unhired.get((Form.BUYER, KNOWN))
        return {
            task
            for task, vouched in self.questions[question].vouched.items()
            if task >= 0 and any(s != sampled and n is not None for s, n in vouched.items())
        }

    def answers(self, into: "Table", forms: Sequence[Form] = tuple(Form)) -> Iterator[Answers]:
        """Its answers to the tasks that `into` has too, as batches in that table's numbers.

        Their sources join `into`, which must have the same classes and questions.
        """
        place = self._places_in(into)
        if Form.PERSON in forms:
            rows = self.purchases[place[self.purchases[:, 0]] >= 0]
            voters = np.flatnonzero(np.bincount(rows[:, 1])).tolist()
            workers = np.zeros(len(self.sources), np.int64)
            workers[voters] = into._people({self.sources[n]: self.source_pool[n] for n in voters})
            yield Answers.of(place[rows[:, 0]], workers[rows[:, 1]], self._labels(rows[:, 2:]))
        for name in self.models if Form.MODEL in forms else ():
            chances = [question.probabilities_of(name) for question in self.questions]
            tasks = reduce(np.union1d, map(covered, chances))
            if len(tasks := tasks[place[tasks] >= 0]):
                yield self.of_model(place[tasks], into.model(name), [own[tasks] for own in chances])
        for name in (GOLD, KNOWN) if Form.BUYER in forms else ():
            given = np.transpose([self.given_labels(name, n) for n in range(len(self.questions))])
            if len(tasks := np.flatnonzero((given != NO_LABEL).any(axis=1) & (place >= 0))):
                yield Answers.of(place[tasks], into.buyer(name), self._labels(given[tasks]))

    def _labels(self, columns: Ints) -> Ints:
        return columns if len(self.questions) > 1 else columns[:, 0]

    def features_for(self, into: "Table") -> tuple[Ints, Floats] | None:
        """The tasks of `into` that have features here, and those features."""
        if not self.features:
            return None
        place, tasks = self._places_in(into), covered(self.features.values)
        tasks = tasks[place[tasks] >= 0]
        return (place[tasks], self.features.values[tasks]) if len(tasks) else None

    def pass_history(self, into: "Table") -> None:
        """Give `into` the `history` of the workers whom it has, unless it has one."""
        for question, theirs in zip(self.questions, into.questions, strict=True):
            rows = question.history.copy()
            rows[:, 0] = [into.source_index.get(self.sources[n], -1) for n in rows[:, 0].tolist()]
            if not len(theirs.history):
                theirs.add_history(rows[rows[:, 0] >= 0])

    def _places_in(self, other: "Table") -> Ints:
        places = map(other.task_index.get, self.tasks, repeat(-1))
        return np.fromiter(places, np.int64, len(self.tasks))

    def given_labels(self, name: str = KNOWN, question: int = 0) -> Ints:
        """For each task, the label that the buyer gave as KNOWN or as GOLD, or NO_LABEL."""
        labels, source = np.full(len(self.tasks), NO_LABEL), self._unhired.get((Form.BUYER, name))
        for task, vouched in self.questions[question].vouched.items():
            if task >= 0 and source is not None and (label := vouched.get(source)) is not None:
                labels[task] = label
        return labels

    def part(self, tasks: Numbers | None = None, forms: Sequence[Form] = tuple(Form)) -> "Table":
        """A new table of these tasks or all, with their features and answers of these forms."""
        part = Table(self.rubric, self.pools)
        part.add_tasks(self.tasks if tasks is None else self.ids(np.asarray(tasks).tolist()))
        for answers in self.answers(part, forms):
            part.add(answers)
        if features := self.features_for(part):
            part.add_features(*features)
        self.pass_history(part)
        return part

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
            values=question.values,
        )
