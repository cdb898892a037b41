"""Does a plan hold? It is made from a pilot of a real set, and the job is run on the rest.

python -m benchmarks.forecasts [sets | models | dog] [TRIALS]
"""

import sys
import warnings

import numpy as np

from adaptive.io import loader
from adaptive.workflows.pilot.fitting import RealJob, fitted_values, scenario_of
from adaptive.workflows.pilot.pilot import Pilot
from adaptive.workflows.planning.anchor import Anchor
from adaptive.workflows.planning.forecast import Forecast
from adaptive.workflows.planning.model import PILOT_MODEL_TASKS, JobInRounds, ScaleModel
from benchmarks.common import ASSISTED, REPLAY_SETS, WITH_MODELS, in_parallel, print_table, recorded

PILOT_TASKS, FEW_TRUTHS, MOST_JOB_TASKS = 250, 60, 2_500
BUDGETS, BUDGETS_WITH_MODELS = (2, 3, 5), (0.5, 1, 2)


def load(name):
    if name in REPLAY_SETS:
        source, changes = recorded(name)
        return loader.load(source, truth=changes["replay.truth"])
    folder = ASSISTED / name
    models = sorted(folder.glob("model-*.csv"))
    return loader.load(folder / "label.csv", truth=folder / "truth.csv", model=models)


def split(name, trial, truths):
    """The pilot, and the rest. Only tasks with truth are used; bluebird's 108 are halved."""
    warnings.simplefilter("ignore")
    data = load(name)
    order = np.random.default_rng(trial).permutation(np.flatnonzero(data.truth >= 0))
    first, rest = np.split(order, [PILOT_TASKS if len(order) > PILOT_TASKS else len(order) // 2])
    pilot = data.part(np.sort(first))
    pilot.truth[np.isin(np.sort(first), first[truths:])] = -1
    return Pilot(name, pilot), data.part(np.sort(rest[:MOST_JOB_TASKS]))


def forecast_of(pilot, tasks):
    scenario = scenario_of(pilot, fitted_values(pilot, RealJob(tasks)))
    model = ScaleModel(scenario, most_tasks=PILOT_MODEL_TASKS)
    return Forecast(model, "auto", Anchor(pilot, model))


def trial_of(name, trial, truths):
    """For each budget: the forecast, the promise, what the job got, and the error of sampling."""
    pilot, rest = split(name, trial, truths)
    if not pilot.has_truth:  # it failed the test of a random sample, so nothing is promised
        return np.full((len(BUDGETS), 4), np.nan)
    forecast = forecast_of(pilot, len(rest.truth))
    model, rows = forecast.model, []
    job = JobInRounds(model.variant("auto", trial), model.stops, rest)
    for votes in BUDGETS if name in REPLAY_SETS else BUDGETS_WITH_MODELS:
        [stage], option = model.runner.stages([job], model.stops.index(votes)), forecast.at(votes)
        real, sizes = stage.right.mean(), 1 / len(pilot.fitted_tasks) + 1 / len(rest.truth)
        # The mean gap between two samples of these sizes, from one and the same accuracy.
        sampling = (2 / np.pi * real * (1 - real) * sizes) ** 0.5
        rows.append((option.accuracy, option.at_least, real, sampling))
    return rows


def figures(trials):
    rows = np.reshape(trials, (-1, 4))
    withheld = np.isnan(rows[:, 0])
    forecast, promise, real, sampling = rows[~withheld].T
    points = (np.abs(forecast - real), sampling, forecast - real, forecast - promise)
    shares = (withheld.mean(), np.mean(real >= promise))
    return [*(f"{share:.0%}" for share in shares), *(f"{100 * p.mean():.1f}" for p in points)]


def table(names, count):
    for truths in (PILOT_TASKS, FEW_TRUTHS):
        trials = in_parallel(trial_of, [(name, n, truths) for name in names for n in range(count)])
        by_set = zip(names, np.reshape(trials, (len(names), -1)), strict=True)
        rows = [[name, *figures(own)] for name, own in [*by_set, ("All", trials)]]
        header = ("Withheld", "Promise kept", "Error", "From sampling alone", "Bias", "Margin")
        print_table((f"{truths} truths", *header), rows)


def promises_on_dog(trial, truths):
    pilot, rest = split("dog", trial, truths)
    if not pilot.has_truth:
        return False
    forecast = forecast_of(pilot, len(rest.truth))
    # A promise lies below the ceiling, so most pilots need no search.
    return forecast.anchor.ceiling("auto") > 0.85 and forecast.cheapest(0.85) is not None


def dog(count):
    for truths in (PILOT_TASKS, FEW_TRUTHS):
        promised = sum(in_parallel(promises_on_dog, [(n, truths) for n in range(count)]))
        print(f"With {truths} truths, {promised} of {count} pilots promise 85%.")


if __name__ == "__main__":
    which, count = (*sys.argv[1:], "sets")[0], int((*sys.argv[2:], 10)[0])
    dog(count) if which == "dog" else table(REPLAY_SETS if which == "sets" else WITH_MODELS, count)
