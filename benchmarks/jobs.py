"""Two jobs against one, on the whole `compare` command. The target is 1.7 times as fast."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import print_table

COMPARISON = ("compare", "mixed-difficulty")  # as bundled: 4 policies × 4 budgets
# Starting up and writing the report take one core, which shows in a short comparison.
REPLICATIONS = (5, 20)


def timed(words, jobs, folder):
    """The command's seconds, and the findings that it wrote."""
    out = Path(folder, str(jobs))
    command = [sys.executable, "-m", "adaptive", *words, "--jobs", str(jobs), "--out", out]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, (out / "comparison.json").read_bytes()


def row(replications):
    words = [*COMPARISON, "--replications", str(replications)]
    with TemporaryDirectory() as folder:
        (one, expected), (two, found) = (timed(words, jobs, folder) for jobs in (1, 2))
    if found != expected:
        sys.exit("One job and two gave different results.")
    return replications, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"


if __name__ == "__main__":
    print_table(("Replications", "One job", "Two jobs", "Times as fast"), map(row, REPLICATIONS))
