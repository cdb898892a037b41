"""When a policy that sets its own level may reopen stopped tasks, and when it may raise it."""

from adaptive.policies.view import View

_FEW_ACTIVE = 1 / 4


def tasks_to_reopen(spare: int, follow_up: float, active: int) -> int:
    """`spare` is the votes not yet promised, and `follow_up` what an open task may still take.

    A task that is cut off with a small lead is the likeliest to be wrong, so money is kept back
    to see every open task through.
    """
    return max(int(spare / follow_up) - active, spare > 0 and not active)


def may_raise_level(view: View, spare: int, active: int) -> bool:
    """Most tasks have stopped, and the money is not just a ripple between arrivals."""
    return active <= _FEW_ACTIVE * view.n_tasks and (view.all_arrived or spare >= view.n_tasks / 4)
