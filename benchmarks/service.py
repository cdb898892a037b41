"""A team under a daily peak: the share on time, and the accuracy gained over one vote each.

Usage: python -m benchmarks.service [SEEDS]. The first row has staff for two votes a task, a peak of
1.6 times the mean, and two hours for each task. Each other row changes what it names.
"""

import math
import sys

import numpy as np

from adaptive.experiments.run import simulate
from adaptive.scenario.scenario import Scenario
from benchmarks.common import in_parallel, margin, print_table

PROFILE = [1 - 0.6 * math.cos(2 * math.pi * hour / 24) for hour in range(24)]
ONE_VOTE = "fixed(overlap=1)"
POLICIES = ("fixed(overlap=2, in_turn=true)", "fixed(overlap=2)", "interleave", "auto")
MIXED = {"worker": {"mean": 0.85, "sd": 0.08}, "task": {"values": [1, 0.75], "shares": [0.7, 0.3]}}
CASES = {
    "Six people": {},
    "Due in half an hour": {"due": 0.5},
    "Due in 8 hours": {"due": 8},
    "2 people": {"people": 2},
    "3 people": {"people": 3},
    "20 people": {"people": 20},
    "Five classes": {"classes": 5},
    "Alike, and 80% right": {"skill": {"worker": 0.8, "task": 1.0}},
    "95% right": {"skill": {"worker": {"mean": 0.95, "sd": 0.02}, "task": 1.0}},
    "Three shifts of six": {"shifts": ("00:00-08:00", "08:00-16:00", "16:00-24:00")},
    "Staff for 1.3 votes": {"votes": 1.3},
    "Staff for 0.8 votes": {"votes": 0.8},
}


def service(people=6, due=2, votes=2, classes=2, skill=MIXED, shifts=("00:00-24:00",), tasks=2400):
    """A scenario of two days, whose pace gives the team time for `votes` on each task."""
    per_hour = tasks / 48
    spread = 0.6  # of the log seconds; `seconds_per_answer` is the median
    team = {
        "size": people,
        "wage": 20,
        "skill": skill,
        "seconds_per_answer": 3600 * people / (votes * per_hour) / math.exp(spread**2 / 2),
        "seconds_log_sd_between": 0,
        "seconds_log_sd_within": spread,
    }
    return {
        "format": 1,
        "tasks": {
            "count": tasks,
            "classes": classes,
            "arrival": "poisson",
            "per_hour": per_hour,
            "profile": PROFILE,
            "due_hours": due,
        },
        "pools": {f"team{n}": team | {"shifts": [shift]} for n, shift in enumerate(shifts)},
    }


def run(case, policy, seed):
    changes = {"policy": policy, "seed": seed, "estimator": "auto"}
    summary = simulate(Scenario(service(**case), "service", changes)).summary
    return summary["on_time_share"], summary["accuracy"]


def row(name, seeds):
    one, *others = (
        100 * np.array(in_parallel(run, [(CASES[name], policy, seed) for seed in range(seeds)]))
        for policy in (ONE_VOTE, *POLICIES)
    )
    cells = [f"{one[:, 0].mean():.1f}%, {one[:, 1].mean():.1f}% right"]
    for runs in others:
        gain = runs[:, 1] - one[:, 1]
        cells.append(f"{runs[:, 0].mean():.1f}%, {gain.mean():+.1f} ± {margin(gain):.1f}")
    return [name, *cells]


def main(seeds=5):
    print("The share on time, and the points of accuracy above one vote each\n")
    header = ["Case", *(f"`{policy}`" for policy in (ONE_VOTE, *POLICIES))]
    print_table(header, (row(name, seeds) for name in CASES))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
