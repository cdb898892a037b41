"""A report on a million votes against the run that made them. Give a count of tasks to resize."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import print_table

TASKS = 200_000
VOTES_PER_TASK = 5
MOST_BYTES, MOST_MEMORY = 5e6, 2e9


def measure(*words):
    """What a command prints, its seconds from start to exit, and its peak memory in bytes."""
    command = [sys.executable, "-m", "adaptive", *map(str, words), "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`{words[0]}` failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return json.loads(printed), time.perf_counter() - start, usage.ru_maxrss * unit


if __name__ == "__main__":
    tasks = int(sys.argv[1]) if sys.argv[1:] else TASKS
    rows, met = [], True
    # `fixed` is the quickest run, so the hardest to match; `delta` writes the longest log.
    for policy in ("fixed", "delta"):
        with TemporaryDirectory() as folder:
            summary, running, _ = measure(
                *("run", "mixed-difficulty", "--policy", policy, "--out", folder),
                *("--votes-per-task", VOTES_PER_TASK, "--set", f"tasks.count={tasks}"),
            )
            written, reporting, memory = measure("report", folder)
            log = Path(folder, "events.jsonl").stat().st_size
            page = Path(written["report"]).stat().st_size
        met &= page < MOST_BYTES and reporting <= running and memory < MOST_MEMORY
        times = f"{running:.1f}", f"{reporting:.1f}", f"{reporting / running:.2f}"
        sizes = f"{log / 1e6:.0f}", f"{page / 1e6:.2f}", f"{memory / 1e6:.0f}"
        rows.append((f"`{policy}`", f"{summary['votes']:,}", *times, *sizes))
    header = ("Policy", "Votes", "Run, s", "Report, s", "Ratio", "Log, MB", "Page, MB", "Peak, MB")
    print_table(header, rows)
    if not met:
        sys.exit("The page must be under 5 MB, and the report under 2 GB and as quick as the run.")
