"""Ten times the tasks, or the workers, may take at most twelve times as long.

python -m benchmarks.scaling [POLICY ...]
"""

import sys
import time
from tempfile import TemporaryDirectory

from adaptive import load_scenario, run
from adaptive.policies import POLICIES
from benchmarks.common import print_table

TASKS, WORKERS, MOST = 10_000, 1_000, 12
REPEATS = 2


def seconds(policy, tasks, workers):
    """The best of a few logged runs, in this process, so that start-up cannot hide growth."""
    changes = {"policy": policy, "tasks.count": tasks, "pools.crowd.size": workers}
    source = "halfspace" if policy.startswith("pac-") else "mixed-difficulty"
    if source == "mixed-difficulty":
        changes["budget.votes_per_task"] = 5
    times = []
    for _ in range(REPEATS):
        with TemporaryDirectory() as folder:
            start = time.perf_counter()
            run(load_scenario(source, changes), folder)
            times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    rows, missed = [], []
    for policy in sys.argv[1:] or POLICIES:
        base = seconds(policy, TASKS, WORKERS)
        more_tasks = seconds(policy, 10 * TASKS, WORKERS)
        # On the large job, or most of the larger pool would never come.
        more_workers = seconds(policy, 10 * TASKS, 10 * WORKERS)
        growth = (more_tasks / base, more_workers / more_tasks)
        rows.append((f"`{policy}`", f"{base:.2f}", *(f"{times:.1f}" for times in growth)))
        if max(growth) > MOST:
            missed.append(policy)
    print_table(("Policy", "Seconds", "Ten times the tasks", "Ten times the workers"), rows)
    if missed:
        sys.exit(f"Over {MOST} times: {', '.join(missed)}.")
