"""Naming the classes: by flag or in a file, on every command that reads votes."""

import tomllib

import pytest

import adaptive
from adaptive import InputError
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")

# `?` is refused as a mark for no answer, unless it is declared.
VOTES = [(f"t{n}", f"w{w}", ["cat", "?"][(n + (w == n)) % 2]) for n in range(12) for w in range(2)]
CLASSES = ["?", "cat", "owl, barn"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_votes(tmp_path / "votes.csv", VOTES)
    (tmp_path / "classes.txt").write_text("\n".join(CLASSES))
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "cat\n?\nowl, barn\n",
        '\ufeffClass\r\ncat\r\n\r\n?\r\n"owl, barn"\r\ncat\r\n',
        "id;Label\n1;cat\n;\n2;?\n3;owl, barn\n",
    ],
)
def test_a_file_lists_the_classes_however_it_is_saved(folder, text):
    (folder / "list.txt").write_bytes(text.encode())
    for path in ("list.txt", folder / "list.txt"):
        assert adaptive.aggregate("votes.csv", classes=path).classes == CLASSES


@pytest.mark.parametrize(
    ("text", "message"),
    [("class\n", "lists no classes"), ("Our pets\nclass\ncat\n", "header below a title")],
)
def test_a_doubtful_list_is_refused(folder, text, message):
    (folder / "list.csv").write_text(text)
    with pytest.raises(InputError, match=f"list.csv.*{message}"):
        adaptive.inspect("votes.csv", classes="list.csv")


@pytest.mark.parametrize(
    "command",
    [
        "inspect",
        "aggregate --out out.csv",
        "next --votes 5 --out out.csv",
        "plan --budget 12 --policy fixed --jobs 1",
    ],
)
def test_every_command_takes_the_flag_that_its_refusal_advises(command):
    name, *flags = command.split()
    assert "--class" in cli(name, "votes.csv", *flags).stderr
    assert cli(name, "votes.csv", *flags, "--classes", "classes.txt").exit_code == 0


def test_a_fitted_scenario_has_the_declared_classes(folder):
    flags = [word for name in CLASSES for word in ("--class", name)]
    cli_json("calibrate", "votes.csv", "--out", "fit.toml", "--jobs", 1, *flags)
    assert tomllib.loads((folder / "fit.toml").read_text())["tasks"]["classes"] == CLASSES


PETS = {f"t{n}": ["cat", "dog"][n % 2] for n in range(8)}
ON_PETS = [*zip(*[(t, w, label) for t, label in PETS.items() for w in "ab"], strict=True)]


@pytest.mark.parametrize("role", ["model", "prelabels", "known"])
def test_a_class_that_nobody_voted_for_needs_no_flag(role):
    result = adaptive.aggregate(
        *ON_PETS, **{role: PETS | {"t0": "horse", "t1": "Horse", "t2": "horse"}}
    )
    assert [name.lower() for name in result.classes] == ["cat", "dog", "horse"]
    assert any("nobody voted for" in warning for warning in result.warnings)


@pytest.mark.parametrize("role", ["model", "prelabels", "known"])
@pytest.mark.parametrize(
    "word",
    ["cats", "dgo", "ca", "unsure", "Not sure", "?", "n/a", "probably cat", "ask the vet first"],
)
def test_a_misspelling_or_a_remark_is_no_class(role, word):
    with pytest.raises(InputError, match="is not one of the classes"):
        adaptive.aggregate(*ON_PETS, **{role: PETS | {"t0": word, "t1": word}})


@pytest.mark.parametrize(
    "given",
    [
        {"model": {task: label.replace("cat", "feline") for task, label in PETS.items()}},
        {"model": PETS | {"t0": "horse"}, "classes": ["cat", "dog"]},
        {"known": PETS | {"t0": "blurry"}},
        {"truth": PETS | {"t0": "horse", "t1": "horse"}},
    ],
)
def test_nor_is_another_name_for_a_class_or_one_odd_word_or_the_truth(given):
    with pytest.raises(InputError, match="is not one of the classes"):
        adaptive.aggregate(*ON_PETS, **given)


def test_classes_that_differ_in_a_number_are_no_misspellings():
    votes = (range(20), ["ann"] * 20, [f"kind_{n % 4}" for n in range(20)])
    result = adaptive.aggregate(*votes, model={n: f"kind_{n % 12}" for n in range(24)})
    assert result.classes == [f"kind_{n}" for n in range(12)]


def test_the_list_is_never_replaced_or_mixed_with_flags(folder):
    (folder / "list.csv").write_text("cat\n?\n")
    words = ("aggregate", "votes.csv", "--classes", "list.csv", "--overwrite", "--out")
    assert "also an input" in cli(*words, "list.csv").stderr
    assert "not both" in cli(*words, "out.csv", "--class", "dog").stderr
