"""Votes per second of a logged million-vote `run`, as a share of the bare loop's.

The seconds are the processor's, so that waiting for a busy machine does not count.

python -m benchmarks.speed [ROUNDS]
"""

import compileall
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.commands import measure_module, measure_run
from benchmarks.common import print_table

VOTES, TASKS, ROUNDS = 1_000_000, 200_000, 5
TARGETS = {"fixed": 1.3, "delta": 0.8, "interleave": 0.8, "auto": 1.0}
LOOPS = ("stock", "buffered")


def rate(name):
    with TemporaryDirectory() as folder:
        if name in LOOPS:
            log = Path(folder, "events.jsonl")
            loop = measure_module("benchmarks.bare_loop", VOTES, log, name)
            return VOTES / loop.processor_seconds
        run = measure_run(folder, name, TASKS, votes_per_task=VOTES / TASKS)
        return run.json["votes"] / run.processor_seconds


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else ROUNDS
    compileall.compile_dir(Path(__file__).parents[1] / "adaptive", quiet=1)  # as an install does
    # A shared machine's speed drifts, so ratios are taken within a round.
    rounds = [{name: rate(name) for name in (*LOOPS, *TARGETS)} for _ in range(count)]
    rows, missed = [], []
    for name in (*LOOPS, *TARGETS):
        shares = [[rates[name] / rates[loop] for rates in rounds] for loop in LOOPS]
        cells = [f"{median(s):.2f} ({min(s):.2f} to {max(s):.2f})" for s in shares]
        per_second = f"{round(median(rates[name] for rates in rounds), -3):,.0f}"
        rows.append((f"`{name}`", per_second, *cells, TARGETS.get(name, "")))
        if median(shares[0]) < TARGETS.get(name, 0):
            missed.append(name)
    print_table(("", "Votes a second", "Of the stock loop", "Of the buffered loop", "Target"), rows)
    if missed:
        sys.exit(f"Below the target: {', '.join(missed)}.")
