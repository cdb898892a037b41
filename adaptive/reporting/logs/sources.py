"""What each pool and each model cost, and what it was worth."""

from dataclasses import dataclass

from adaptive.data.terms import RESERVED
from adaptive.reporting.logs.runs import Run


@dataclass
class Source:
    """`role` is a pool's, or another `source` of labels. Only pools and models have a `name`."""

    role: str
    name: str = ""
    answers: int | None = None
    spent: float | None = None
    decided: int | None = None  # labels
    accuracy: float | None = None
    weight: float | None = None


def sources(run: Run) -> list[Source]:
    """The dearest first. A log that is cut off gives only answers and money."""
    found: dict[tuple[str, str], Source] = {}

    def source(role: str, name: str = "") -> Source:
        return found.setdefault((role, name), Source(role, name))

    def named(name: str) -> Source:
        return source(name) if name in RESERVED else source("model", name)

    spend, summary = run.detail.spend, run.summary
    for pool, curve in spend.by_pool.items():
        bought = source(spend.roles.get(pool, "crowd"), pool)
        bought.answers, bought.spent = spend.answers[pool], curve[-1]
    for model in summary.get("models") or ():
        row = named(str(model["name"]))
        row.answers, row.accuracy, row.weight = model["tasks"], model["accuracy"], model["weight"]
    for name, labels in (summary.get("labels_by_source") or {}).items():
        # The log says that the crowd decided a label, but not which of its pools.
        pools = [row for row in found.values() if row.role == name]
        (pools[0] if len(pools) == 1 else named(name)).decided = labels
    return sorted(found.values(), key=lambda row: -(row.spent or 0))
