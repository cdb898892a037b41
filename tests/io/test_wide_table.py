"""Wide tables, and telling them from long ones."""

import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.votes.reading import read_votes


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "votes.csv").write_text(text)
        return read_votes(tmp_path / "votes.csv", ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    ("text", "workers", "refusal"),
    [
        ("id,Rater 1,Rater 2,label\n1,x,y,x\n2,y,,y\n", ["Rater 1", "Rater 2"], None),
        (",coderA,coderB\n1,x,y\n2,y,\n", ["coderA", "coderB"], None),
        ("id,rater1,rater2\n1,question,answer\n2,answer,\n", ["rater1", "rater2"], None),
        ("id,rater1,rater2,boss\n1,x,y,x\n2,y,,y\n", ["rater1", "rater2"], "'boss' may hold"),
        ("Pilot\nitem,url,ann,bo\n1,a,x,y\n2,b,y,\n", ["ann", "bo"], "read in several ways"),
        ("id,ann,bo\n1,question,answer\n2,answer,\n", ["ann", "bo"], "read in several ways"),
    ],
)
def test_raters_are_found(read, text, workers, refusal):
    flag = ",".join(workers) if refusal else None
    if refusal:
        with pytest.raises(InputError, match=f"{refusal}.*--worker-column '{flag}'"):
            read(text)
    votes = read(text, worker_column=flag)
    assert (votes.layout, votes.workers, votes.tasks) == ("wide", workers, ["1", "2"])
    assert len(votes.task) == votes.records == 3
    assert not votes.warnings


@pytest.mark.parametrize("flag", ["r_ann, R_BO", "r_*"])
def test_the_flag_names_raters(read, flag):
    text = "photo,user,label,r_ann,r_bo\n1,u,x,x,y\n"
    votes = read(text, worker_column=flag, task_column="photo")
    assert (votes.layout, votes.workers, votes.warnings) == ("wide", ["r_ann", "r_bo"], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,who,verdict\n1,0,1\n1,1,0\n", "no worker column"),
        ("task,who,verdict\n1,ann,x\n2,bo,y\n", "no worker column"),
        ("task,who,round,label\n1,0,1,1\n2,1,0,0\n", "no worker column"),
        ("task,worker,answer_1,answer_2\n1,a,x,y\n2,a,y,x\n", "no label column"),
        ("task,rater_1,rater_2,label\n1,ann,bo,x\n2,bo,ann,y\n", "no worker column"),
        ("task,user,label,rater_a,rater_b\n1,u,x,x,y\n", "column 'user'.*column 'rater_a,rater_b'"),
        ("task,worker_1,label_1,worker_2,label_2\n1,a,x,b,y\n", "one row per vote"),
        ("task,rater_a,rater_a,rater_b\n1,x,y,x\n", "two columns are headed 'rater_a'"),
        ("photo,rater_a,rater_b\n1,x,y\n", "--task-column"),
        ("task,rater_a,rater_b\n1,1,0\n2,1,1\nTotal,2,1\n", "row 4: 'Total' looks like"),
    ],
)
def test_neither_layout_is_taken_for_the_other(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("header", ["unit_id,worker_id,label", "hit_id,worker_id,answer"])
def test_a_platforms_id_alone_is_a_long_table(read, header):
    assert read(f"{header}\n1,a,x\n", task_column=header.split(",")[0]).layout == "long"


def test_one_number_in_two_notations_is_refused(read):
    with pytest.raises(InputError, match="how the number is written"):
        read("id,rater1,rater2\n1,2,2E+00\n")
