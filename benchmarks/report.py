"""A report on a million votes against the run that made them. Give a count of tasks to resize."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import measure, measure_run
from benchmarks.common import print_table

TASKS = 200_000
MOST_BYTES, MOST_MEMORY = 5e6, 2e9


if __name__ == "__main__":
    tasks = int(sys.argv[1]) if sys.argv[1:] else TASKS
    rows, met = [], True
    # `fixed` is the quickest run, so the hardest to match; `delta` writes the longest log.
    for policy in ("fixed", "delta"):
        with TemporaryDirectory() as folder:
            run, report = measure_run(folder, policy, tasks), measure("report", folder)
            log = Path(folder, "events.jsonl").stat().st_size
            page = Path(report.json["report"]).stat().st_size
        running, reporting, memory = run.seconds, report.seconds, report.peak_bytes
        met &= page < MOST_BYTES and reporting <= running and memory < MOST_MEMORY
        times = f"{running:.1f}", f"{reporting:.1f}", f"{reporting / running:.2f}"
        sizes = f"{log / 1e6:.0f}", f"{page / 1e6:.2f}", f"{memory / 1e6:.0f}"
        rows.append((f"`{policy}`", f"{run.json['votes']:,}", *times, *sizes))
    header = ("Policy", "Votes", "Run, s", "Report, s", "Ratio", "Log, MB", "Page, MB", "Peak, MB")
    print_table(header, rows)
    if not met:
        sys.exit("The page must be under 5 MB, and the report under 2 GB and as quick as the run.")
