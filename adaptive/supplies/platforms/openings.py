"""Which votes are open: those that the policy wants, and that somebody can still give."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from adaptive.engine.campaign import Campaign, OpenAssignment
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Task

_FEWEST_OPEN, _MOST_OPEN = 20, 500
_PAGE = 1 / 20  # of the tasks; on a larger page, a policy orders several votes for one task


class Openings:
    """For one pass, in which the platform shows `tasks`."""

    def __init__(self, campaign: Campaign, orders: Orders, tasks: Mapping[str, Task], now: float):
        self._campaign, self._orders, self._tasks, self._now = campaign, orders, tasks, now
        # Who has answered or skipped: by pool, and by task and pool.
        self._seen: defaultdict[str, set[str]] = defaultdict(set)
        self._met: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for name, task in tasks.items():
            for answer in task.answers:
                self._seen[answer.pool].add(answer.worker)
                self._met[name, answer.pool].add(answer.worker)

    def needs_somebody_new(self, held: OpenAssignment) -> bool:
        return 0 < len(self._seen[held.pool]) == len(self._met[held.task, held.pool])

    def withdraw(self) -> None:
        """Free the money of votes that are stale or hopeless, or that the budget no longer has."""
        campaign, now, longest = self._campaign, self._now, self._orders.expire_after * 3600
        self._drop_hopeless()
        for held in campaign.open_assignments():
            if now - held.time >= longest and self.needs_somebody_new(held):
                campaign.exhaust(held.task, time=now)
        campaign.expire_older_than(longest, time=now)
        for held in reversed(campaign.open_assignments()):
            if campaign.overrun:
                campaign.expire(held.task, pool=held.pool, time=now)

    def _drop_hopeless(self) -> None:
        campaign, team = self._campaign, self._orders.annotators
        room: dict[str, int] = {}  # by task: annotators who are left for its open votes
        for held in campaign.open_assignments():
            if held.task in self._tasks:
                if not team or held.pool != CROWD:
                    continue
                left = room.get(held.task, team - len(self._met[held.task, CROWD]))
                room[held.task] = left - 1
                if left > 0:
                    continue
            campaign.exhaust(held.task, time=self._now)
            campaign.expire(held.task, pool=held.pool, time=self._now)

    def fill(self) -> None:
        """Keep only so many votes open, so that the next are chosen knowing their answers."""
        campaign, orders, tasks = self._campaign, self._orders, len(self._tasks)
        most = orders.open_votes or min(max(tasks // 10, _FEWEST_OPEN), _MOST_OPEN)
        limits = {CROWD: most}
        if orders.expert_price:
            limits[EXPERT] = min(
                max(int(round(most * orders.price / orders.expert_price, 6)), 1), most
            )
        misses = 0
        while misses < (1 if campaign.in_flight else 2):  # an empty page may itself free tasks
            before = campaign.in_flight
            held = Counter(held.pool for held in campaign.open_assignments())
            # Experts are asked only along with the crowd: a policy that has not heard from the
            # crowd for a night would take it to be gone, and give them all of its work.
            for pool, limit in limits.items() if held[CROWD] < most else ():
                if (room := min(limit - held[pool], max(int(_PAGE * tasks), 1))) > 0:
                    campaign.ask(None, room, pool=pool, time=self._now)
            misses = misses + 1 if campaign.in_flight == before else 0
            self._drop_hopeless()
