"""Who works on a live job, and who of them is there.

Somebody is *away* once work has waited a little while for them, and *absent* after
`--expire-after`. A person with nothing to do is neither.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from adaptive.data.errors import InputError, suggestion
from adaptive.io.tables.spelling import folded, shown
from adaptive.io.team import Member
from adaptive.supplies.platforms.folder import Memo
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import CROWD, EXPERT, Account, Task

Team = dict[str, int | None]  # each worker's capacity

_LATELY = 7 * 24 * 3600  # seconds before the job, in which its people have used the server
_NEW = "?"  # begins the id of somebody who has yet to show up


def find_team(members: Sequence[Member], accounts: Sequence[Account]) -> Team:
    called = defaultdict(set)
    for account in accounts:
        for name in (account.worker, *account.names):
            called[folded(name)].add(account.worker)
    team: Team = {}
    for member in members:
        if not (found := called[folded(member.name)]):
            hint = suggestion(member.name, [account.names[0] for account in accounts])
            raise InputError(f"--team: {shown(member.name)} has no account on the server. {hint}")
        if len(found) > 1 or min(found) in team:
            raise InputError(
                f"--team: {shown(member.name)} is the name of two accounts, or of one that is "
                "listed already. Give each person's email address, once."
            )
        team[min(found)] = member.capacity
    return team


class Presence(NamedTuple):
    """Each includes the one before, and is empty only if the whole crew is."""

    present: frozenset[str]
    expected: frozenset[str]  # not absent
    everybody: frozenset[str]


class Crew:
    """For one pass, in which the platform shows `tasks`."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        accounts: Sequence[Account],
        team: Team | None,
        orders: Orders,
        memo: Memo,
        now: float,
    ) -> None:
        self._accounts = {account.worker: account for account in accounts}
        self._orders, self._memo, self._now = orders, memo, now
        # Who has answered or skipped, by task and pool. The platform shows it to them no more.
        self.met: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        self.experts: set[str] = set()
        self._given = Counter[str]()  # since the job began
        self._latest: dict[str, float] = {}
        before, votes = set(memo.paid_before), Counter[str]()
        for name, task in tasks.items():
            for answer in task.answers:
                who = answer.worker
                self.met[name, answer.pool].add(who)
                if answer.pool == EXPERT:
                    self.experts.add(who)
                elif not (answer.imported or answer.marked):
                    self._given[who] += answer.id not in before
                    votes[who] += not (answer.id in before or answer.skipped)
                    self._latest[who] = max(answer.time, self._latest.get(who, 0))
        self._awaited = {who: own for who, own in memo.awaited.items() if not self._is_back(who)}
        if team is None:
            members = self._seats(orders.annotators) if orders.annotators else self._lately_seen()
        else:
            members = [who for who, most in team.items() if most is None or votes[who] < most]
        self.absent = {who for who in members if self._waited(who) >= orders.patience}
        self.presence = self._presence(frozenset(members))

    def _presence(self, everybody: frozenset[str]) -> Presence:
        expected = everybody - self.absent or everybody  # a holiday ends no job
        present = frozenset(who for who in expected if self._waited(who) < self._orders.short_wait)
        return Presence(present or expected, expected, everybody)

    def _waited(self, who: str) -> float:
        return self._now - self._awaited[who][0] if who in self._awaited else 0

    def _last_active(self, who: str) -> float:
        """On the job's clock."""
        account = self._accounts.get(who)
        elsewhere = account.last_active or 0 if account else 0
        return max(elsewhere, self._latest.get(who, 0)) - self._memo.started

    def _is_back(self, who: str) -> bool:
        """An absent person may find nothing to answer, so any sign of life counts for them."""
        since, given = self._memo.awaited[who]
        return self._given[who] != given or self._last_active(who) > since + self._orders.patience

    def _seats(self, size: int) -> list[str]:
        """Those who do most of the work, so that a passer-by takes nobody's place."""

        def rank(who: str) -> tuple[bool, int, float]:
            return self._waited(who) >= self._orders.patience, -self._given[who], -self._latest[who]

        seen = sorted(self._latest, key=rank)[:size]
        return seen + [f"{_NEW}{seat}" for seat in range(len(seen), size)]

    def _lately_seen(self) -> list[str]:
        return [
            who
            for who in self._accounts or self._latest
            if self._last_active(who) > -_LATELY
            and (who in self._latest or f"{EXPERT}-{who}" not in self.experts)
        ] or [_NEW]

    def able(self, task: str, among: frozenset[str]) -> frozenset[str]:
        return among - self.met.get((task, CROWD), set())

    def excuse(self, task: str) -> None:
        """If it is locked, it kept out all but one. That is taken to be the longest silent."""
        able = sorted(self.able(task, self.presence.everybody))
        for who in sorted(able, key=self._waited)[:-1]:
            if who not in self.absent:
                self._awaited.pop(who, None)
        self.presence = self._presence(self.presence.everybody)

    def await_answers(self, tasks: Collection[str]) -> dict[str, list[float]]:
        """With these tasks open, `Memo.awaited` as it should be. Those who are away stay so."""
        wanted = {who for task in tasks for who in self.able(task, self.presence.everybody)}
        away = {who for who in self._awaited if self._waited(who) >= self._orders.short_wait}
        if self.absent == self.presence.everybody:  # so it is no holiday for those with no work
            away -= self.absent
        return {
            who: self._awaited.get(who, [self._now, self._given[who]])
            for who in sorted(wanted | away)
        }

    def names(self, workers: Collection[str]) -> list[str]:
        known = [who for who in workers if not who.startswith(_NEW)]
        names = (self._accounts[who].names[0] if who in self._accounts else who for who in known)
        return sorted(names) + ["somebody new"] * (len(known) < len(workers))
