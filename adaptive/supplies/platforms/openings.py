"""Choosing the votes to keep open on a platform: those that somebody who is there can give."""

from collections import Counter
from collections.abc import Mapping

from adaptive.data.ledger import UNITS
from adaptive.data.votes import NO_LABEL
from adaptive.engine.campaign import Campaign
from adaptive.supplies.platforms.crew import Crew
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Task

_FEWEST_OPEN, _MOST_OPEN = 20, 500
_PAGE = 1 / 20  # of the tasks; on a larger page, a policy orders several votes for one task
_LOCK = 24 * 3600  # seconds for which a platform keeps a task for whoever opened it


class Openings:
    """For one pass, in which the platform shows `tasks`."""

    def __init__(
        self,
        campaign: Campaign,
        orders: Orders,
        tasks: Mapping[str, Task],
        crew: Crew,
        locked: Mapping[str, float],
        now: float,
    ) -> None:
        self._campaign, self._orders, self._tasks, self._now = campaign, orders, tasks, now
        self._crew, self._hands = crew, crew.presence.present
        self.locked = {task: since for task, since in locked.items() if now - since < _LOCK}
        self.spare: list[str] = []  # tasks with a second seat, as the first may be locked

    def open(self, pool: str = CROWD) -> Counter[str]:
        return Counter(held.task for held in self._campaign.open_assignments() if held.pool == pool)

    def wanted(self) -> Counter[tuple[str, str]]:
        held = ((held.task, held.pool) for held in self._campaign.open_assignments())
        return Counter([*held, *((task, CROWD) for task in self.spare)])

    def waiting_for(self) -> list[str]:
        crew = self._crew
        people = {who for task in self.open() for who in crew.able(task, crew.presence.expected)}
        return crew.names(people) + ["an expert"] * bool(self.open(EXPERT))

    def has_hopeless(self) -> bool:
        """As after a skip, which is no news to the campaign."""
        able, expected = self._crew.able, self._crew.presence.expected
        return any(count > len(able(task, expected)) for task, count in self.open().items())

    def withdraw(self) -> None:
        """Free the money of votes that are stale or hopeless, or that the budget no longer has."""
        campaign, crew, now = self._campaign, self._crew, self._now
        self._pass_over_locks()
        for held in campaign.open_assignments():
            is_stale = now - held.time >= self._orders.patience and held.task not in self.spare
            unseen = crew.experts - crew.met[held.task, EXPERT]
            if held.task not in self._tasks or (
                is_stale and held.pool == EXPERT and crew.experts and not unseen
            ):
                campaign.exhaust(held.task, time=now)
            if is_stale or held.task in self.locked or held.task not in self._tasks:
                campaign.expire(held.task, pool=held.pool, time=now)
        for held in reversed(campaign.open_assignments()):
            if campaign.overrun or (self._affordable() < 0 and held.task not in self.spare):
                campaign.expire(held.task, pool=held.pool, time=now)
        self.spare = [task for task in self.spare if task in self.open()]
        del self.spare[max(len(self.spare) + min(self._affordable(), 0), 0) :]

    def _pass_over_locks(self) -> None:
        """No lock can be seen. But each person holds one, so a few votes that linger may be locked.

        Their money goes to other tasks. A task with no answer yet gets a second seat instead.
        """
        crew, orders, table = self._crew, self._orders, self._campaign.engine.table
        lingering = {
            held.task: held.time
            for held in reversed(self._campaign.open_assignments())
            if held.pool == CROWD
            and self._now - held.time >= orders.short_wait
            and len(crew.able(held.task, crew.presence.everybody)) > 1  # or nobody is kept out
        }
        if len(lingering) > len(crew.presence.everybody):
            return
        # Once for each lull, or votes would move from task to task all night.
        answered = self._campaign.engine.last_answer_time
        is_new_lull = answered > max([0, self._now - orders.patience, *self.locked.values()])
        for task, since in lingering.items():
            number = table.task_index[task]
            is_bare = not table.counts[number] and table.question.guess.values[number] == NO_LABEL
            if is_bare and self._now - since < 2 * orders.patience:  # a lock may yet run out
                self.spare.append(task)
            elif is_new_lull or self._now - since >= orders.patience:
                self.locked[task] = self._now
                if is_new_lull:
                    crew.excuse(task)

    def _affordable(self) -> int:
        """Votes, once the second seats are covered."""
        price = max(round(self._orders.price * UNITS), 1)
        return self._campaign.engine.ledger.left // price - len(self.spare)

    def fill(self) -> None:
        """For those who are present. Only if they can do nothing does the job wait for others."""
        present, expected, _ = self._crew.presence
        for self._hands in dict.fromkeys((present, expected)):
            self._reopen()
            # Experts would be given the work of those who are only away.
            self._fill(with_experts=self._hands == expected)
            if self.open():
                break

    def _room(self, task: str) -> int:
        is_closed = task in self.locked or task not in self._tasks
        return 0 if is_closed else len(self._crew.able(task, self._hands))

    def _reopen(self) -> None:
        engine, held = self._campaign.engine, self.open()
        shelved = engine.table.ids(sorted(engine.state.shelved))
        self._shelve([task for task in shelved if self._room(task) > held[task]], False)
        self._drop_hopeless()

    def _drop_hopeless(self) -> None:
        surplus = {task: count - self._room(task) for task, count in self.open().items()}
        hopeless = [task for task, count in surplus.items() if count > 0]
        self._shelve(hopeless, True)
        for task in hopeless:
            if task not in self._tasks:
                self._campaign.exhaust(task, time=self._now)
            for _ in range(surplus[task]):
                self._campaign.expire(task, pool=CROWD, time=self._now)
        self.spare = [task for task in self.spare if task not in hopeless]

    def _shelve(self, tasks: list[str], shelved: bool) -> None:
        if tasks:
            engine = self._campaign.engine
            with self._campaign.one_call(changing=True):
                engine.shelve([engine.table.task_index[task] for task in tasks], shelved)

    def _fill(self, *, with_experts: bool) -> None:
        """Keep only so many votes open, so that the next are chosen knowing their answers."""
        campaign, orders, tasks = self._campaign, self._orders, len(self._tasks)
        most = orders.open_votes or min(max(tasks // 10, _FEWEST_OPEN), _MOST_OPEN)
        limits = {CROWD: (most, orders.price)}
        if (price := orders.expert_price) and with_experts:
            limits[EXPERT] = min(max(int(round(most * orders.price / price, 6)), 1), most), price
        misses = 0
        while misses < (1 if campaign.in_flight else 2):  # an empty page may itself free tasks
            before = campaign.in_flight
            held = Counter(held.pool for held in campaign.open_assignments())
            # Experts are asked only along with the crowd: a policy that has not heard from the
            # crowd for a night would take it to be gone, and give them all of its work.
            for pool, (limit, price) in limits.items() if held[CROWD] < most else ():
                room = min(limit - held[pool], max(int(_PAGE * tasks), 1))
                if self.spare:
                    room = min(room, int(self._affordable() * orders.price / price))
                if room > 0:
                    campaign.ask(None, room, pool=pool, time=self._now)
            misses = misses + 1 if campaign.in_flight == before else 0
            self._drop_hopeless()
