from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from adaptive.theory.agreement import krippendorff_alpha

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": a row for each observer.
PUBLISHED = [
    (["0100000010", "1110010000"], 0.095),
    (["aabbdcccedda", "babbbccceddd"], 0.692),
    (["123321412...", "1233224125.3", ".3332342251.", "12332441251."], 0.743),
]


@pytest.mark.parametrize(("observers", "alpha"), PUBLISHED)
def test_krippendorffs_worked_examples(observers, alpha):
    votes = [(unit, ord(v)) for row in observers for unit, v in enumerate(row) if v != "."]
    assert krippendorff_alpha(*np.array(votes).T) == pytest.approx(alpha, abs=5e-4)


@pytest.mark.parametrize("seed", range(10))
def test_it_is_what_listing_every_pair_gives(seed):
    rng = np.random.default_rng(seed)
    task = rng.integers(25, size=60)
    label = np.where(rng.random(60) < seed / 10, task % 4, rng.integers(4, size=60))
    units = [unit for unit in (label[task == t].tolist() for t in range(25)) if len(unit) > 1]
    values = [value for unit in units for value in unit]
    within = sum((a != b) / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    between = np.mean([a != b for a, b in permutations(values, 2)])
    assert krippendorff_alpha(task, label) == pytest.approx(1 - within / len(values) / between)


@pytest.mark.parametrize(
    ("task", "label"), [([], []), ([0, 1], [0, 1]), ([0, 0], [1, 1]), ([0, 0, 1], [0, 0, 1])]
)
def test_it_is_undefined_without_pairs_or_without_variety(task, label):
    assert krippendorff_alpha(np.array(task, int), np.array(label, int)) is None


@pytest.mark.parametrize(
    ("metric", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_each_metric_matches_krippendorffs_worked_example(metric, published):
    """From Computing Krippendorff's Alpha-Reliability (2011): four observers and twelve units."""
    observers = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    votes = [(n, int(v) - 1) for row in observers for n, v in enumerate(row) if v != "."]
    assert krippendorff_alpha(*np.transpose(votes), metric) == pytest.approx(published, abs=5e-4)


def test_interval_alpha_uses_the_places_of_the_labels():
    task, label, values = np.repeat(range(3), 2), np.array([0, 1, 1, 1, 2, 1]), np.array([0, 1, 9])
    said = values[label]
    expected = np.square(said - said[:, None]).sum() / 30
    alpha = krippendorff_alpha(task, label, "interval", values)
    assert alpha == pytest.approx(1 - (1 + 0 + 64) / 3 / expected)


def test_summevals_coherence():
    path = Path(__file__).parents[3] / "shared" / "judged" / "summeval" / "label.csv"
    if not path.exists():
        pytest.skip("needs the public votes")
    votes = pd.read_csv(path).query("question == 'coherence'")
    task, label = votes.task.to_numpy(), votes.label.to_numpy()
    assert krippendorff_alpha(task, label) == pytest.approx(0.150, abs=5e-4)
    assert krippendorff_alpha(task, label, "interval") == pytest.approx(0.559, abs=5e-4)
