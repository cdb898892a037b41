"""The contract tests that our policies and estimators pass, for checking your own.

They need no test runner. A failure is an AssertionError that says what is wrong.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.arrays import Floats, Ints
from adaptive.data.table import PRELABELS, Table
from adaptive.data.terms import Pool, Terms
from adaptive.data.votes import Votes
from adaptive.engine.campaign import Campaign
from adaptive.estimators import make_estimator
from adaptive.estimators.beliefs import Beliefs, checked_fit
from adaptive.estimators.blocks.regroup import denoised_support
from adaptive.estimators.estimator import Estimator
from adaptive.policies import make_policy
from adaptive.policies.policy import Policy

__all__ = ["check_estimator", "check_policy"]

T = TypeVar("T")
_VISITS = 400


@dataclass(frozen=True)
class _Case:
    name: str
    tasks: int = 60
    classes: int = 2
    workers: int = 30
    votes_per_task: int = 5
    prelabels: bool = False
    disrupted: bool = False  # tasks arrive late, and assignments expire
    team: bool = False  # the workers are paid by the hour
    rubric: bool = False  # a tag that some skip and a scale are asked too

    def world(self) -> tuple[Ints, Ints]:
        """The truth, and tasks × workers answers. The last column holds the pre-labels."""
        rng, shape = np.random.default_rng(0), (self.tasks, self.workers + 1)
        truth = rng.integers(self.classes, size=self.tasks)
        guesses = rng.integers(self.classes, size=shape)
        return truth, np.where(rng.random(shape) < 0.8, truth[:, None], guesses)


_ORDINARY = _Case("an ordinary job")
_CASES = (
    _ORDINARY,
    _Case("four classes with pre-labels", classes=4, prelabels=True),
    _Case("late tasks and expired assignments", disrupted=True),
    _Case("one vote for each task", votes_per_task=1),
    _Case("no votes", votes_per_task=0),
    _Case("one task", tasks=1),
    _Case("one worker", workers=1),
    _Case("one class", classes=1),
)
_TEAM = _Case("a team that is paid by the hour", team=True)
_RUBRIC = _Case("a job with several questions", classes=3, disrupted=True, rubric=True)


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)


@contextmanager
def _during(part: object, situation: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        name = part if isinstance(part, str) else getattr(part, "__name__", type(part).__name__)
        kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
        raise AssertionError(f"{name} fails on {situation}: {kind}{error}") from error


def _make(part: str | type[T] | T, base: type, by_name: Callable[[str], T]) -> T:
    if isinstance(part, str):
        return by_name(part)
    made: T = part() if isinstance(part, type) else deepcopy(part)
    _require(isinstance(made, base), f"it must be a subclass of adaptive.{base.__name__}.")
    return made


def check_policy(policy: str | type[Policy] | Policy, *, rubric: bool = False) -> None:
    """Run a policy on small jobs, and raise AssertionError if it breaks its contract.

    Give it as a name, `module:Class`, a class or an object. With `rubric`, one job has several
    questions.

    >>> class Idle(Policy):
    ...     def fill(self, page):
    ...         pass
    >>> check_policy(Idle)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: Idle fails on an ordinary job: it bought no votes. Call page.add(task) ...
    """
    for case in (*_CASES, _TEAM, *[_RUBRIC] * rubric):
        with _during(policy, case.name):
            bought, accuracy = _drive(_make(policy, Policy, make_policy), case)
            _require(
                bought == _drive(_make(policy, Policy, make_policy), case)[0],
                "two runs with one seed bought different votes. Draw random numbers from "
                "self.view.rng, and set up all state in start().",
            )
            if case.tasks > 1 and case.classes > 1 and min(case.votes_per_task, case.workers) > 1:
                _require(bought, "it bought no votes. Call page.add(task) in fill().")
                _require(
                    accuracy >= 0.8,
                    f"only {accuracy:.0%} of the labels are right, though one vote for each task "
                    "would give 85%. Check that every task gets votes, and check verdicts().",
                )


def _drive(policy: Policy, case: _Case) -> tuple[list[tuple[str, str, str]], float]:
    """The votes that were bought, and the accuracy. Three workers hold pages at a time."""
    truth, answers = case.world()
    votes = case.tasks * case.votes_per_task
    terms = Terms(budget=votes, expected_tasks=case.tasks)
    if case.team:
        team = Pool(wage=20, size=case.workers)
        terms = replace(terms, budget=0, pools=(team,), wages_on_top=True, team_votes=votes)
    classes = [str(label) for label in range(case.classes)]
    rubric = {"first": classes, "tag": ["0", "1"], "scale": [*"01234"]}
    asked, ordered = (rubric, ["scale"]) if case.rubric else (classes, [])
    campaign = Campaign(asked, terms, ordered=ordered, policy=policy)
    tasks = [str(task) for task in range(case.tasks)]
    guesses = dict(zip(tasks, map(str, answers[:, -1]), strict=True)) if case.prelabels else None
    rng = np.random.default_rng(1)
    bought: list[tuple[str, str, str]] = []
    for visit in range(0, _VISITS, 3):
        arrived = tasks[: 10 + 2 * visit] if case.disrupted else tasks
        campaign.add_tasks(arrived, prelabels=guesses, time=60.0 * visit)
        workers = dict.fromkeys((visit + place) % case.workers for place in range(3))
        pages = {worker: campaign.ask(str(worker), 10) for worker in workers}
        if campaign.satisfied:
            _require(
                not any(campaign.ask(str(worker), 10) for worker in range(case.workers)),
                "finished() was true, yet it then asked for more votes. A run would end too soon.",
            )
            break
        for worker, page in pages.items():
            for task, _ in page:
                if case.disrupted and rng.random() < 0.2:
                    campaign.expire(task, str(worker))
                else:
                    bought.append((task, str(worker), str(answers[int(task), worker])))
                    label = bought[-1][2]
                    said = {"first": label, "scale": str(int(label) + worker % 2)}
                    said |= {"tag": str(int(label) % 2)} if worker % 3 else {}
                    campaign.tell([(task, str(worker), said if case.rubric else label)])
            campaign.leave(str(worker))
        if len(bought) >= votes and len(arrived) == case.tasks:
            break
    campaign.add_tasks(tasks, prelabels=guesses)
    labels = campaign.finish(time=60.0 * _VISITS).each[0]
    return bought, float((labels.label_index == truth).mean())


def check_estimator(estimator: str | type[Estimator] | Estimator) -> None:
    """Fit an estimator to small jobs, and raise AssertionError if it breaks its contract.

    Give it as a name, `module:Class`, a class or an object.

    >>> from adaptive import Estimate
    >>> class Count(Estimator):
    ...     def fit(self, votes, previous):
    ...         return Estimate(votes.support.astype(float))
    >>> check_estimator(Count)
    """
    for case in _CASES:
        with _during(estimator, case.name):
            made = _make(estimator, Estimator, make_estimator)
            truth, votes, online = _collect(made, case)
            first = _probabilities(made, votes)
            _require(
                np.array_equal(first, _probabilities(made, votes))
                and np.array_equal(
                    first, _probabilities(_make(estimator, Estimator, make_estimator), votes)
                ),
                "two fits to the same votes differ. Keep no state, and seed any random numbers.",
            )
            back = replace(
                votes, task=votes.task[::-1], worker=votes.worker[::-1], label=votes.label[::-1]
            )
            _require(
                np.allclose(first, _probabilities(made, back), atol=0.01),
                "the result depends on the order of the votes.",
            )
            if case.tasks > 1 and min(case.votes_per_task, case.workers) > 1:
                for when, result in (("from scratch", first), ("as votes arrive", online)):
                    accuracy = (result.argmax(axis=1) == truth).mean()
                    _require(
                        accuracy >= 0.85,
                        f"fitted {when}, only {accuracy:.0%} of the labels are right, where a "
                        "majority gets over 95%. The likeliest class needs the largest weight.",
                    )
            if made.denoises_blocks and len(votes.task):
                support, _ = denoised_support(made, votes)
                _require(np.isfinite(support).all(), "estimate_block() gave NaN or infinity.")


def _collect(estimator: Estimator, case: _Case) -> tuple[Ints, Votes, Floats]:
    """Feed in tasks and votes as a campaign does, with warm starts and updates between fits."""
    truth, answers = case.world()
    table, rng = Table([*map(str, range(case.classes))]), np.random.default_rng(1)
    beliefs = Beliefs(estimator, table)
    online: Floats = np.empty((0, case.classes))
    for task in range(case.tasks):
        table.add_tasks([str(task)])
        if case.prelabels:
            table.add(Answers.of([task], table.model(PRELABELS), answers[task, -1:]))
        workers = rng.permutation(case.workers)[: case.votes_per_task]
        sources = [table.worker(str(worker)) for worker in workers]
        table.add(Answers.of([task] * len(sources), sources, answers[task, workers]))
        online = _checked(beliefs.probabilities(slice(None)), (task + 1, case.classes))
    return truth, table.votes(), online


def _probabilities(estimator: Estimator, votes: Votes) -> Floats:
    estimate = checked_fit(estimator, votes, None)
    _require(
        len(estimate.skill) in (0, votes.n_workers)
        and ((estimate.skill >= 0) & (estimate.skill <= 1)).all(),
        "skill needs one number from 0 to 1 for each worker.",
    )
    return _checked(estimate.probabilities(estimate.log_weights), votes.support.shape)


def _checked(probabilities: Floats, shape: tuple[int, ...]) -> Floats:
    _require(
        probabilities.shape == shape
        and (probabilities >= 0).all()
        and np.allclose(probabilities.sum(axis=1), 1, atol=1e-4),
        "probabilities() must give tasks × classes, with rows that add up to 1.",
    )
    return probabilities
