"""A live job on any platform, a pass at a time: read the answers, and say what must change."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from pathlib import Path
from time import sleep
from typing import Any

import numpy as np

from adaptive.data.errors import InputError, alert
from adaptive.data.table import Table
from adaptive.engine.campaign import Campaign
from adaptive.engine.labels import Labels
from adaptive.io.files import uninterrupted
from adaptive.io.loader import load_inputs
from adaptive.io.tables.spelling import listed
from adaptive.io.team import read_team
from adaptive.io.writing import write_table
from adaptive.supplies.platforms.crew import Crew, Presence, find_team
from adaptive.supplies.platforms.folder import Folder, Memo, opened
from adaptive.supplies.platforms.mirror import (
    Votes,
    counted,
    enter,
    is_mark,
    marks,
    predicted,
    sort_answers,
    take_in,
    usable,
    vouch,
)
from adaptive.supplies.platforms.openings import Openings
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import (
    CROWD,
    EXPERT,
    Answer,
    Change,
    Platform,
    Settings,
    UnavailableError,
)

Summary = dict[str, Any]
Progress = Callable[[str], None]

_AFRESH_EVERY = 300.0  # seconds
_MANY_UNREADABLE = 10
_BATCH = 200  # changes


class LiveJob:
    def __init__(self, platform: Platform, orders: Orders, folder: Folder) -> None:
        self._platform, self._orders, self._folder = platform, orders, folder
        self._warnings: list[str] = []
        self._last_asked: tuple[int, Presence] | None = None  # the log's size, and who was there
        self._afresh_due = 0.0
        self._workers: set[str] = set()
        if resuming := folder.has_log:
            self._keep_expert_price()
        flags = platform.identity() | self._orders.fixed
        if resuming:
            folder.check(flags)
        self._notes = deepcopy(folder.memo.notes) if resuming else {}
        platform.recall(self._notes)
        self.read(afresh=True)
        if not (resuming and folder.memo.replaced):
            platform.check_free()
        if not self._tasks:
            raise InputError("The project has no tasks. Import them first.")
        self._team = None
        if orders.team is not None:
            members, notes = read_team(orders.team)
            self._team = find_team(members, self._accounts)
            self._warn(*notes)
        self._campaign = self._resume() if resuming else self._begin(flags)
        try:
            self._placed = set(self._campaign.engine.table.tasks if resuming else self._tasks)
            self._admit()
            self._given = self._load(self._campaign)
            take_in(self._campaign, self._given)
            self._follow_budget()
            self._look()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._campaign.close()

    def _keep_expert_price(self) -> None:
        """The command that began a job goes on with it, though it gave this price in votes."""
        memo, given = self._folder.memo, self._orders.expert_price
        money = memo.flags.get("--expert-price")
        if given is not None and given == memo.expert_votes and given != money:
            self._orders = replace(self._orders, expert_price=money)
            self._warn(
                f"This job began when --expert-price was in votes, so an expert's label still "
                f"costs {money:g}. The flag is now money: give --expert-price {money:g}."
            )

    def _begin(self, flags: Settings) -> Campaign:
        orders, folder, rubric = self._orders, self._folder, self._platform.rubric()
        terms = orders.terms(len(self._tasks))
        # Bad flags and files must show before anything is saved that would hold the user to them.
        self._load(Campaign(rubric, terms, seed=orders.seed, **orders.parts))
        before = [answer.id for task in self._tasks.values() for answer in task.answers]
        folder.memo = Memo(flags, before, orders.parts, marked=[], notes=deepcopy(self._notes))
        folder.save()
        folder.log.unlink(missing_ok=True)
        return Campaign(rubric, terms, seed=orders.seed, log=folder.log, **orders.parts)

    def _resume(self) -> Campaign:
        parts, folder = self._orders.parts, self._folder
        folder.reopen()
        if parts == folder.memo.parts:
            return Campaign.resume(folder.log)
        campaign = Campaign.resume(folder.log, **parts)
        folder.memo.parts = parts
        folder.save()
        return campaign

    def _follow_budget(self) -> None:
        campaign = self._campaign
        if (money := self._orders.money(len(campaign.engine.table.tasks))) is None:
            return
        if (more := round(money - campaign.budget, 6)) < 0:
            raise InputError(
                f"{self._folder.name}: its job has a budget of {campaign.budget:,.10g}, which can "
                f"be raised but not lowered to {money:,.10g}."
            )
        if more:
            campaign.top_up(more, time=self._now)

    def _load(self, campaign: Campaign) -> Table:
        """The files of `--model`, `--features` and `--known`."""
        orders, table = self._orders, campaign.engine.table
        files = {"model": orders.model, "features": orders.features, "known": orders.known}
        if all(
            file is None or (isinstance(file, Sequence) and not file) for file in files.values()
        ):
            return Table(table.rubric)
        tasks = [*dict.fromkeys([*self._tasks, *table.tasks])]
        try:
            given = load_inputs(tasks, table.rubric, orders.reading, in_parts=False, **files)
        except InputError as error:
            if "task id" in str(error) and not orders.reading.task_column:
                error.add_note("If your ids are a field of the tasks, name it with --task-column.")
            raise
        self._warn(*given.warnings)
        return given.table

    def _warn(self, *notes: str) -> None:
        alert(fresh := [note for note in notes if note not in self._warnings])
        self._warnings += fresh

    @property
    def _now(self) -> float:
        return round(time.time() - self._folder.memo.started, 3)

    def read(self, *, afresh: bool = False) -> None:
        afresh = afresh or time.monotonic() > self._afresh_due
        self._tasks = self._platform.read(afresh=afresh)
        self._is_afresh = afresh
        workers = {answer.worker for task in self._tasks.values() for answer in task.answers}
        if afresh or workers - self._workers:
            self._accounts, self._workers = self._platform.accounts(), workers
        if afresh:
            self._afresh_due = time.monotonic() + _AFRESH_EVERY

    def park_newcomers(self, progress: Progress) -> None:
        """A new task is open, so this comes before all else. Then see which votes slipped in."""
        while new := [task for task in self._tasks if task not in self._placed]:
            self._folder.remember(changes := self._platform.parking(new))
            _apply(self._platform, changes, progress)
            self._placed.update(new)
            if changes:
                self.read()

    def decide(self) -> list[Change]:
        """Take in what was last read, and say what must change on the server."""
        with uninterrupted():
            self._folder.note(notes=deepcopy(self._notes))
            self._admit()
            votes, left_out = self._sorted()
            if left_out["outsider"]:
                self._warn("Answers from people who are not in --team are no votes, and not paid.")
            enter(self._campaign, votes, self._paid_already(votes), self._now)
            self._follow_predictions()
            self._follow_marks(votes)
            self._check_readable(votes)
            self._open_votes()
        if self.done and not self._is_afresh:  # a job ends only on a full reading
            self.read(afresh=True)
            return self.decide()
        return self._platform.changes(self._openings.wanted())

    def _look(self) -> None:
        memo, orders, tasks, now = self._folder.memo, self._orders, self._tasks, self._now
        self._crew = Crew(tasks, self._accounts, self._team, orders, memo, now)
        self._openings = Openings(self._campaign, orders, tasks, self._crew, memo.locked, now)

    def _open_votes(self) -> None:
        self._look()
        campaign, folder, crew = self._campaign, self._folder, self._crew
        self._openings.withdraw()
        # Every ask is logged, so asking with nothing new to go on would fill the log overnight.
        news = folder.log.stat().st_size, crew.presence
        if self._last_asked != news or not campaign.in_flight or self._openings.has_hopeless():
            self._openings.fill()
            self._last_asked = folder.log.stat().st_size, crew.presence
        folder.note(awaited=crew.await_answers(self._openings.open()), locked=self._openings.locked)

    def _admit(self) -> None:
        campaign, had = self._campaign, set(self._campaign.engine.table.tasks)
        asked = {spec.name: spec for spec in campaign.engine.table.rubric}
        for spec in self._platform.rubric():
            own = asked.get(spec.name)
            for name in (name for name in spec.classes if not own or name not in own.classes):
                if own and own.values is None:
                    campaign.add_class(name, question=spec.name or None, time=self._now)
                else:
                    self._warn(
                        "A question, tag or step of a scale that is added later goes unused."
                    )
        if new := [task for task in self._tasks if task not in had]:
            # Ids often follow the class, and earlier tasks win ties.
            random.Random(self._orders.seed).shuffle(new)
            campaign.add_tasks(new, time=self._now)

    def _free(self) -> set[str]:
        """The answers that were not given for this job."""
        imported = (a.id for task in self._tasks.values() for a in task.answers if a.imported)
        return {*self._folder.memo.paid_before, *imported}

    def _sorted(self) -> tuple[Votes, Counter[str]]:
        """Somebody who is taken off the team keeps the votes that they gave."""
        team, had = self._team, counted(self._campaign) if self._team else {}
        stays = {*self._free(), *self._folder.memo.set_aside}

        def is_outsider(task: str, answer: Answer) -> bool:
            if team is None or answer.pool != CROWD or answer.worker in team:
                return False
            return answer.id not in stays and (task, answer.worker) not in had

        return sort_answers(self._tasks, self._campaign.engine.table, is_outsider)

    def _paid_already(self, votes: Votes) -> set[str]:
        """An answer that is marked, or stops counting, is not paid for when it counts again."""
        gone, folder = counted(self._campaign).keys() - votes.keys(), self._folder
        aside = (
            answer.id
            for name, task in self._tasks.items()
            for answer in task.answers
            if is_mark(answer) or (name, answer.worker) in gone
        )
        folder.note(set_aside=[*dict.fromkeys([*folder.memo.set_aside, *aside])])
        return {*self._free(), *folder.memo.set_aside}

    def _check_readable(self, votes: Votes) -> None:
        """An answer with no label costs nothing here, so no budget would end a stream of them."""
        memo, before, table = self._folder.memo, self._free(), self._campaign.engine.table
        markers = set(self._orders.reading.markers)
        tasks = [
            name
            for name, task in self._tasks.items()
            for answer in task.answers
            if not (answer.skipped or answer.id in before or usable(answer.labels, table))
            and markers.isdisjoint(answer.labels.values())
        ]
        if tasks:
            self._warn("Some answers have none of the job's labels, and count as no vote.")
        bought = sum(vote.id not in before for vote in votes.values())
        if len(tasks) - memo.unreadable >= _MANY_UNREADABLE and len(tasks) > bought:
            memo.unreadable = len(tasks)
            self._folder.save()
            raise InputError(
                f"Most answers have none of the job's labels: {len(tasks):,}, as on the tasks "
                f"{listed([*dict.fromkeys(tasks)], 3)}. No more votes were opened. Check the "
                "labelling setup, and run the same command to go on."
            )

    def _follow_predictions(self) -> None:
        """Where no file has a model of the same name."""
        if not self._orders.predictions:
            return
        table = Table(self._campaign.engine.table.rubric)
        table.add_tasks([*self._tasks])
        models, doubtful = predicted(self._tasks, table)
        if not models:
            self._warn("--predictions: the project has none with one of its labels.")
        elif doubtful:
            self._warn("Predictions of no class, and scores outside 0 to 1, go unused.")
        for name, answers in models.items():
            if name not in self._given.models:
                table.add(answers)
        take_in(self._campaign, table)

    def _follow_marks(self, votes: Votes) -> None:
        """Where no file or expert has spoken."""
        files, table = self._given, self._campaign.engine.table
        in_files = {task for own in files.questions for task in files.ids([*own.vouched])}
        settled = in_files | {task for (task, _), vote in votes.items() if vote.pool == EXPERT}
        known = {k: said for k, said in marks(self._tasks, table).items() if k not in settled}
        if (before := self._folder.memo.marked) is None:  # any known label may be from a mark
            before = table.ids([*table.question.vouched])
        self._folder.note(marked=sorted({*before, *known}))  # first, as a kill may come between
        vouch(self._campaign, known, [task for task in before if task not in in_files])
        self._folder.note(marked=sorted(known))

    @property
    def done(self) -> bool:
        """Nothing is out, and the policy has named no later time at which it may want votes."""
        engine = self._campaign.engine
        if engine.ledger.in_flight:
            return False
        return engine.out_of_money or engine.planner.wake_at() <= engine.state.time

    def standing(self) -> str:
        campaign, people = self._campaign, self._openings.waiting_for()
        text = f"Spent {campaign.spent:,.2f} of {campaign.budget:,.2f}."
        text += f" Open votes: {campaign.in_flight:,}."
        return f"{text} Waiting for {', '.join(people)}." if people else text

    def pause(self) -> Summary:
        return self._written(self._campaign.labels(), "waiting")

    def finish(self) -> Summary:
        with uninterrupted():
            self._folder.mark_ending()
            reason = "budget" if self._campaign.engine.out_of_money else "finished"
            labels = self._campaign.finish(time=self._now)
        if reason == "finished" and (absent := self._crew.names(self._crew.absent)):
            self._warn(
                f"The job ended without {listed(absent, 6)}, for whom work waited too long. To "
                "wait for them, run it again with a longer --expire-after."
            )
        votes = sum(part.votes for part in labels.each)
        if labels.sources is None and (bare := int(np.count_nonzero(votes == 0))):
            self._warn(f"Tasks with no vote, whose labels are guesses: {bare:,}.")
        return self._written(labels, "done") | {"stop_reason": reason}

    def _written(self, labels: Labels, status: str) -> Summary:
        rows = {task: [*own] for task, own in groupby(labels, itemgetter(0))}
        kept = [row for task in self._tasks for row in rows.get(task, ())]
        self._warn(*write_table(self._folder.labels, [*labels.columns()], kept))
        return self.summary(status) | {"models": [part.models for part in labels.each]}

    def summary(self, status: str) -> Summary:
        campaign, before, table = self._campaign, self._free(), self._campaign.engine.table
        votes, left_out = self._sorted()
        return {
            "status": status,
            "tasks": len(self._tasks),
            "classes": [*dict.fromkeys(name for own in table.questions for name in own.classes)],
            "questions": [own.name for own in table.questions if own.name] or None,
            "votes": len(votes),
            "votes_before": sum(vote.id in before for vote in votes.values()),
            "expert_votes": sum(vote.pool == EXPERT for vote in votes.values()),
            "open_votes": campaign.in_flight,
            "waiting_for": self._openings.waiting_for(),
            "absent": self._crew.names(self._crew.absent),
            "budget": campaign.budget,
            "spent": campaign.spent,
            "overrun": campaign.overrun,
            "left_out": dict(left_out),
            "warnings": self._warnings,
        }


def run_job(
    platform: Platform, orders: Orders, out: Path, progress: Progress, *, once: bool, dry_run: bool
) -> Summary:
    """Start the job in `out`, or go on with it, until the policy or the money is done."""
    with opened(out, dry_run=dry_run) as folder, closing(LiveJob(platform, orders, folder)) as job:
        if dry_run:
            changes = job.decide()
            return job.summary("dry_run") | _described(changes)
        try:
            is_read = True
            while True:
                try:
                    if not is_read:
                        job.read()
                    job.park_newcomers(progress)
                    folder.remember(changes := job.decide())
                    _apply(platform, changes, progress)
                    if job.done or once:
                        return job.finish() if job.done else job.pause()
                    progress(job.standing())
                except UnavailableError as error:
                    if once:
                        raise
                    progress(f"{error} Trying again.")
                is_read = False
                sleep(orders.poll)
        except KeyboardInterrupt as interrupt:
            job.pause()
            interrupt.add_note(f"The labels so far are in {out}. Run the same command to go on.")
            raise


def restore(platform: Platform, out: Path, progress: Progress, *, dry_run: bool) -> Summary:
    """Put back the settings that the job in `out` changed. Its log and labels stay."""
    with opened(out, dry_run=dry_run or not out.exists()) as folder:
        if not folder.begun:
            raise InputError(f"{out}: holds no job to restore. Name the job's folder with --out.")
        folder.check(platform.identity())
        platform.recall(deepcopy(folder.memo.notes))
        platform.read(afresh=True)
        changes = platform.undoing(folder.memo.replaced)
        _apply(platform, () if dry_run else changes, progress)
        folder.memo.replaced = {}
        folder.save()
    return {"status": "dry_run" if dry_run else "restored", **_described(changes)}


def add(
    platform: Platform, tasks: Sequence[Settings], progress: Progress, *, dry_run: bool
) -> Summary:
    """Add tasks parked. It needs no folder, so it can run beside the job."""
    changes = platform.adding(tasks)
    _apply(platform, () if dry_run else changes, progress)
    return {"status": "dry_run" if dry_run else "added", **_described(changes)}


def _apply(platform: Platform, changes: Sequence[Change], progress: Progress) -> None:
    made = 0
    for _, alike in groupby(changes, attrgetter("purpose")):
        while batch := [*islice(alike, _BATCH)]:
            platform.apply(batch)
            made += len(batch)
            if len(changes) > _BATCH:
                progress(f"Made {made:,} of {len(changes):,} changes.")


def _described(changes: Sequence[Change]) -> Summary:
    return {"changes": [change._asdict() for change in changes]}
