"""Who can give a round's votes: a named team, the voters so far, or an open crowd."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.errors import InputError
from adaptive.data.limits import MAX_VOTES
from adaptive.io.loader import Dataset
from adaptive.io.round_file import read_pending
from adaptive.io.tables.frames import Data, as_text
from adaptive.io.tables.spelling import as_written
from adaptive.io.team import Member, read_team
from adaptive.reporting.jobs.next_round import Share
from adaptive.supplies.roster import Roster

# Voters with so many votes each, on average, come back for more. With fewer, newcomers are usual.
_REGULAR = 10


class Voters:
    """Tasks are the table's numbers. `rooms` has how many people are left for each, if known.

    Without a `team`, the voters so far are taken to be everybody. That limits only a task that
    nearly all of them have had, so a crowd that keeps bringing newcomers never feels it.
    """

    def __init__(
        self,
        data: Dataset,
        team: Data,
        pending: Data,
        open_crowd: bool,
        encoding: str | None,
        seed: int,
    ) -> None:
        if team is None and pending is not None:
            raise InputError("--pending takes the rounds of a team. Give --team too.")
        if team is not None and open_crowd:
            raise InputError("--team names everybody who can vote. Remove it, or --open-crowd.")
        self._file = file = data.file
        self._number = {as_text(task).strip(): at for at, task in enumerate(data.table.tasks)}
        n_tasks = len(data.table.tasks)
        self.members: list[Member] = []
        self.roster: Roster | None = None
        self.rooms: Ints | None = None
        self.pending: Ints = np.zeros(n_tasks, int)  # votes that are still to come
        self.with_expert: Ints = np.empty(0, int)
        self.unpaid = 0  # pending votes that the export does not count
        self._waiting = Counter[str]()
        if team is not None:
            held = read_pending(pending, self._number, encoding, data.warnings)
            self.with_expert = self._numbers(task for task, name in held if not name)
            held = {(task, name) for task, name in held if name}
            self._note_pending(held)
            seen = {*file.workers, *(name for _, name in (*file.tried, *held))}
            self.members, warnings = read_team(team, seen, encoding)
            data.warnings.extend(warnings)
            had = self._had([member.name for member in self.members], held)
            capacity = [MAX_VOTES if m.capacity is None else m.capacity for m in self.members]
            self.roster = Roster(capacity, zip(*(part.tolist() for part in had), strict=True), seed)
            self.rooms = self.roster.rooms(n_tasks)
        elif not open_crowd and len(file.task) >= _REGULAR * len(file.workers) > 0:
            tasks, _ = self._had(file.workers, ())
            self.rooms = len(file.workers) - np.bincount(tasks, minlength=n_tasks)

    def _numbers(self, tasks: Iterable[str]) -> Ints:
        return np.array([self._number[task] for task in tasks if task in self._number], int)

    def _note_pending(self, held: set[tuple[str, str]]) -> None:
        """A row of a round is pending until the export has it, with more than an empty label."""
        had = self._file.workers_of([task for task, _ in held])
        blank = held.intersection(self._file.blank)
        absent = {(task, name) for task, name in held if name not in had[task]}
        self.unpaid = len(absent)
        self._waiting.update(name for _, name in absent | blank)
        np.add.at(self.pending, self._numbers(task for task, _ in absent | blank), 1)

    def _had(self, names: Sequence[str], held: Iterable[tuple[str, str]]) -> tuple[Ints, Ints]:
        """Each task and person among `names` that have met, whether or not it gave a vote."""
        file, number = self._file, self._number
        place = {name: at for at, name in enumerate(names)}
        who = np.array([place.get(name, -1) for name in file.workers], int)[file.worker]
        pairs = (self._numbers(file.tasks)[file.task] * len(names) + who)[who >= 0]
        if others := [
            number[task] * len(names) + place[name]
            for task, name in (*file.tried, *held)
            if task in number and name in place
        ]:
            pairs = np.union1d(pairs, others)
        return np.divmod(pairs, len(names))

    @property
    def capacity(self) -> int | None:
        """The whole team's, if every member has one."""
        stated = [member.capacity for member in self.members if member.capacity is not None]
        return sum(stated) if 0 < len(stated) == len(self.members) else None

    def shares(self) -> list[Share] | None:
        """What each member has been given."""
        if self.roster is None:
            return None
        votes = dict(zip(self._file.workers, np.bincount(self._file.worker).tolist(), strict=True))
        return [
            Share(as_written(name), load, most, self._waiting[name], votes.get(name, 0))
            for (name, _, most), load in zip(self.members, self.roster.load, strict=True)
        ]

    def shortage(self, wanted: Ints, ordered: Ints, is_short: bool) -> str | None:
        """How a want of people has limited the round, which `is_short` of its size or not.

        `wanted` are the open tasks that no other cap stops.
        """
        if self.rooms is None:
            return None
        if self.roster is None:
            left = self.rooms - ordered if is_short else self.rooms
            who = f"among the voters so far ({len(self._file.workers):,})"
            fix = "If others can vote, name everybody with --team FILE, or add --open-crowd."
        elif not is_short:
            return None
        elif self.capacity == ordered.sum():
            return "That is the whole team's capacity."
        else:
            left, who = self.roster.rooms(len(ordered)), "in the team with time to spare"
            fix = "For more votes, add people or raise a capacity."
        if not (full := int((left[wanted] <= 0).sum())):
            return None
        return (
            f"Nobody {who} is left to answer {full:,} of the open tasks"
            f"{' after this round' * bool(is_short and ordered.any())}. {fix}"
        )
