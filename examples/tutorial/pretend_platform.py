"""A simulated labelling platform for docs/tutorial.md. No person cast any of its votes.

python pretend_platform.py ROUND EXPORT    adds the answers to a round to the export
python pretend_platform.py                 makes the pilot's files again, in this folder
"""

import csv
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from adaptive import load_scenario
from adaptive.supplies.marketplace.models import Model, hardness
from adaptive.supplies.marketplace.settings import ModelSettings
from adaptive.supplies.marketplace.visits import visits
from adaptive.supplies.marketplace.world import Crowd, Tasks

SEED = 4
PILOT_TASKS, PILOT_OVERLAP = 400, 5
HEADER = ("task", "worker", "label", "submitted_at", "seconds", "price")

SCENARIO = load_scenario("marketplace", {"tasks.count": 3000, "pools.crowd.size": 400})
TASKS = Tasks(SCENARIO.tasks, SEED)
CROWD = Crowd(SCENARIO.pools[0], TASKS, SEED)
NAMES = [f"ticket-{number + 1:04}" for number in range(SCENARIO.tasks.count)]
TRUTH = [(name, TASKS.classes[label]) for name, label in zip(NAMES, TASKS.truth, strict=True)]


def answers(wanted, earlier, start):
    """Rows for the votes that `wanted` counts by task. Nobody answers a task twice."""
    number = {name: place for place, name in enumerate(NAMES)}
    done = {(row["task"], row["worker"]) for row in earlier}
    for visit in visits(CROWD.settings, SEED + len(earlier)):
        if not wanted:
            return
        worker, time = CROWD.worker(visit.worker), start + timedelta(milliseconds=visit.time)
        page = [task for task in wanted if (task, worker.name) not in done]
        for task in page[: max(round(worker.stamina), 1)]:
            [label] = CROWD.labels([worker], np.array([0]), np.array([number[task]]))
            taken = CROWD.milliseconds(worker, [number[task]])
            time += timedelta(milliseconds=taken)
            stamp = f"{time:%Y-%m-%dT%H:%M:%SZ}"
            yield task, worker.name, TASKS.classes[label], stamp, round(taken / 1000, 1), 0.05
            done.add((task, worker.name))
            if left := wanted.pop(task) - 1:
                wanted[task] = left


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, mode="w"):
    with open(path, mode, encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def make_pilot(folder):
    wanted = dict.fromkeys(NAMES[:PILOT_TASKS], PILOT_OVERLAP)
    start = datetime(2026, 3, 2, 9, tzinfo=UTC)
    write(folder / "pilot.csv", [HEADER, *answers(wanted, [], start)])
    write(folder / "pilot-truth.csv", [("task", "truth"), *TRUTH[:PILOT_TASKS]])
    write(folder / "tasks.csv", [("task",), *zip(NAMES)])
    settings = ModelSettings(name="model", accuracy=0.8, overconfidence=2, shared_with_crowd=0.3)
    rows = Model(settings, TASKS, [hardness(CROWD, CROWD, TASKS)], SEED).answer(range(len(NAMES)))
    guesses = [
        (name, TASKS.classes[row.argmax()], f"{row.max():.3f}")
        for name, row in zip(NAMES, rows, strict=True)
    ]
    write(folder / "model.csv", [("task", "label", "confidence"), *guesses])


def answer_round(round_path, export_path):
    earlier = read(export_path)
    wanted = {row["task"]: int(row["votes"]) for row in read(round_path)}
    start = datetime.fromisoformat(max(row["submitted_at"] for row in earlier))
    rows = list(answers(wanted, earlier, start))
    write(export_path, rows, "a")
    write(Path(export_path).with_name("all-truth.csv"), [("task", "truth"), *TRUTH])
    print(f"Added {len(rows):,} simulated votes to {export_path}.")


if __name__ == "__main__":
    answer_round(*sys.argv[1:]) if sys.argv[1:] else make_pilot(Path(__file__).parent)
