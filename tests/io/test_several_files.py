"""A folder, a zip or a workbook gives the votes of one long table, or names what is unclear."""

import io
import json

import openpyxl
import pytest

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes
from benchmarks.reading import zipped
from tests.support import cli, cli_json, triples

TEXTS = ["It broke.", "Love it!", "A lamp, no more.", "Came late.", "Very soft.", "It is blue."]
SAID = {
    "ines": ["bad", "good", "meh", "bad", "good", "meh"],
    "omar": ["bad", "good", "meh", "meh", "good", "meh"],
    "pia": ["bad", "good", "good", "bad", "good", "bad"],
}
BY_ID = sorted((f"t{n}", who, x) for who in SAID for n, x in enumerate(SAID[who]))
BY_TEXT = sorted((TEXTS[n], who, x) for who in SAID for n, x in enumerate(SAID[who]))


def rows(who, header="id,text,label", order=range(6)):
    return [header.split(","), *([f"t{n}", TEXTS[n], SAID[who][n]] for n in order)]


def text(table):
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in table).encode()


def book(sheets, hidden=()):
    made = openpyxl.Workbook()
    for name, table in sheets.items():
        sheet = made.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in table:
            sheet.append(row)
    made.save(file := io.BytesIO())
    return file.getvalue()


def folder(tmp_path, files):
    for name, data in files.items():
        (path := tmp_path / "votes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else text(data))
    return tmp_path / "votes"


@pytest.fixture(params=["folder", "zip", "workbook"])
def read(request, tmp_path):
    def read(tables, **options):
        path = tmp_path / "votes"
        if request.param == "folder":
            folder(tmp_path, {f"{name}.csv": table for name, table in tables.items()})
        elif request.param == "zip":
            path.write_bytes(zipped({f"out/{name}.csv": text(t) for name, t in tables.items()}))
        else:
            path.write_bytes(book(tables))
        return read_votes(path, ReadOptions(**options))

    return read


def team(header="id,text,label"):
    return {who: rows(who, header) for who in SAID}


def test_each_table_is_one_workers(read):
    votes = read(team())
    assert (triples(votes), votes.warnings) == (BY_ID, [])


@pytest.mark.parametrize(
    "headers",
    [
        ["id,text,label", "Item ID,Text,Answer", "task,Review,my verdict"],
        ["id,text,mood"] * 3,
        ["id,text,mood_ines", "id,text,Mood (Omar)", "id,text,pia mood"],
        ["id,text,Ines", "id,text,Omar", "id,text,Pia"],
        ["id,text,label", "nr,text,label", "id,text,label"],
    ],
)
def test_headers_may_differ(read, headers):
    assert triples(read({w: rows(w, h) for w, h in zip(SAID, headers, strict=True)})) == BY_ID


def test_tasks_known_only_by_their_text(read):
    tables = {who: [row[1:] for row in table] for who, table in team("id,Posting,label").items()}
    tables["omar"] = [["Label", "What they wrote"], *(row[::-1] for row in tables["omar"][:0:-1])]
    tables["pia"][1][0] = TEXTS[0].replace(" ", "\xa0")
    assert triples(read(tables)) == BY_TEXT


def test_ids_that_only_number_each_files_rows_are_not_the_tasks(read):
    tables = team() | {"pia": rows("pia", order=[0, 1, 2, 3, 5, 4])}
    for number, row in enumerate(tables["pia"][1:]):
        row[0] = f"t{number}"
    assert triples(read(tables)) == BY_TEXT


def test_a_corrected_text_keeps_its_id(read):
    tables = team()
    tables["pia"][1][1] = "It is broken."
    assert triples(read(tables)) == BY_ID


def test_one_persons_ids_have_become_floats(read):
    tables = {who: [["id", "label"], *enumerate(SAID[who])] for who in SAID}
    tables["pia"][1:] = [[f"{n}.0", x] for n, x in tables["pia"][1:]]
    assert triples(read(tables)) == [(task[1:], *rest) for task, *rest in BY_ID]


def test_a_worker_column_outranks_the_name(read):
    both = [["task", "rater", "label"], *(vote for vote in BY_ID if vote[1] != "pia")]
    assert triples(read({"May": both, "pia": rows("pia")})) == BY_ID


def test_the_texts_author_is_not_the_worker(read):
    authors = ["user", *"abcabc"]
    tables = {w: [[*r, a] for r, a in zip(t, authors, strict=True)] for w, t in team().items()}
    assert triples(read(tables)) == BY_ID


def test_wide_batches(read):
    wide = [[f"t{n}", *(SAID[who][n] for who in SAID)] for n in range(6)]
    tables = {"May": [["id", *SAID], *wide[:3]], "June": [["id", *SAID], *wide[3:]]}
    assert triples(read(tables, worker_column="ines,omar,pia")) == BY_ID


def test_any_layout_may_stand_beside_its_instructions(read):
    matrix = [["coder", *(f"t{n}" for n in range(6))], *([who, *SAID[who]] for who in SAID)]
    others = {"Read me": [["Be fair."]], "Items": [row[:2] for row in rows("pia")]}
    assert triples(read(others | {"Votes": matrix})) == BY_ID


def test_batches_of_votes_with_no_names_share_no_worker(read):
    lists = [[f"t{n}", json.dumps([n % 2, 1, 0])] for n in range(6)]
    tables = {"May": [["id", "labels"], *lists[:3]], "June": [["id", "labels"], *lists[3:]]}
    votes = read(tables, layout="anonymous")
    assert len(votes.workers) == len(votes.task) == 18


def test_notes_and_summaries_are_nobodys(read):
    others = {
        "Instructions": [["text", "label"], ["An example.", "good"]],
        "Contacts": [["Write to us, if in doubt."], ["Thank you."]],
        "Classes": [["label", "meaning"], ["good", "They like it."], ["bad", "They do not."]],
        "tasks": [row[:2] for row in rows("pia")],
        "Gold": rows("pia"),
        "final_labels": rows("pia"),
        "out": [["task", "label", "confidence", "votes"], ["t0", "bad", 0.9, 3]],
        "quentin": [["id", "text", "label"], ["t0", TEXTS[0], ""]],
    }
    votes = read(others | team())
    assert triples(votes) == BY_ID
    assert "'Gold'" in votes.warnings[0]


def test_several_questions(read):
    tables = {
        who: [["id", "text", "tone", "stars", "comment"]]
        + [[*row, len(row[2]), f"{who} on {row[0]}"] for row in table[1:]]
        for who, table in team().items()
    }
    votes = read(tables)
    assert [spec.name for spec in votes.rubric] == ["tone", "stars"]
    assert triples(votes.of(0)) == BY_ID


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        (team() | {"pia (1)": rows("pia")}, "count twice"),
        (team("id,text,tone") | {"pia": rows("pia", "id,text,clarity")}, "the same header"),
        (team() | {"pia": rows("pia")[1:]}, "same header row"),
        (team() | {"pia": [["label"], *zip(SAID["pia"])]}, "task"),
        (
            team() | {"pia": [["id", "code"], *([f"t{n}", n % 2] for n in range(6))]},
            "same header row",
        ),
    ],
)
def test_nobody_is_lost_or_counted_twice(read, tables, cause):
    with pytest.raises(InputError, match=cause):
        read(tables)


