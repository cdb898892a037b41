"""Peak memory for 10 million votes on 2 million tasks from 100,000 workers. It needs 6 GB of disk.

python -m benchmarks.memory [POLICY ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import measure, measure_run
from benchmarks.common import print_table
from benchmarks.speed import TARGETS

TASKS, WORKERS, MOST = 2_000_000, 100_000, 2e9

if __name__ == "__main__":
    rows, missed = [], []
    for policy in sys.argv[1:] or TARGETS:
        with TemporaryDirectory() as folder:
            run = measure_run(folder, policy, TASKS, [f"pools.crowd.size={WORKERS}"])
            report = measure("report", folder)
            log = Path(folder, "events.jsonl").stat().st_size
        counts = (f"{run.json[key]:,}" for key in ("votes", "workers"))
        peaks = (f"{done.peak_bytes / 1e9:.2f} GB" for done in (run, report))
        rows.append((f"`{policy}`", *counts, f"{log / 1e9:.1f} GB", *peaks))
        print(*rows[-1], file=sys.stderr)
        if max(run.peak_bytes, report.peak_bytes) >= MOST:
            missed.append(policy)
    print_table(("Policy", "Votes", "Workers who voted", "Log", "`run`", "`report`"), rows)
    if missed:
        sys.exit(f"Over 2 GB: {', '.join(missed)}.")
