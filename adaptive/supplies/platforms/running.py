"""A live job on any platform, a pass at a time: read the answers, and say what must change."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from time import sleep
from typing import Any

from adaptive.data.answers import Answers
from adaptive.data.errors import InputError, alert
from adaptive.data.table import Table
from adaptive.engine.campaign import Campaign
from adaptive.engine.labels import LABEL_COLUMNS, Labels
from adaptive.io.files import uninterrupted
from adaptive.io.loader import load_inputs
from adaptive.io.tables.spelling import listed
from adaptive.io.writing import write_table
from adaptive.supplies.platforms.folder import Folder, Memo, opened
from adaptive.supplies.platforms.mirror import (
    Openings,
    Votes,
    counted,
    enter,
    predicted,
    sort_answers,
    take_in,
)
from adaptive.supplies.platforms.orders import Orders
from adaptive.supplies.platforms.platform import (
    EXPERT,
    Change,
    Platform,
    Settings,
    UnavailableError,
)

Summary = dict[str, Any]
Progress = Callable[[str], None]

_AFRESH_EVERY = 300.0  # seconds
_MANY_UNREADABLE = 10
_CHANGES_BETWEEN_NEWS = 200


class LiveJob:
    def __init__(self, platform: Platform, orders: Orders, folder: Folder) -> None:
        self._platform, self._orders, self._folder = platform, orders, folder
        self._warnings: list[str] = []
        self._log_size: int | None = None  # after the last ask
        self._afresh_due = 0.0
        if resuming := folder.has_log:
            self._keep_expert_price()
        flags = platform.identity() | self._orders.fixed
        if resuming:
            folder.check(flags)
        self.read(afresh=True)
        if not self._tasks:
            raise InputError("The project has no tasks. Import them first.")
        self._campaign = self._resume() if resuming else self._begin(flags)
        try:
            self._admit()
            self._given = self._load(self._campaign)
            take_in(self._campaign, self._given)
            self._follow_budget()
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
        orders, folder, classes = self._orders, self._folder, self._platform.classes()
        terms = orders.terms(len(self._tasks))
        # Bad flags and files must show before anything is saved that would hold the user to them.
        self._load(Campaign(classes, terms, seed=orders.seed, **orders.parts))
        before = [answer.id for task in self._tasks.values() for answer in task.answers]
        folder.memo = Memo(flags, before, orders.parts)
        folder.save()
        folder.log.unlink(missing_ok=True)
        return Campaign(classes, terms, seed=orders.seed, log=folder.log, **orders.parts)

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
        files = {"model": [*orders.model], "features": orders.features, "known": orders.known}
        if not any(files.values()):
            return Table(table.classes)
        tasks = [*dict.fromkeys([*self._tasks, *table.tasks])]
        try:
            given = load_inputs(tasks, table.classes, orders.reading, in_parts=False, **files)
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
        if afresh:
            self._afresh_due = time.monotonic() + _AFRESH_EVERY

    def decide(self) -> list[Change]:
        """Take in what was last read, and say what must change on the server."""
        campaign, log = self._campaign, self._folder.log
        with uninterrupted():
            self._admit()
            votes, _ = sort_answers(self._tasks, campaign.engine.table.classes)
            enter(campaign, votes, self._paid_already(votes), self._now)
            take_in(campaign, self._from_platform(votes))
            self._check_readable(votes)
            self._openings = Openings(campaign, self._orders, self._tasks, self._now)
            self._openings.withdraw()
            # Every ask is logged, so asking with nothing new to go on would fill the log overnight.
            if self._log_size != log.stat().st_size or not campaign.in_flight:
                self._openings.fill()
                self._log_size = log.stat().st_size
        if self.done and not self._is_afresh:  # a job ends only on a full reading
            self.read(afresh=True)
            return self.decide()
        wanted = Counter((held.task, held.pool) for held in campaign.open_assignments())
        return self._platform.changes(wanted)

    def _admit(self) -> None:
        campaign, had = self._campaign, set(self._campaign.engine.table.tasks)
        for name in self._platform.classes():
            if name not in campaign.engine.table.classes:
                campaign.add_class(name, time=self._now)
        if new := [task for task in self._tasks if task not in had]:
            # Ids often follow the class, and earlier tasks win ties.
            random.Random(self._orders.seed).shuffle(new)
            campaign.add_tasks(new, time=self._now)

    def _paid_already(self, votes: Votes) -> set[str]:
        """An answer that stops counting may be edited back, and is not paid for again."""
        memo = self._folder.memo
        if aside := [
            answer.id
            for task, worker in counted(self._campaign).keys() - votes.keys()
            for answer in (self._tasks[task].answers if task in self._tasks else ())
            if answer.worker == worker
        ]:
            memo.set_aside += aside
            self._folder.save()
        return {*memo.paid_before, *memo.set_aside}

    def _check_readable(self, votes: Votes) -> None:
        """An answer with no label costs nothing here, so no budget would end a stream of them."""
        memo = self._folder.memo
        before = set(memo.paid_before)
        expected = {*self._campaign.engine.table.classes, *self._orders.reading.markers}
        tasks = [
            name
            for name, task in self._tasks.items()
            for answer in task.answers
            if not (answer.skipped or answer.label in expected or answer.id in before)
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

    def _from_platform(self, votes: Votes) -> Table:
        """Its predictions and known labels, where no file or expert has spoken."""
        table, files = Table(self._campaign.engine.table.classes), self._given
        table.add_tasks([*self._tasks])
        if self._orders.predictions:
            models, doubtful = predicted(self._tasks, table)
            if not models:
                self._warn("--predictions: the project has none with one of its labels.")
            elif doubtful:
                self._warn("Predictions of no class, and scores outside 0 to 1, go unused.")
            for name, answers in models.items():
                if name not in files.question.models:
                    table.add(answers)
        settled = {task for (task, _), vote in votes.items() if vote.pool == EXPERT}
        settled.update(files.ids([*files.question.vouched]))
        known = {
            number: table.classes.index(task.known)
            for number, (name, task) in enumerate(self._tasks.items())
            if task.known in table.classes and name not in settled
        }
        table.add(Answers.of([*known], table.buyer(), [*known.values()]))
        return table

    @property
    def done(self) -> bool:
        """Nothing is out, and the policy has named no later time at which it may want votes."""
        engine = self._campaign.engine
        if engine.ledger.in_flight:
            return False
        return engine.out_of_money or engine.planner.wake_at() <= engine.state.time

    def standing(self) -> str:
        campaign, held = self._campaign, self._campaign.open_assignments()
        text = f"Spent {campaign.spent:,.2f} of {campaign.budget:,.2f}. Open votes: {len(held):,}."
        if held and all(map(self._openings.needs_somebody_new, held)):
            text += " They wait for somebody new. If nobody else will come, see --annotators."
        return text

    def pause(self) -> Summary:
        return self._written(self._campaign.labels(), "waiting")

    def finish(self) -> Summary:
        with uninterrupted():
            self._folder.mark_ending()
            reason = "budget" if self._campaign.engine.out_of_money else "finished"
            labels = self._campaign.finish(time=self._now)
        if labels.sources is None and (bare := int((labels.votes == 0).sum())):
            self._warn(f"Tasks with no vote, whose labels are guesses: {bare:,}.")
        return self._written(labels, "done") | {"stop_reason": reason}

    def _written(self, labels: Labels, status: str) -> Summary:
        rows = {row[0]: row for row in labels}
        kept = [(task, *rows[task][1:]) for task in self._tasks if task in rows]
        self._warn(*write_table(self._folder.labels, LABEL_COLUMNS, kept))
        return self.summary(status) | {"models": list(labels.models)}

    def summary(self, status: str) -> Summary:
        campaign, before = self._campaign, set(self._folder.memo.paid_before)
        votes, left_out = sort_answers(self._tasks, campaign.engine.table.classes)
        return {
            "status": status,
            "tasks": len(self._tasks),
            "classes": list(campaign.engine.table.classes),
            "votes": len(votes),
            "votes_before": sum(vote.id in before for vote in votes.values()),
            "expert_votes": sum(vote.pool == EXPERT for vote in votes.values()),
            "open_votes": campaign.in_flight,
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
        platform.read(afresh=True)
        changes = platform.undoing(folder.memo.replaced)
        _apply(platform, () if dry_run else changes, progress)
        folder.memo.replaced = {}
        folder.save()
    return {"status": "dry_run" if dry_run else "restored", **_described(changes)}


def _apply(platform: Platform, changes: Sequence[Change], progress: Progress) -> None:
    for made, change in enumerate(changes, 1):
        platform.apply(change)
        if made % _CHANGES_BETWEEN_NEWS == 0:
            progress(f"Made {made:,} of {len(changes):,} changes.")


def _described(changes: Sequence[Change]) -> Summary:
    return {"changes": [change._asdict() for change in changes]}
