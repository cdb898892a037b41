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


def seconds(policy, tasks, workers):
    """A logged run, in this process, so that start-up cannot hide growth."""
    changes = {"policy": policy, "tasks.count": tasks, "pools.crowd.size": workers}
    source = "halfspace" if policy.startswith("pac-") else "mixed-difficulty"
    if source == "mixed-difficulty":
        changes["budget.votes_per_task"] = 5
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        run(load_scenario(source, changes), folder)
        return time.perf_counter() - start


if __name__ == "__main__":
    rows, missed = [], []
    for policy in sys.argv[1:] or POLICIES:
        seconds(policy, TASKS // 10, WORKERS)  # pays for imports
        # Small runs on both sides of the large one, as a shared machine's speed drifts.
        sizes = (1, 1, 1, 10, 1, 1, 1)
        times = [seconds(policy, size * TASKS, WORKERS) for size in sizes]
        more_tasks = times.pop(sizes.index(10))
        base = sum(times) / len(times)
        # On the large job, or most of the larger pool would never come.
        more_workers = seconds(policy, 10 * TASKS, 10 * WORKERS)
        growth = (more_tasks / base, more_workers / more_tasks)
        rows.append((f"`{policy}`", f"{base:.2f}", *(f"{ratio:.1f}" for ratio in growth)))
        if max(growth) > MOST:
            missed.append(policy)
    print_table(("Policy", "Seconds", "Ten times the tasks", "Ten times the workers"), rows)
    if missed:
        sys.exit(f"Over {MOST} times: {', '.join(missed)}.")
