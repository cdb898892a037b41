"""Reads one column of labels by task, as the loader does for truth and known labels."""

from adaptive.io.options import ReadOptions
from adaptive.io.tasks.side_table import side_table
from adaptive.io.tasks.task_values import labels_in_table, value_role


def read_column(path, kind, options=None):
    options = options or ReadOptions()
    return labels_in_table(side_table(path, options, value_role(kind, options)), kind, options)
