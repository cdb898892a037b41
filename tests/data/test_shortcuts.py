"""Code that is written for speed gives what the plain way gives."""

import io
import json

import numpy as np
import pytest
import scipy.special

from adaptive.data.arrays import add_rows, smallest, softmax
from adaptive.estimators.beliefs import best_labels
from adaptive.log.writing import EventLog


def test_text_cannot_fake_the_seam_between_two_lines_of_a_batch():
    file, tasks = io.BytesIO(), ['},{"event":"x"', "}\n{", '\\"},{\\"event\\":', "plain"]
    tasks += ['a",\n  "b', "],["]
    log = EventLog(file)
    log.write_rows("vote", 0.0, len(tasks), task=tasks)
    log.flush()
    assert [json.loads(line)["task"] for line in file.getvalue().splitlines()] == tasks


@pytest.mark.parametrize("count", [1, 7, 50, 80])
def test_smallest_is_the_start_of_a_stable_sort(count):
    values = np.random.default_rng(0).integers(6, size=50).astype(float)
    assert smallest(values, count).tolist() == sorted(range(50), key=values.item)[:count]


@pytest.mark.parametrize("popularity", [None, np.array([0.0, 5, 9, 5])])
def test_ties_go_to_the_prelabel_then_the_popular_then_the_first(popularity):
    rng = np.random.default_rng(0)
    scores, prelabels = rng.integers(2, size=(200, 4)).astype(float), rng.integers(-1, 4, 200)
    liked = np.zeros(4) if popularity is None else popularity
    expected = [
        max((row[c], c == prelabel, liked[c], -c) for c in range(4))[-1] * -1
        for row, prelabel in zip(scores, prelabels, strict=True)
    ]
    assert best_labels(scores, prelabels, popularity).tolist() == expected


@pytest.mark.parametrize("shape", [(0, 2), (300, 2), (300, 3, 4), (5, 100)])
def test_softmax_agrees_with_scipy_and_leaves_its_input(shape):
    given = np.random.default_rng(0).normal(0, 300, shape)
    before = given.copy()
    assert softmax(given) == pytest.approx(scipy.special.softmax(before, axis=-1))
    assert np.array_equal(given, before)


@pytest.mark.parametrize("count", [0, 50])
def test_rows_added_to_one_place_all_count(count):
    rng = np.random.default_rng(0)
    places, rows = rng.integers(7, size=count), rng.random((count, 3, 2))
    table, expected = np.ones((7, 3, 2)), np.ones((7, 3, 2))
    add_rows(table, places, rows)
    np.add.at(expected, places, rows)
    assert np.array_equal(table, expected)
