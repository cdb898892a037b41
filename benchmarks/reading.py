"""Ten times the rows may take at most twelve times as long to read, in each kind of container.

python -m benchmarks.reading [CONTAINER ...]
"""

import csv
import gzip
import io
import json
import sys
import time
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet

from adaptive.io.votes.reading import read_votes
from benchmarks.common import print_table

HEADER = ("task", "worker", "label")
ROWS, MOST, REPEATS = 10_000, 12, 3


def as_csv(rows):
    csv.writer(file := io.StringIO()).writerows([HEADER, *rows])
    return file.getvalue().encode()


def as_xlsx(rows):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (HEADER, *rows):
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def as_parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(as_records(rows)), file := io.BytesIO())
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


CONTAINERS = {
    "CSV": as_csv,
    "xlsx": as_xlsx,
    "JSON records": lambda rows: json.dumps(as_records(rows)).encode(),
    "JSON Lines": lambda rows: "\n".join(map(json.dumps, as_records(rows))).encode(),
    "Parquet": as_parquet,
    "gzip": lambda rows: gzip.compress(as_csv(rows)),
    "zip": lambda rows: zipped({"votes.csv": as_csv(rows)}),
}


def votes(count):
    labels = np.random.default_rng(0).choice(["cat", "dog", "fox"], count).tolist()
    return [(f"t{row // 5}", f"w{row % 499}", label) for row, label in enumerate(labels)]


def seconds(path, count):
    """A small file is read ten times, since a short timing can fall in a quiet moment."""
    start, readings = time.process_time(), 10 * ROWS // count
    for _ in range(readings):
        assert len(read_votes(path).task) == count
    return (time.process_time() - start) / readings


def measure(container, folder):
    """The best of each size. They take turns, as a shared machine's speed drifts."""
    files = {count: Path(folder, str(count)) for count in (ROWS, 10 * ROWS)}
    for count, path in files.items():
        path.write_bytes(CONTAINERS[container](votes(count)))
    times = [[seconds(path, count) for count, path in files.items()] for _ in range(REPEATS)]
    return np.min(times, axis=0)


if __name__ == "__main__":
    rows, missed = [], []
    for container in sys.argv[1:] or CONTAINERS:
        with TemporaryDirectory() as folder:
            small, large = measure(container, folder)
        rows.append((container, f"{large:.2f}", f"{large / small:.1f}"))
        if large / small > MOST:
            missed.append(container)
    print_table(("Container", f"CPU seconds for {10 * ROWS:,} rows", "Ten times the rows"), rows)
    if missed:
        sys.exit(f"Over {MOST} times: {', '.join(missed)}.")
