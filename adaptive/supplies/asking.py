"""Asking for work where there is no clock, and anybody may answer."""

from adaptive.data.state import ANYONE
from adaptive.engine.engine import Dealt, Engine

_MOST_WAKINGS = 1000  # in a row, with nothing bought


def ask_anyone(engine: Engine, limit: int, pool: int = 0) -> Dealt:
    """Move the clock on while the policy waits. The page is empty if waiting will not help."""
    page = engine.deal(ANYONE, limit, pool)
    for waking in range(_MOST_WAKINGS):
        if page.tasks or engine.planner.satisfied:
            break
        time = engine.planner.wake_at()
        # One more try is always due, as filling a page may itself have freed some tasks.
        if waking and time == engine.state.time:
            break
        engine.state.time = time
        page = engine.deal(ANYONE, limit, pool)
    return page
