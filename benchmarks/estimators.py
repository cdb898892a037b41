"""Label error of every block estimator on every crowd model, at equal votes."""

import numpy as np
from threadpoolctl import threadpool_limits

from adaptive.data.votes import count_pairs
from adaptive.estimators import make_estimator
from adaptive.estimators.block import Block
from adaptive.supplies.draws import stream, uniforms
from adaptive.supplies.marketplace.crowds import make_crowd
from adaptive.supplies.marketplace.crowds.model import TRAIT_DRAWS
from benchmarks.common import margin, print_table

ESTIMATORS = ("usvt", "neighbourhood", "sort-and-smooth", "block-model")
MODELS = (
    "one-coin",
    "confusion",
    "difficulty",
    "types",
    "monotone",
    "gaussian",
    "logistic",
    "low-rank",
    "function",
)
CROWDS = {
    **{f"`{name}`": {"model": name} for name in MODELS},
    "Identical workers": {"model": "one-coin", "worker": 0.65},
    "Spammer-hammer": {
        "worker": {"values": [1.0, 0.5], "shares": [0.3, 0.7]},
        "task": {"values": [1.0, 0.75, 0.625]},
    },
    "60% spammers": {"spammers": 0.6},
    "40% one answer": {"one_answer": 0.4},
    "30% adversaries": {"adversaries": 0.3},
}
LAYOUTS = (((32, 32), 1.0), ((64, 8), 1.0), ((32, 32), 0.25))  # tasks × workers, and p_obs
BLOCKS = 100


def draw_block(model, shape, p_obs, rng, n_classes=2):
    """A block of fresh tasks and workers, and its true answers, which are equally likely."""
    truth = rng.integers(n_classes, size=shape[0])
    tasks = model.task_traits(uniforms(rng, shape[0], TRAIT_DRAWS))
    workers = model.worker_traits(uniforms(rng, shape[1], TRAIT_DRAWS))
    chances = np.stack([model.probabilities(truth, tasks, w, n_classes) for w in workers], axis=1)
    labels = (chances.cumsum(axis=2)[..., :-1] < rng.random((*shape, 1))).sum(axis=2)
    row, column = np.nonzero(rng.random(shape) < p_obs)
    return Block(row, column, labels[row, column], shape, n_classes, p_obs), truth


def label_error(support, truth):
    """A tie counts as a fair draw among the leaders."""
    leaders = support >= support.max(axis=1, keepdims=True) - 1e-9
    return 1 - float(np.mean(leaders[np.arange(len(truth)), truth] / leaders.sum(axis=1)))


def estimates(estimator, blocks):
    """In turn, as in a campaign, so that the fallback can judge the crowd by all blocks so far."""
    previous = None
    for block, truth in blocks:
        previous = estimator.estimate_block(block, previous)
        yield previous, truth


def errors(estimator, blocks):
    return np.array([label_error(e.support, truth) for e, truth in estimates(estimator, blocks)])


def majority_errors(blocks):
    counts = [(count_pairs(b.row, b.label, (b.shape[0], b.n_classes)), t) for b, t in blocks]
    return np.array([label_error(support, truth) for support, truth in counts])


def cell(measured, majority):
    """Marked when the paired 95% interval of the difference from majority leaves out zero."""
    difference, text = measured - majority, f"{measured.mean():.3f}"
    if abs(difference.mean()) <= margin(difference) + 1e-12:
        return text
    return f"**{text}**" if difference.mean() < 0 else f"{text}†"


def table_row(name, shape, p_obs):
    model, rng = make_crowd(CROWDS[name], 2, name), stream(0, name, *shape)
    blocks = [draw_block(model, shape, p_obs, rng) for _ in range(BLOCKS)]
    majority = majority_errors(blocks)
    cells = [
        " / ".join(
            cell(errors(make_estimator(estimator, {"fallback": fallback}), blocks), majority)
            for fallback in (True, False)
        )
        for estimator in ESTIMATORS
    ]
    usvt = make_estimator("usvt")
    denoised = np.mean([estimate.fallback is None for estimate, _ in estimates(usvt, blocks)])
    return [name, f"{majority.mean():.3f} ± {margin(majority):.3f}", *cells, f"{denoised:.0%}"]


def main():
    print("Label error with the fallback on / off. Bold beats majority, and † loses to it.\n")
    header = ["Crowd", "`majority`", *(f"`{name}`" for name in ESTIMATORS), "Denoised"]
    for shape, p_obs in LAYOUTS:
        votes = f"{shape[1] * p_obs:g} votes per task"
        print(f"### {shape[0]} tasks × {shape[1]} workers, p_obs = {p_obs:g}: {votes}\n")
        print_table(header, (table_row(name, shape, p_obs) for name in CROWDS))


if __name__ == "__main__":
    with threadpool_limits(1):  # threads only slow matrices this small
        main()