def test_a_message_names_the_table_and_its_own_row(read):
    tables = team()
    tables["omar"][2][0] = ""
    assert any("omar" in doubt and "row 3: dropped" in doubt for doubt in read(tables).warnings)


def test_hidden_files_locks_and_pictures(tmp_path):
    litter = ("~$pia.xlsx", ".~lock.pia.csv#", ".git/x.csv", "a.png", "README.txt", "b.md")
    files = dict.fromkeys(litter, b"\0\1") | {
        "empty.csv": b"",
        "ines.csv": rows("ines"),
        "omar.jsonl": "\n".join(
            json.dumps({"id": id_, "label": x}) for id_, _, x in rows("omar")[1:]
        ).encode(),
        "pia.xlsx": book({"Notes": [["Hi"]], "Work": rows("pia"), "Old": rows("ines")}, ["Old"]),
    }
    assert triples(read_votes(folder(tmp_path, files))) == BY_ID


def test_a_folder_or_a_zip_for_each_person(tmp_path):
    files = {f"{who}/labels.csv": rows(who) for who in SAID}
    assert triples(read_votes(folder(tmp_path / "a", files))) == BY_ID
    files = {f"{who}.zip": zipped({"admin.csv": text(rows(who))}) for who in SAID}
    assert triples(read_votes(folder(tmp_path / "b", files))) == BY_ID
    files = {f"{who}/{batch}.csv": rows(who) for who in SAID for batch in "ab"}
    with pytest.raises(InputError, match="do not say whose"):
        read_votes(folder(tmp_path / "c", files))


