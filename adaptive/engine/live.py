"""The campaign that a live service drives, and can rebuild from its log."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from adaptive.data.assistance import Assistance
from adaptive.data.errors import InputError, alert
from adaptive.data.settings import build, values_of
from adaptive.data.state import CampaignState
from adaptive.data.terms import Terms
from adaptive.engine import arguments, journal
from adaptive.engine.base import make_parts
from adaptive.engine.books import Books
from adaptive.engine.labels import Labels
from adaptive.engine.log_file import LogFile
from adaptive.engine.rerun import DivergedError, Transcript, calls, logged_page
from adaptive.estimators import make_estimator
from adaptive.estimators.estimator import Estimator
from adaptive.io import ReadOptions
from adaptive.io.assistance import Aids
from adaptive.io.bought import read_as_given
from adaptive.io.tables.frames import Data
from adaptive.log.reading import scan, scan_to_cut
from adaptive.log.writing import FORMAT, Event, EventLog
from adaptive.policies import DEFAULT_POLICY, make_policy
from adaptive.policies.policy import Policy

Method = TypeVar("Method", bound=Callable[..., Any])


def _whole(method: Method) -> Method:
    @wraps(method)
    def call(self: "Campaign", *given: Any, **named: Any) -> Any:
        with self._call():
            return method(self, *given, **named)

    return cast(Method, call)


class Campaign(Books):
    """A live labelling job. With `log`, it can be resumed after a crash. It is not thread-safe."""

    def __init__(
        self,
        classes: Sequence[str],
        terms: Terms,
        *,
        policy: Policy | str = DEFAULT_POLICY,
        estimator: Estimator | str | None = None,
        seed: int = 0,
        log: str | Path | None = None,
    ) -> None:
        self._file = None if log is None else LogFile(Path(log))
        self._final: Labels | None = None
        self._calling = self._changing = False
        try:
            if self._file and self._file.path.exists() and self._file.path.stat().st_size:
                raise InputError(f"{log} exists. Use Campaign.resume(), or name another log.")
            events = EventLog(self._file, header={"format": FORMAT})
            super().__init__(
                classes, terms, policy=policy, estimator=estimator, seed=seed, log=events
            )
        except BaseException:
            self.close()
            raise

    @classmethod
    def resume(
        cls,
        log: str | Path,
        *,
        policy: Policy | str | None = None,
        estimator: Estimator | str | None = None,
    ) -> Self:
        """Rebuild a campaign from its log, and go on writing to it.

        The logged policy goes through its decisions again, and so ends in the same state. A
        `policy` or `estimator` that is given takes over from the votes as they stand instead. So
        does the logged one, if another version of it decides otherwise.
        """
        path = Path(log)
        if not path.is_file():
            raise InputError(f"{path}: there is no such log.")
        file = LogFile(path)
        try:
            return cls._resume(file, policy, estimator)
        except BaseException:
            file.close()
            raise

    @classmethod
    def _resume(
        cls, file: LogFile, policy: Policy | str | None, estimator: Estimator | str | None
    ) -> Self:
        path, starts, ends = file.path, list[Event](), list[Event]()
        marks = dict.fromkeys(("run_started", "policy_replaced"), starts.append)
        cut = scan_to_cut(path, marks | {"run_finished": ends.append})
        if not starts and not cut:
            raise InputError(
                f"{path}: has no whole line, so no job began. Delete it, and make a new Campaign."
            )
        if not starts or starts[0]["source"]["kind"] != "live":
            raise InputError(f"{path}: is not the log of a live campaign.")
        same = None if policy or estimator else cls._rebuild(path, starts[0], len(starts))
        campaign = same or cls._rebuild(path, starts[0], 0)
        if campaign is None:
            raise InputError(f"{path}: its pages break its own terms. Restore it from a copy.")
        if not same:
            campaign._adopt(*_parts(starts[-1], policy, estimator), starts[0]["policy_seed"])
        campaign._file = file
        if ends:
            campaign._final, _ = campaign._end(ends[0]["time"])
            campaign.close()
            return campaign
        file.mend(cut)
        campaign._log.send_to(file)
        campaign._courier.outbox.wants_decisions = True
        if not same:
            parts = journal.parts(campaign._policy, campaign._beliefs.estimator)
            journal.note(campaign._log, campaign._state, "policy_replaced", **parts)
        return campaign

    @classmethod
    def _rebuild(cls, path: Path, first: Event, exact_from: int) -> Self | None:
        """Pages are copied from the log until its `exact_from`th policy starts, counting from 1.

        None if a page comes out otherwise than it was logged.
        """
        transcript = Transcript()
        seed, terms = first["policy_seed"], build(Terms, first["terms"], f"{path}: terms")
        campaign = cls(first["classes"], terms, policy=transcript, seed=seed)
        begun: list[Event] = []

        def start(event: Event) -> None:
            begun.append(event)
            if len(begun) == exact_from:
                campaign._adopt(*_parts(event, None, None), seed)

        def before_ask(event: Event) -> None:
            page, index = logged_page(event), campaign._state.task_index
            transcript.items = [(index[task], kind) for task, kind in page if kind != "gold"]
            transcript.gave_gold = len(transcript.items) < len(page)

        handlers = {"run_started": start, "policy_replaced": start}
        try:
            scan(path, calls(campaign, before_ask) | handlers)
        except DivergedError:
            return None
        return campaign

    def _room_for_anyone(self, pool: int, limit: int) -> int:
        """A page that was logged stands, though the version that dealt it knew no such limit."""
        copied = isinstance(self._policy, Transcript)
        return limit if copied else super()._room_for_anyone(pool, limit)

    def _check_usable(self) -> None:
        if self._file and self._file.failed:
            raise InputError(
                f"A call failed before {self._file.path} had it. Mend the cause, such as a full "
                "disk, and use Campaign.resume()."
            )

    def _at(self, time: float | None) -> CampaignState:
        self._check_usable()
        state = super()._at(time)
        self._changing = True
        return state

    @contextmanager
    def _call(self) -> Iterator[None]:
        """All of a call reaches the log, or none. If it fails half way, only the log counts."""
        file = self._file
        if file is None or self._calling:
            yield
            return
        self._check_usable()
        self._calling, self._changing = True, False
        try:
            file.hold()
            yield
            file.commit(self._state.time)
        except BaseException:
            file.drop()
            if self._changing:
                file.failed = True
                file.close()
            raise
        finally:
            self._calling = False

    add_tasks = _whole(Books.add_tasks)
    add_gold = _whole(Books.add_gold)
    add_class = _whole(Books.add_class)
    top_up = _whole(Books.top_up)
    ask = _whole(Books.ask)
    tell = _whole(Books.tell)
    record = _whole(Books.record)
    amend = _whole(Books.amend)
    expire = _whole(Books.expire)
    expire_older_than = _whole(Books.expire_older_than)
    exhaust = _whole(Books.exhaust)
    leave = _whole(Books.leave)
    votes = _whole(Books.votes)
    open_assignments = _whole(Books.open_assignments)

    def add_inputs(self, *, model: Data = None, features: Data = None, known: Data = None) -> None:
        """Take in what is already paid for, for tasks that have arrived. On an error, none of it.

        Answers under a model's name join its earlier ones, and replace those for the same tasks.
        """
        state, reading = self._at(None), ReadOptions()
        aids = Aids.of(model, features, known, reading)
        given, _, _, warnings = read_as_given(
            aids, reading, state.task_ids, state.classes, state.classes, closed=True
        )
        if given.features:
            arguments.features(given.features.values[:1], 1, state.store.features)
        self._loggable(given.models)
        alert(warnings)
        # In the order of the log, so that a resumed policy hears the same news.
        with self._call():
            for name, rows in given.models.items():
                self._assist(Assistance({name: rows}))
            self._assist(Assistance(features=given.features, known=given.known))

    def labels(self) -> Labels:
        """The labels as they stand. Looking changes no later decision."""
        return super().labels() if self._final is None else self._final

    def finish(self, *, time: float | None = None) -> Labels:
        """End the job for good: release what is still assigned, and log the final labels."""
        with self._call():
            labels, satisfied = self._end(time)
            journal.checkpoint(self._log, self._state, 0, {})
            ledger = self._state.ledger
            reason = "budget" if ledger.left < ledger.cheapest else "stopped"
            facts = {"mode": "live", "overrun": self.overrun}
            self._summarise(labels, "finished" if satisfied else reason, facts)
        self._final = labels
        self.close()
        return labels

    def close(self) -> None:
        """Let go of the log, which can be resumed later."""
        self._ended = True
        if self._file:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()


def _parts(
    logged: Event, policy: Policy | str | None, estimator: Estimator | str | None
) -> tuple[Policy, Estimator]:
    """The logged parts, but for those that are given. A new policy brings its own estimator."""
    was = logged["policy"]
    made_again = was["settings"] is None and values_of(type(policy)) == was["name"]
    if policy is None or made_again:
        policy = policy or make_policy(*_recipe(logged, "policy"))
        estimator = estimator or make_estimator(*_recipe(logged, "estimator"))
    return make_parts(policy, estimator)


def _recipe(logged: Event, role: str) -> tuple[str, dict[str, Any]]:
    part = logged[role]
    if part["settings"] is None:
        raise InputError(
            f"The log does not know the settings of {part['name']}, which was given as an "
            f"object. Make it again, and pass it to resume() as {role}=."
        )
    return part["name"], part["settings"]
