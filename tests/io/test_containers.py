"""A table reads the same in every container and encoding, and none unpacks past its limit."""

import csv
import gzip
import io
import json
import re
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.table_file import read_table
from adaptive.io.votes.reading import read_votes
from benchmarks.reading import CONTAINERS, as_csv, as_parquet, as_xlsx, zipped
from tests.support import ROOT, cli, cli_json, triples

VOTES = [("007", "ann", "cat"), ("007", "bo", "dog"), ("7", "ann", "dog")]
CSV = as_csv(VOTES)
WORDS = st.text("abXY019é猫 ,;\"'|", max_size=6).map(lambda text: f"k{text}z")
TABLES = st.dictionaries(
    st.tuples(WORDS | st.sampled_from(["007", "7", "1e3"]), WORDS),
    st.sampled_from(["cat", "mûr", "да", "a, b", "01"]),
    min_size=1,
    max_size=12,
).map(lambda votes: [(*pair, label) for pair, label in votes.items()])
WRAPS = {"bare": bytes, "gzip": gzip.compress, "zip": lambda data: zipped({"export/t": data})}


def saved(folder, data, name="votes"):
    (folder / name).write_bytes(data)
    return folder / name


def parquet_of(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("container", CONTAINERS)
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(rows=TABLES, wrap=st.sampled_from([*WRAPS]))
def test_votes_survive_the_round_trip(container, tmp_path_factory, rows, wrap):
    path = saved(tmp_path_factory.mktemp("trip"), WRAPS[wrap](CONTAINERS[container](rows)))
    assert triples(read_votes(path)) == sorted(rows)


def test_what_an_archiver_adds_is_passed_over(tmp_path):
    litter = ("export/", "__MACOSX/export/._votes.csv", "export/.DS_Store", "README.txt")
    data = zipped(dict.fromkeys(litter, b"") | {"export/votes.csv": CSV})
    assert triples(read_votes(saved(tmp_path, data))) == VOTES


def test_gzip_files_joined_end_to_end_are_read_whole(tmp_path):
    data = gzip.compress(as_csv(VOTES[:1])) + gzip.compress(as_csv(VOTES[1:]))
    assert triples(read_votes(saved(tmp_path, data))) == VOTES


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("votes.csv"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({}), "no table"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "usual method"),
        (zipped({"a.csv": CSV})[:-9], "cut short"),
        (gzip.compress(CSV)[:-9], "cut short"),
        (as_parquet(VOTES)[:-9], "Parquet.*cut short"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(CSV)))), "3 deep"),
        (tarred(), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_container_that_cannot_be_read_is_given_its_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read_votes(saved(tmp_path, data))


def test_only_votes_may_be_several_files(tmp_path):
    with pytest.raises(InputError, match=r"several files.*'a.csv'.*'b.csv'"):
        read_table(saved(tmp_path, zipped({"a.csv": CSV, "b.csv": CSV})))


def test_parquet_without_pyarrow_names_the_extra(tmp_path, monkeypatch):
    path = saved(tmp_path, as_parquet(VOTES))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"adaptive-crowd\[parquet\]"):
        read_votes(path)


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (pa.array([2**62 + 1, None]), [str(2**62 + 1), ""]),
        (pa.array([7.0, float("nan")]), ["7", ""]),
        (pa.array([0.1, 7], pa.float32()), ["0.1", "7"]),
        (pa.array(["007", None]).dictionary_encode(), ["007", ""]),
        (pa.array([7, 8]).dictionary_encode(), ["7", "8"]),
        (pa.array([b"ab", b"cd"], pa.binary(2)), ["ab", "cd"]),
        (pa.array([1_500_000_000, None], pa.duration("ns")), ["1.5", ""]),
        (pa.array([10**18 + 1, None], pa.timestamp("ns")), ["2001-09-09 01:46:40.000000001", ""]),
        (pa.array([True, False]), ["True", "False"]),
        (pa.array([["a", "b"], []]), ['["a","b"]', "[]"]),
        (pa.array([{"a": "b"}, None]), ['{"a":"b"}', ""]),
        (pa.array([datetime(2024, 1, 2, tzinfo=UTC), None]), ["2024-01-02 00:00:00+00:00", ""]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_values_keep_their_spelling(tmp_path, values, cells):
    data = parquet_of({"task": ["a", "b"], "value": values}, row_group_size=1)
    table = read_table(saved(tmp_path, data))
    assert [row[1] for _, row in table.rows()] == cells


def deflated(megabytes):
    """Raw deflate of that many spaces, made by repeating a block that refers to nothing earlier."""
    packer = zlib.compressobj(9, wbits=-15)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return block * megabytes + packer.flush()


def gzip_bomb():
    return gzip.compress(b" " * 2**20) * 950


def lying_zip(parts, name):
    """The part says that it is one space, with that space's checksum, and holds a gigabyte."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for other in parts.keys() - {name}:
            archive.writestr(other, parts[other])
        archive.writestr(name, deflated(950))
        part = archive.getinfo(name)
        part.compress_type, part.file_size, part.CRC = zipfile.ZIP_DEFLATED, 1, zlib.crc32(b" ")
    struct.pack_into("<H", file.getbuffer(), part.header_offset + 8, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def workbook_bomb():
    archive = zipfile.ZipFile(io.BytesIO(as_xlsx(VOTES)))
    return lying_zip({name: archive.read(name) for name in archive.namelist()}, "xl/workbook.xml")


def shared_text():
    return pa.DictionaryArray.from_arrays(pa.repeat(0, 50_000), ["x" * 100_000])


BOMBS = {
    "gzip": gzip_bomb,
    "nested": lambda: zipped({"a.gz": gzip.compress(gzip_bomb() * 3)}),
    "lying zip": lambda: lying_zip({}, "votes.csv"),
    "lying workbook": workbook_bomb,
    "parquet rows": lambda: parquet_of(
        {"task": pa.chunked_array([pa.repeat(7, 2**20)] * 8)}, store_schema=False
    ),
    "parquet text": lambda: parquet_of({"task": shared_text()}, store_schema=False),
    "parquet prefixes": lambda: parquet_of(
        {"task": pa.chunked_array([pa.repeat("x" * 100_000, 50)] * 100)},
        use_dictionary=False,
        column_encoding="DELTA_BYTE_ARRAY",
    ),
    "parquet list": lambda: parquet_of(
        {"task": pa.ListArray.from_arrays([0, 50_000], shared_text())}, store_schema=False
    ),
}
# VmHWM, unlike ru_maxrss, does not start from the parent's size.
MEASURED = """
import re, sys
from adaptive.io.votes.reading import read_votes
try:
    read_votes(sys.argv[1])
except ValueError as error:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
@pytest.mark.parametrize("kind", BOMBS)
def test_a_bomb_is_refused_in_little_memory(kind, tmp_path):
    path = saved(tmp_path, BOMBS[kind]())
    assert path.stat().st_size < 1.1 * 2**20
    words = [sys.executable, "-c", MEASURED, path]
    printed = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    kilobytes, message = printed.split(" ", 1)
    assert "unpacks to more than the limit" in message
    assert int(kilobytes) < 300_000


def test_neither_help_nor_a_simulation_loads_pandas(tmp_path):
    program = """
import sys
from adaptive.cli import main
for words in ("--help", "run mixed-difficulty --set tasks.count=5 --out " + sys.argv[1]):
    sys.argv[1:] = words.split()
    try:
        main()
    except SystemExit as end:
        assert not end.code
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "run"], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1251", "кошка"),
        ("latin-1", "mûr"),
        ("shift_jis", "表"),
        ("gbk", "狐狸"),
        ("iso2022_jp", "猫"),
        ("utf-16-le", "cat"),
        ("utf-16-be", "кошка"),
        ("utf-16", "кошка"),
        ("utf-32", "кошка"),
        ("utf-8-sig", "кошка"),
    ],
)
def test_a_named_encoding_is_used_without_remark(tmp_path, encoding, label):
    data = gzip.compress(as_csv([("t", "w", label)]).decode().encode(encoding))
    votes = read_votes(saved(tmp_path, data), ReadOptions(encoding=encoding))
    assert (votes.classes, votes.warnings) == ([label], [])


@pytest.mark.parametrize("name", ["klingon", "zip", "", "a\0"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="--encoding"):
        ReadOptions(encoding=name)


def test_a_wrong_encoding_is_refused_at_its_row(tmp_path):
    path = saved(tmp_path, CSV + "8,bo,да\n".encode("cp1251"))
    with pytest.raises(InputError, match="row 5: is not text in utf-8"):
        read_votes(path, ReadOptions(encoding="utf8"))


def test_a_file_that_mixes_two_encodings_is_refused(tmp_path):
    path = saved(tmp_path, CSV + "8,bo,mûr\n".encode() + "9,bo,mûr\n".encode("cp1252"))
    for encoding in (None, "cp1252"):
        with pytest.raises(InputError, match="row 5: looks like UTF-8"):
            read_votes(path, ReadOptions(encoding=encoding))


@pytest.mark.parametrize(
    "beside", ["I was charged twice for my order", 'https://a.test/?{"b":[1]}']
)
def test_other_columns_do_not_sway_the_encoding(tmp_path, beside):
    def classes(label, encoding):
        rows = "".join(f"{task}\tann\t{label}\t{beside}\n" for task in range(200))
        data = f"task\tworker\tlabel\ttext\n{rows}".encode(encoding)
        return read_votes(saved(tmp_path, data)).classes

    assert classes("✗", "utf-8") == ["✗"]
    assert classes("ação", "cp1252") == ["ação"]
    with pytest.raises(InputError, match="another encoding"):
        classes("нет", "cp1251")


@pytest.fixture
def russian(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = {f"з{n}": ("да", "нет")[n % 2] for n in range(12)}
    tables = {
        "votes": [("task", "worker", "label")]
        + [(task, f"р{w}", label) for task, label in truth.items() for w in range(3)],
        "labels": [("task", "label"), *truth.items()],
        "checks": [("task", "expert_answer"), *truth.items()],
        "features": [("task", "длина"), *((task, n) for n, task in enumerate(truth))],
        "skills": [("worker", "skill"), ("р0", 0.9)],
        "tasks": [("task",), *zip(truth)],
    }
    for name, rows in tables.items():
        with open(name, "w", encoding="cp1251", newline="") as file:
            csv.writer(file).writerows(rows)
    saved(tmp_path, (tmp_path / "labels").read_text("cp1251").encode(), "unicode")


@pytest.mark.usefixtures("russian")
@pytest.mark.parametrize(
    "command",
    [
        "aggregate votes --model labels --features features --known labels --skills skills",
        "next votes --tasks tasks --skills skills --votes 4",
        "audit labels --checked checks --tasks features --checks 12",
        "run votes --truth labels --policy fixed --votes-per-task 2",
    ],
)
def test_the_encoding_reaches_every_table_of_a_command(command):
    words = (*command.split(), "--out", "out.csv" if "skills" in command else "out")
    named = cli(*words, "--encoding", "cp1251")
    assert named.exit_code == 0, named.stderr
    assert "--encoding" not in named.stderr


@pytest.mark.usefixtures("russian")
def test_without_the_flag_each_table_is_mentioned_once():
    for table in map(Path, ("votes", "labels", "features")):
        table.write_text(
            re.sub("[а-я]+", lambda word: f"é{len(word[0])}", table.read_text("cp1251")), "cp1252"
        )
    result = cli(
        "aggregate", "votes", "--model", "labels", "--features", "features", "--out", "o.csv"
    )
    assert [result.stderr.count(f"{n}: is not UTF-8") for n in ("votes", "labels", "features")] == [
        1
    ] * 3


@pytest.mark.usefixtures("russian")
def test_a_utf8_table_beside_the_others_is_not_garbled_and_the_flag_is_logged(tmp_path):
    words = ("run", "votes", "--truth", "unicode", "--policy", "fixed", "--votes-per-task", 2)
    assert cli_json(*words, "--encoding", "cp1251", "--out", "out")["accuracy"] == 1
    first = json.loads((tmp_path / "out" / "events.jsonl").read_bytes().splitlines()[0])
    assert "--encoding cp1251" in first["command"]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((word, "cp1250") for word in ("špatně řečený", "příliš", "černý", "zły", "erős")),
        *((word, "cp1254") for word in ("yanlış", "doğru", "şikayet", "kızgın")),
    ],
)
def test_letters_that_no_western_word_has_are_refused(tmp_path, label, encoding):
    path = saved(tmp_path, f"task,worker,label\nt,w,{label}\n".encode(encoding))
    with pytest.raises(InputError, match="another encoding"):
        read_votes(path)
    assert read_votes(path, ReadOptions(encoding=encoding)).classes == [label]


def test_western_words_of_several_languages_pass(tmp_path):
    words = ["Søren", "Jürgen", "Muñoz", "opções", "così", "à côté", "Größe", "œuvre", "där"]
    rows = "".join(f"t,{word},cat\n" for word in words)
    path = saved(tmp_path, f"task,worker,label\n{rows}".encode("cp1252"))
    assert {*read_votes(path).workers} == {*words}


@pytest.mark.parametrize(("label", "other"), [("да", "cp1251"), ("čas", "cp1250"), ("€", "cp1252")])
def test_utf8_among_any_other_encoding_is_refused(tmp_path, label, other):
    path = saved(tmp_path, CSV + f"8,bo,{label}\n".encode() + f"9,bo,{label}\n".encode(other))
    with pytest.raises(InputError, match="row 5: looks like UTF-8"):
        read_votes(path, ReadOptions(encoding=other))
