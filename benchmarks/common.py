"""What the benchmarks share."""

import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import t

from adaptive.experiments.run import simulate
from adaptive.scenario.sources import load_scenario

CROWDS = Path(__file__).parents[2] / "shared" / "crowds"
REPLAY_SETS = ("bluebird", "dog", "rte", "trec", "web", "weather", "movies", "zencrowd")
ASSISTED = CROWDS.parent / "assisted"
WITH_MODELS = ("quiz", "abstracts", "stylized", "cifar")
WITH_FEATURES = ("weather", "medical-cause", "media-bias")
MIXED = ((0.5, 0.9), (0.3, 0.75), (0.2, 0.6))  # share of tasks, and the accuracy of a vote


def summary(source, changes):
    return simulate(load_scenario(source, changes)).summary


def in_parallel(function, argument_lists):
    return Parallel(-1, backend="loky")(
        delayed(function)(*arguments) for arguments in argument_lists
    )


def replicate(source, changes, seeds):
    return in_parallel(summary, [(source, {**changes, "seed": seed}) for seed in range(seeds)])


def recorded(name):
    """The source and the changes that replay one of the real sets."""
    if not CROWDS.is_dir():
        sys.exit("This benchmark needs the public vote sets in ../shared/crowds.")
    return CROWDS / name / "label.csv", {"replay.truth": str(CROWDS / name / "truth.csv")}


def files_of(name):
    """The changes that replay a set with all that it has."""
    folder = ASSISTED / name
    if not folder.is_dir():
        sys.exit("This benchmark needs the public sets in ../shared/assisted.")
    changes = {"replay.truth": str(folder / "truth.csv")}
    if name in WITH_FEATURES:
        return changes | {"replay.features": str(folder / "features.csv")}
    return changes | {"replay.models": sorted(map(str, folder.glob("model-*.csv")))}


def mean(runs, key):
    return float(np.mean([run[key] for run in runs]))


def margin(values):
    """Half the width of the 95% interval of the mean."""
    return float(t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / len(values) ** 0.5)


def cost_at_error(error, errors, costs):
    """Interpolated in log error. NaN outside the measured range."""
    order = np.argsort(errors)
    logs = np.log(np.asarray(errors)[order])
    return float(np.interp(np.log(error), logs, np.asarray(costs)[order], np.nan, np.nan))


def print_table(header, rows):
    print("| " + " | ".join(header) + " |")
    print("|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
