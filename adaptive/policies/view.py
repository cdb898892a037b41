"""All that a policy may know about its job."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from adaptive.data.arrays import Floats, Ints, chunks, read_only, top_gap
from adaptive.data.errors import InputError, suggestion
from adaptive.data.state import ANYONE, CampaignState
from adaptive.data.terms import Kind
from adaptive.data.votes import Answer, Votes
from adaptive.estimators.beliefs import Beliefs, Rows, best_labels
from adaptive.estimators.estimator import Estimate
from adaptive.policies.block_closer import BlockCloser
from adaptive.policies.outbox import Action, Adjustment, Decision, Outbox

Tasks = Sequence[int] | Ints


@dataclass
class News:
    """What has happened since the policy last filled a page."""

    arrived: list[int] = field(default_factory=list)
    answered: list[Answer] = field(default_factory=list)
    released: list[int] = field(default_factory=list)  # tasks whose assignment came to nothing
    left: list[int] = field(default_factory=list)  # workers
    changed: list[int] = field(default_factory=list)  # tasks, by votes that this policy did not buy
    modelled: list[int] = field(default_factory=list)  # tasks back from a model pool, or expired
    amended: list[int] = field(
        default_factory=list
    )  # those of `changed` with a vote edited or gone

    def __bool__(self) -> bool:
        return bool(
            self.answered
            or self.arrived
            or self.released
            or self.left
            or self.changed
            or self.modelled
        )


def _rows(tasks: Tasks | None) -> Rows:
    return slice(None) if tasks is None else np.asarray(tasks, np.intp)


class View:
    """Tasks, workers, pools and classes are numbers. Money is in the ledger's whole units.

    Methods that take `tasks` answer for all arrived tasks when given none.
    """

    def __init__(self, state: CampaignState, beliefs: Beliefs, outbox: Outbox, seed: int) -> None:
        self._state = state
        self._beliefs = beliefs
        self._outbox = outbox
        self._answered = state.store.answered
        self._shown: tuple[Estimate, Estimate] | None = None  # an estimate and its read-only twin
        self._closer = BlockCloser(state, beliefs.estimator, outbox)
        self.rng = np.random.default_rng(seed)
        self.n_classes = len(state.classes)
        self.n_pools = len(state.terms.pools)
        self.roles = tuple(pool.role for pool in state.terms.pools)
        self.pool_names = tuple(pool.name for pool in state.terms.pools)
        self.miss_cost = None if state.miss_cost is None else read_only(state.miss_cost)
        self.budget = state.ledger.budget
        self.denoises_blocks = beliefs.estimator.denoises_blocks
        self.labels_by_support = beliefs.estimator.labels_by_support

    @property
    def time(self) -> float:
        return self._state.time

    @property
    def n_tasks(self) -> int:
        return len(self._state.asked)

    @property
    def expected_tasks(self) -> int:
        return max(self._state.terms.expected_tasks, len(self._state.asked), 1)

    @property
    def all_arrived(self) -> bool:
        return len(self._state.asked) >= self._state.terms.expected_tasks

    @property
    def in_flight(self) -> int:
        return self._state.ledger.in_flight

    @property
    def money_left(self) -> int:
        """Neither spent nor reserved."""
        return max(self._state.ledger.left, 0)

    @property
    def allowance(self) -> int:
        """The money left, less the share of the tasks that are still to come."""
        state = self._state
        expected, arrived = state.terms.expected_tasks, len(state.asked)
        if arrived >= expected:
            return state.ledger.left
        return state.ledger.left - self.budget * (expected - arrived) // expected

    def price(self, pool: int = 0, kind: Kind = "vote") -> int:
        return self._state.ledger.prices[pool][kind]

    def votes_per_task(self, pool: int = 0, kind: Kind = "vote") -> float:
        """What the whole budget buys for each task.

        In a round of a longer job, it is over the open tasks, and counts their votes so far.
        """
        tasks, votes = self._state.backlog or (self.expected_tasks, 0)
        return (self.budget + votes * self.price()) / (self.price(pool, kind) * tasks)

    def pool_named(self, name: str | None) -> int:
        names = self.pool_names
        if name is not None and name not in names:
            raise InputError(f"The policy names no known pool: {name!r}. {suggestion(name, names)}")
        return 0 if name is None else names.index(name)

    def answered(self, task: int) -> int:
        return self._answered[task]

    def asked(self, task: int) -> int:
        """Votes received or in flight."""
        return len(self._state.asked[task])

    def room(self, task: int, pool: int = 0) -> int:
        """How many more votes the cap and the pool's size leave for a task."""
        state = self._state
        if pool in state.modelled:
            return int(task not in state.modelled[pool])
        asked, size = state.asked[task], state.terms.pools[pool].size
        room = state.cap[task] - len(asked)
        if size is None or size - len(asked) >= room:
            return room
        pools = state.store.worker_pool
        return min(room, size - sum(who == ANYONE or pools[who] == pool for who in asked))

    def vote_counts(self, tasks: Tasks | None = None) -> Ints:
        answered = self._answered
        return np.array(answered if tasks is None else [answered[task] for task in tasks], int)

    def support(self, tasks: Tasks | None = None) -> Floats:
        """Votes for each class, denoised where a block was estimated."""
        return read_only(self._state.store.support)[_rows(tasks)]

    def prelabels(self, tasks: Tasks | None = None) -> Ints:
        """A task's pre-label, or else the label that its models favour, or else -1."""
        return read_only(self._state.store.guess.values)[_rows(tasks)]

    def known(self, tasks: Tasks | None = None) -> Ints:
        """A label that the buyer or an expert vouches for, or -1."""
        return read_only(self._state.store.known.values)[_rows(tasks)]

    def features(self, tasks: Tasks | None = None) -> Floats | None:
        features = self._state.store.features
        return None if features is None else read_only(features.values)[_rows(tasks)]

    def votes(self) -> Votes:
        return self._state.store.snapshot()

    def estimate(self, *, may_refit: bool = True) -> Estimate:
        """Its arrays are read-only, and setting an attribute of it changes no label."""
        estimate = self._beliefs.current(may_refit=may_refit)
        if self._shown is None or self._shown[0] is not estimate:
            self._shown = estimate, copy(estimate)
            for name, value in vars(estimate).items():
                if isinstance(value, np.ndarray):
                    vars(self._shown[1])[name] = read_only(value)
        self._shown[1].log_weights = read_only(estimate.log_weights)  # it grows with the tasks
        return self._shown[1]

    @property
    def due_for_refit(self) -> bool:
        return self._beliefs.due_for_refit

    @property
    def fits(self) -> int:
        """Rises with each refit, after which every task's probabilities may have moved."""
        return self._beliefs.fits

    def probabilities(self, tasks: Tasks | None = None) -> Floats:
        return self._beliefs.probabilities(_rows(tasks))

    def leads(self, tasks: Tasks | None = None) -> Floats:
        """How far the top label is ahead of the next, counted in ordinary votes."""
        return top_gap(self._beliefs.scores(_rows(tasks)))

    def labels(self, tasks: Tasks | None = None) -> Ints:
        scores = self._beliefs.scores(rows := _rows(tasks))
        return best_labels(scores, self._state.store.guess.values[rows])

    def close_block(self, answers: list[Answer], p_obs: float, reason: str) -> None:
        """Only for plug-ins that were written before `Policy.block_closer`."""
        self._closer.close(answers, p_obs, reason)

    def decided(self, tasks: Tasks, action: Action, reason: str) -> None:
        """Log a decision about some tasks, with their estimates as they stand."""
        if self._outbox.wants_decisions and len(tasks):
            numbers = tasks.tolist() if isinstance(tasks, np.ndarray) else list(tasks)
            answered = self._answered
            for part in chunks(len(numbers)):
                some = numbers[part]
                votes = [answered[task] for task in some]
                evidence = self._beliefs.peek(some, votes)
                self._outbox.append(Decision(self.time, action, reason, some, votes, *evidence))

    def adjusted(self, reason: str, **values: float) -> None:
        """Log settings that the policy has worked out for itself."""
        self._outbox.append(Adjustment(self.time, reason, values))