def test_a_workbook_for_each_person(tmp_path):
    classes = [["label", "meaning"], ["good", "They like it."], ["bad", "They do not."]]
    files = {f"{who}.xlsx": book({"Labels": rows(who), "Classes": classes}) for who in SAID}
    assert triples(read_votes(folder(tmp_path, files))) == BY_ID


def test_a_file_that_cannot_be_read_is_not_passed_over(tmp_path):
    files = {"ines.csv": rows("ines"), "omar.xls": b"\xd0\xcf\x11\xe0\0\0\x81"}
    with pytest.raises(InputError, match=r"omar\.xls"):
        read_votes(folder(tmp_path, files))


def test_limits_apply_to_the_whole(tmp_path, monkeypatch):
    big = text(rows("pia")) + b"\n" * 9 * 2**20
    (path := tmp_path / "votes.zip").write_bytes(zipped({"a.csv": big, "b.csv": big}))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_votes(path)
    path = folder(tmp_path, {f"{who}.csv": rows(who) for who in SAID})
    for limit, most in (("MAX_VOTES", 10), ("MAX_FILE_BYTES", 300)):
        monkeypatch.setattr(limits, limit, most)
        with pytest.raises(InputError, match=f"limit of {most} "):
            read_votes(path)


def test_people_who_each_ran_their_own_label_studio(tmp_path):
    def export(who, hour):
        return [
            {
                "id": n,
                "data": {"text": TEXTS[n]},
                "annotations": [
                    {
                        "id": n,
                        "completed_by": 1,
                        "created_at": f"2026-03-01T1{hour}:00:0{n}Z",
                        "result": [
                            {"from_name": "q", "type": "choices", "value": {"choices": [x]}}
                        ],
                    }
                ],
            }
            for n, x in enumerate(SAID[who])
        ]

    files = {f"{who}.json": json.dumps(export(who, n)).encode() for n, who in enumerate(SAID)}
    assert [(f"t{t}", *rest) for t, *rest in triples(read_votes(folder(tmp_path, files)))] == BY_ID


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder(tmp_path, {f"{who}.csv": rows(who) for who in SAID})


@pytest.mark.parametrize(
    "command",
    [
        "aggregate votes --out votes/labels.csv",
        "aggregate votes --out votes/pia.csv --overwrite",
        "next votes --votes 2 --out votes/round.csv",
        "run votes --policy fixed --votes-per-task 2 --out votes/results",
    ],
)
def test_no_table_is_written_among_the_votes(job, command):
    result = cli(*command.split())
    assert result.exit_code == 2
    assert "Write it elsewhere" in " ".join(result.stderr.split())
    assert triples(read_votes(job)) == BY_ID


def test_another_input_in_the_folder_is_no_worker(job):
    (job / "gpt.csv").write_bytes(text(rows("pia")))
    cli_json(
        "aggregate", "votes", "--model", "votes/gpt.csv", "--out", "a.csv", "--workers", "w.csv"
    )
    assert "gpt" not in (job.parent / "w.csv").read_text()


def test_a_replay_sees_a_changed_file(job):
    (job.parent / "truth.csv").write_bytes(text(rows("pia")))
    words = ("run", "votes", "--truth", "truth.csv", "--policy", "fixed", "--votes-per-task", 3)
    assert cli_json(*words, "--out", "a")["accuracy"] < 1
    for who in ("ines", "omar"):
        (job / f"{who}.csv").write_bytes(text(rows("pia")))
    assert cli_json(*words, "--out", "b")["accuracy"] == 1
