"""Generated tables read back exactly, and no input raises anything but `InputError`."""

import csv
import io
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions, with_classes
from adaptive.io.tables.spelling import escaped
from adaptive.io.tasks.task_list import read_tasks
from adaptive.io.tasks.task_values import read_column
from adaptive.io.votes.reading import read_votes
from adaptive.scenario.inputs import feature_rows
from adaptive.supplies.marketplace.concepts import LearningSettings
from tests.support import triples_in_order

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

SAMPLES = {path.name: path.read_bytes() for path in Path(__file__).with_name("exports").glob("*_*")}
QUESTIONS = {
    "label_studio.json": ReadOptions(question="kind"),
    "zooniverse_classifications.csv": ReadOptions(question="T0", workflow="10"),
}
AWKWARD = ["007", "7", "0", "None", "NA", "Cat", "cat", "Zoë", "€5", "a b", "Lee, Ann", '5"', "#1"]
texts = st.sampled_from(AWKWARD) | st.text("ab1é ,;|\t\n\"'\\=", max_size=5).map(str.strip)
ids = texts.filter(bool)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("generated") / "table.csv"


@st.composite
def saved(draw, header, rows):
    """The table's bytes in some spelling."""
    order = draw(st.permutations(range(len(header))))
    style = draw(st.sampled_from([str, str.upper, " {} ".format]))
    lines = [[row[at] for at in order] for row in ([*map(style, header)], *rows)]
    for at in draw(st.lists(st.integers(0, len(lines)), max_size=3)):
        lines.insert(at, [""] * draw(st.sampled_from([0, len(header)])))
    title = draw(st.sampled_from([[], [["Pilot results"]], [["Pilot, March; final"], []]]))
    delimiter, end = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))

    def line(cells):
        # The writer quotes only the line breaks that its own line end has.
        csv.writer(out := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(
            map(escaped, cells)
        )
        return out.getvalue().removesuffix("\r\n")

    text = end.join(map(line, title + lines)) + draw(st.sampled_from(["", end]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    assume(encoding != "cp1252" or "éé" not in text)  # which might be Russian, and is refused
    if encoding != "cp1252" and draw(st.booleans()):
        text = unicodedata.normalize("NFD", text)
    return text.encode(encoding)


def as_written(labels, **columns):
    """Options that vouch for every awkward id and label."""
    return with_classes(ReadOptions(**columns), labels)


def are_lists(workers, labels):
    names, given = ({*map(str.strip, re.split("[,;|]", cell))} for cell in (workers, labels))
    return len(names - {""}) > 1 and len(given) > 1


def read_or_none(read, rows):
    """Only a cell with a line break, which may be rows between stray quotes, excuses an error."""
    try:
        return read()
    except InputError:
        if any("\n" in cell for row in rows for cell in row):
            return None
        raise


@seeded
@given(st.data(), st.lists(st.tuples(texts, texts, texts, texts).filter(any), max_size=8))
def test_long_tables(path, data, rows):
    rows += rows[:1]
    path.write_bytes(data.draw(saved(["task", "worker", "label", "remark"], rows)))
    kept, dropped = {}, Counter()
    for task, worker, label, _ in rows:
        if not (task and worker and label):
            dropped["no_task" if not task else "no_worker" if not worker else "no_label"] += 1
        elif (task, worker) in kept:
            dropped["repeat_pair"] += 1
        else:
            kept[task, worker] = label
    options = as_written([row[2] for row in rows], task_column="task", worker_column="worker")
    lost = dropped["no_task"] + dropped["no_worker"] + dropped["repeat_pair"]
    assume(not all(are_lists(worker, label) for _, worker, label, _ in rows))  # another layout
    assume(lost < 5)  # more may be refused
    if votes := read_or_none(lambda: read_votes(path, options, allow_empty=True), rows):
        assert triples_in_order(votes) == [(*pair, label) for pair, label in kept.items()]
        assert Counter(votes.dropped) - Counter(blank_row=3) == dropped
        assert votes.records == len(kept) + sum(votes.dropped.values())


@seeded
@given(st.data(), st.dictionaries(ids, st.tuples(texts, texts), min_size=1, max_size=6))
def test_wide_tables(path, data, labels):
    rows = [(task, *pair) for task, pair in labels.items()]
    path.write_bytes(data.draw(saved(["item", "rater_1", "rater_2"], rows)))
    cells = [(row[0], f"rater_{n}", row[n]) for row in rows for n in (1, 2) if row[n]]
    options = as_written([label for *_, label in cells], task_column="item")
    if votes := read_or_none(lambda: read_votes(path, options, allow_empty=True), rows):
        assert sorted((t, w.lower(), c) for t, w, c in triples_in_order(votes)) == sorted(cells)
        assert sorted(votes.tasks + votes.unvoted) == sorted(labels)
        assert votes.records == len(cells) + votes.dropped.get("blank_row", 0)


@seeded
@given(st.data(), st.dictionaries(ids, ids, min_size=1, max_size=6))
def test_truth_and_task_tables(path, data, truth):
    path.write_bytes(data.draw(saved(["task", "truth"], truth.items())))
    assert read_or_none(lambda: read_column(path, "truth")[0], truth.items()) in (truth, None)
    assert read_or_none(lambda: read_tasks(path), truth.items()) in (list(truth), None)


@seeded
@given(st.data(), st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=2, max_size=5))
def test_features(path, data, rows):
    written = [[f"{value:.17e}" for value in row] for row in rows]
    if data.draw(st.booleans()):
        written = [[cell.replace(".", ",") for cell in row] for row in written]
    # A reading is reused while the file's time and size stay the same.
    path = path.with_name(f"features{len(list(path.parent.iterdir()))}.csv")
    path.write_bytes(data.draw(saved(["x", "y"], written)))
    read = feature_rows(LearningSettings(features=str(path), columns=("x", "y")))
    assert list(map(tuple, read.tolist())) == rows


def read_every_way(path, options):
    with suppress(InputError):
        votes = read_votes(path, options)
        assert votes.records == len(votes.task) + sum(votes.dropped.values())
    with suppress(InputError):
        read_tasks(path, options)
    with suppress(InputError):
        read_column(path, "truth", options)
    with suppress(InputError):
        feature_rows(LearningSettings(features=str(path)))


PIECES = [b"task,worker,label\n", b"task", b"x,y\n", b"\xff\xfe", b"\xef\xbb\xbf", b"PK\x03\x04"]
PIECES += [b'[{"data":', b"```", b"null", b"1e999", *(bytes([byte]) for byte in b'",;\t\r\n1{}[]')]
junk = st.lists(st.binary(max_size=6) | st.sampled_from(PIECES), max_size=12).map(b"".join)


@seeded
@given(junk)
def test_arbitrary_bytes(path, content):
    path.write_bytes(content)
    read_every_way(path, ReadOptions())


@settings(seeded, max_examples=50)
@given(st.data(), st.sampled_from(sorted(SAMPLES)), junk)
def test_damaged_exports(path, data, name, content):
    start = data.draw(st.integers(0, len(SAMPLES[name])))
    end = start + data.draw(st.integers(0, 40))
    path.write_bytes(SAMPLES[name][:start] + content + SAMPLES[name][end:])
    read_every_way(path, QUESTIONS.get(name, ReadOptions()))
