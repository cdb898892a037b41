"""Carries what a policy leaves in its outbox to the log, and to whoever watches."""

from collections.abc import Callable
from types import TracebackType

from adaptive.data.errors import blame
from adaptive.data.state import CampaignState
from adaptive.engine import journal
from adaptive.engine.decisions import DecisionLog
from adaptive.log.writing import EventLog
from adaptive.policies.outbox import ClosedBlock, Decision, Outbox


class Courier:
    """The log and the watchers may know the truth, so no policy must be able to reach this."""

    def __init__(self, state: CampaignState, log: EventLog) -> None:
        self.outbox = Outbox()
        self.outbox.wants_decisions = log.detailed
        self.on_block: Callable[[ClosedBlock], None] | None = None
        self.on_decision: Callable[[Decision], None] | None = None
        self._log = log
        self._decisions = DecisionLog(state, log)

    def deliver(self) -> None:
        log, records = self._log, self.outbox.copy()
        self.outbox.clear()
        for record in records:
            if isinstance(record, Decision):
                if self.on_decision:
                    self.on_decision(record)
                if log.detailed:
                    self._decisions.add(record)
            elif isinstance(record, ClosedBlock):
                if self.on_block:
                    self.on_block(record)
                journal.block_closed(log, record)
            elif log.detailed:
                log.write("policy_adjusted", **record._asdict())


class PolicyCall(blame):
    """The context of every call into a policy. The outbox is emptied as it ends."""

    def __init__(self, policy: object, courier: Courier) -> None:
        super().__init__(policy)
        self._courier = courier

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._courier.outbox:
            self._courier.deliver()
        if error is not None:
            super().__exit__(kind, error, trace)
