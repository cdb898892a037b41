"""A queue with three shifts of several servers, in the marketplace and in Ciw.

Both meet Poisson arrivals and log-normal work, and serve in order of arrival. At the end of a
shift a server finishes the customer in hand, which is Ciw's `preemption=False`.
"""

import gc
import io
import math
import sys
from time import process_time

import ciw
import numpy as np
import orjson

from adaptive.experiments.run import simulate
from adaptive.scenario.scenario import Scenario
from benchmarks.common import margin, print_table

TASKS, SEEDS = 20_000, 10
MEDIAN_SECONDS, LOG_SD = 240.0, 0.6
SHIFTS = ("00:00-08:00", "08:00-16:00", "16:00-24:00")
# The servers on each shift, and the tasks in an hour. At a load of 82% a backlog grows each night.
QUEUES = [((3, 6, 5), 25.0), ((3, 6, 5), 48.0), ((12, 24, 20), 130.0), ((12, 24, 20), 192.0)]


def scenario(sizes, per_hour, seed):
    team = {
        "wage": 20.0,
        "seconds_per_answer": MEDIAN_SECONDS,
        "seconds_log_sd_between": 0,
        "seconds_log_sd_within": LOG_SD,
    }
    table = {
        "seed": seed,
        "policy": "fixed(overlap=1)",
        "tasks": {"count": TASKS, "arrival": "poisson", "per_hour": per_hour},
        "pools": {
            f"shift{number}": {**team, "shifts": [hours], "size": size}
            for number, (hours, size) in enumerate(zip(SHIFTS, sizes, strict=True))
        },
    }
    return Scenario(table, "queueing")


def timed(function, *arguments):
    gc.collect()  # or each would pay for the other's garbage
    start = process_time()
    return function(*arguments), process_time() - start


def ours(sizes, per_hour, seed):
    """The waits, and the seconds of a run without a log and of one with it."""
    job, log = scenario(sizes, per_hour, seed), io.BytesIO()
    bare, logged = timed(simulate, job)[1], timed(simulate, job, log)[1]
    arrived, waits = {}, []
    for event in map(orjson.loads, log.getvalue().splitlines()):
        if event["event"] == "task_arrived":
            arrived[event["task"]] = event["time"]
        elif event["event"] == "page_assigned":
            waits.append(event["time"] - arrived[event["tasks"][0]])
    return waits, bare, logged


def theirs(sizes, per_hour, seed):
    ends = [8 * 3600.0 * (number + 1) for number in range(len(SHIFTS))]
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(per_hour / 3600)],
        service_distributions=[ciw.dists.Lognormal(math.log(MEDIAN_SECONDS), LOG_SD)],
        number_of_servers=[ciw.Schedule([*sizes], ends, preemption=False)],
    )
    ciw.seed(seed)
    simulation = ciw.Simulation(network)
    simulation.simulate_until_max_customers(TASKS, method="Finish")
    return [record.waiting_time for record in simulation.get_all_records()]


def main(seeds=SEEDS):
    waits, times = [], []
    for sizes, per_hour in QUEUES:
        busy = per_hour * MEDIAN_SECONDS * math.exp(LOG_SD**2 / 2) / 3600
        load = f"{'/'.join(map(str, sizes))} at {busy / np.mean(sizes):.0%}"
        runs = [
            (ours(sizes, per_hour, seed), timed(theirs, sizes, per_hour, seed))
            for seed in range(seeds)
        ]
        for name, measure in {"mean": np.mean, "p95": lambda w: np.quantile(w, 0.95)}.items():
            a, b = np.array([[measure(run[0]) for run in pair] for pair in runs]).T
            agree = abs(a.mean() - b.mean()) <= math.hypot(margin(a), margin(b))
            cells = (f"{each.mean():.1f} ± {margin(each):.1f}" for each in (a, b))
            waits.append((load, name, *cells, "yes" if agree else "NO"))
        bare, logged, rival = np.median([[*own[1:], other[1]] for own, other in runs], axis=0)
        cells = (f"{own:.2f} ({rival / own:.2f}×)" for own in (bare, logged))
        times.append((load, f"{rival:.2f}", *cells))
    print_table(
        ("Servers and load", "Wait, seconds", "Ours", f"Ciw {ciw.__version__}", "Agree"), waits
    )
    print_table(
        ("Servers and load", "Ciw, CPU seconds", "Ours (speed)", "Ours with a full log"), times
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
