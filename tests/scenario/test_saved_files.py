"""A scenario as editors save it reads the same, or its error names the cause."""

import pytest

from adaptive import InputError, load_scenario

TEXT = 'policy = "delta"\nname = "Café"\n\n[budget]\nmoney = 1200.5  # in €\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.toml", TEXT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.toml", TEXT.encode("utf-16")),
        ("a.toml", TEXT.encode("cp1252")),
        ("A.TOML", TEXT.rstrip().encode()),
        ("a.toml.txt", TEXT.encode()),
    ],
    ids=["Notepad", "PowerShell", "cp1252", "capitals", "hidden extension"],
)
def test_another_way_of_saving_reads_the_same(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    scenario = load_scenario(tmp_path / name)
    assert (scenario.heading.name, scenario.budget.money) == ("Café", 1200.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT.replace("\n", "\r"), "line endings"),
        (f"```toml\n{TEXT}```", "backticks"),
        (TEXT.replace('"Café"', "“Café”"), "straight quotes"),
        (TEXT.replace("name = ", "name =\xa0"), "no-break space"),
        (TEXT.replace("1200.5", "1200,5"), "Write a number as 1200.5"),
        (TEXT.replace("1200.5", '"1200.5"'), "budget.money: should be a number, without quotes"),
        ('[replay]\nvotes = "C:\\Users\\votes.csv"', "Write a path with /"),
        ('[replay]\nvotes = "data\\new.csv"', "replay.votes: .* Write a path with /"),
        ("\n", "is empty"),
    ],
)
def test_an_error_names_the_cause(text, cause, tmp_path):
    (tmp_path / "a.toml").write_bytes(text.encode())
    with pytest.raises(InputError, match=cause):
        load_scenario(tmp_path / "a.toml")


def test_a_table_serves_its_policy_in_any_letter_case(tmp_path):
    (tmp_path / "a.toml").write_text('policy = "delta"\n[policies.Delta]\nblock_tasks = 7')
    assert load_scenario(tmp_path / "a.toml").make_parts()[0].block_tasks == 7
