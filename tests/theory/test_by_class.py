import numpy as np

from adaptive.theory.by_class import scored_by_class


def test_counts_worked_by_hand():
    table = scored_by_class("abcd", np.array([0, 0, 0, 1, 0]), np.array([0, 0, 1, 1, 2]))
    assert {name: tuple(row.values()) for name, row in table.items()} == {
        "a": (2, 4, 1.0, 0.5, False),
        "b": (2, 1, 0.5, 1.0, False),
        "c": (1, 0, 0.0, None, False),
        "d": (0, 0, None, None, False),
    }


def test_a_truth_outside_the_classes_lowers_precision():
    row = scored_by_class("a", np.array([0, 0]), np.array([0, -2]))["a"]
    assert (row["tasks"], row["recall"], row["precision"]) == (1, 1.0, 0.5)
