"""Two jobs against one, on the whole `compare` command. The target is 1.7 times as fast.

python -m benchmarks.jobs [REPLICATIONS]
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import print_table

COMPARISON = ("compare", "mixed-difficulty")  # as bundled: 4 policies × 4 budgets
REPLICATIONS = 20
TARGET = 1.7


def timed(replications, jobs, copies=1):
    """The seconds until all the copies end, and the findings that one wrote."""
    words = [*COMPARISON, "--replications", str(replications), "--jobs", str(jobs)]
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        commands = [
            subprocess.Popen(
                [sys.executable, "-m", "adaptive", *words, "--out", Path(folder, str(copy))],
                stdout=subprocess.DEVNULL,
            )
            for copy in range(copies)
        ]
        if sum(abs(command.wait()) for command in commands):
            sys.exit("`compare` failed.")
        return time.perf_counter() - start, Path(folder, "0", "comparison.json").read_bytes()


if __name__ == "__main__":
    replications = int(sys.argv[1]) if sys.argv[1:] else REPLICATIONS
    (one, expected), (two, found) = (timed(replications, jobs) for jobs in (1, 2))
    if found != expected:
        sys.exit("One job and two gave different results.")
    # Cores slow each other down, so two separate commands show the most that two jobs could gain.
    side_by_side = timed(replications, 1, copies=2)[0]
    row = (f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}", f"{2 * one / side_by_side:.2f}")
    print_table(("One job", "Two jobs", "Times as fast", "The machine's limit"), [row])
    if one / two < TARGET:
        sys.exit(f"Two jobs must be {TARGET} times as fast as one.")
