"""Which pool a policy turns to."""

from adaptive.data.errors import InputError
from adaptive.policies.view import View


def people_named(view: View, name: str | None) -> int:
    pool = view.pool_named(name)
    if view.roles[pool] == "model":
        raise InputError(
            f"The pool {name!r} is a model, and this policy needs votes. Name a pool of people, "
            f"or buy the model's labels with fixed(pool={name})."
        )
    return pool


def with_role(view: View, *roles: str) -> list[int]:
    return [pool for pool in view.pools if view.roles[pool] in roles]


def expert_pool(view: View, name: str | None, crowd: int = 0) -> int:
    """The named pool, or else the dearest of experts, or else the dearest of people."""
    if name is not None:
        return people_named(view, name)
    pools = with_role(view, "expert") or [crowd, *with_role(view, "crowd")]
    return max(pools, key=lambda pool: view.price(pool, "correct_label"))


def dearest_model(view: View, most: int) -> int | None:
    """Of those that cost at most `most` for a task, and that the budget covers for every task."""
    pools = [
        pool
        for pool in with_role(view, "model")
        if view.price(pool, "model") <= min(most, view.budget_for(pool) // view.expected_tasks)
    ]
    return max(pools, key=lambda pool: view.price(pool, "model"), default=None)
