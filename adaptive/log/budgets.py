"""The budget by which a log is told from the others of its comparison."""

from adaptive.log.writing import Event


def stated_votes(start: Event) -> float | None:
    """Votes for each task. A team's money buys no number of them, so it has only what was asked."""
    pools = (start.get("terms") or {}).get("pools", ())
    scenario, votes = start.get("scenario"), start["votes_per_task"]
    if scenario and any(pool.get("wage") is not None for pool in pools):
        votes = scenario["budget"].get("votes_per_task")
    return None if votes is None else float(votes)
