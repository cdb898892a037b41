"""From what a user names as the source to a scenario."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from adaptive.data.errors import InputError, suggestion
from adaptive.data.limits import MAX_SCENARIO_BYTES
from adaptive.data.settings import checked
from adaptive.io.options import ReadOptions, checked_options
from adaptive.io.tables.opening import decode, read_bytes
from adaptive.scenario.scenario import Scenario

_IN_WHEEL = Path(__file__).parent / "bundled"
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "scenarios"

# What editors and habits do to a line of TOML.
_FIXES = (
    (r"\r", "Save the file with Unix or Windows line endings."),
    (r"^```", "Remove the lines of backticks."),
    (r"=\s*\[?[“”‘’„]", 'Use straight quotes (").'),
    (r"\xa0", "Replace each no-break space (\\xa0) with a plain one."),
    (r'=\s*"[^"]*\\', "Write a path with / for \\."),
    (r"=\s*\d+[,%]", "Write a number as 1200.5, and 20% as 0.2."),
)


def bundled_scenarios() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def load_scenario(source: str | Path, changes: Mapping[str, Any] | None = None) -> Scenario:
    """Read and check a scenario: a TOML file, a bundled one's name, or a vote file to replay.

    `changes` sets dotted keys, as `--set` does. The result's `changed` makes a variant of it.

    >>> scenario = load_scenario("marketplace", {"tasks.count": 500})
    >>> scenario.tasks.count, scenario.changed({"tasks.count": 2000}).tasks.count
    (500, 2000)
    """
    path: Path = checked(Path, source, "source", "a file or a bundled scenario's name")
    name = os.fspath(source)
    if not path.is_file() and name.lower() in bundled_scenarios():
        path = BUNDLED / f"{name.lower()}.toml"
    elif not path.exists():
        hint = suggestion(name, bundled_scenarios())
        raise InputError(f"{name}: there is no such file, and no such bundled scenario. {hint}")
    if not names_scenario(path):
        return Scenario({"name": path.name, "replay": {"votes": name}}, name, changes)
    return Scenario({"name": path.stem, **_read_toml(path)}, name, changes)


def names_scenario(source: object) -> bool:
    """False for votes: a file that is not TOML, or a DataFrame."""
    if not isinstance(source, str | os.PathLike):
        return False
    # Notepad adds .txt
    return str(source).lower().endswith((".toml", ".toml.txt")) or not os.path.exists(source)


def with_vote_flags(scenario: Scenario, reading: ReadOptions | None, **flags: Any) -> Scenario:
    """The scenario with the flags that only a replay takes."""
    options = checked_options(reading)
    scales = options.scales
    flags |= asdict(options) | {"scale": scales[""] if [*scales] == [""] else scales or None}
    given = {key: value for key, value in flags.items() if value is not None and value is not False}
    given = {key: value for key, value in given.items() if not isinstance(value, tuple) or value}
    if "encoding" in given and scenario.learning and scenario.learning.features:
        scenario = scenario.changed({"learning.encoding": given.pop("encoding")})
    if not given:
        return scenario
    if not scenario.replay:
        flag = next(iter(given)).replace("_", "-")
        raise InputError(f"--{flag} is for vote files, but {scenario.source} is simulated.")
    if "model" in given:
        model = given.pop("model")
        given["models"] = list(model) if isinstance(model, list | tuple) else [model]
    for file in (*given.get("models", ()), given.get("features", ""), given.get("known", "")):
        if not isinstance(file, str | os.PathLike):
            raise InputError(
                "A replay must be repeatable, so it takes model, features and known as the paths "
                f"of files. Save this {type(file).__name__} as one."
            )
    return scenario.changed({f"replay.{key}": value for key, value in given.items()})


def _read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_SCENARIO_BYTES:
        raise InputError(f"{path}: a scenario may have at most {MAX_SCENARIO_BYTES:,} bytes.")
    text, _ = decode(read_bytes(path), path, "Save it as plain text in UTF-8.")
    text = text.removeprefix("\ufeff")
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}.{_line_of(error, text)}") from None
    if not table:
        raise InputError(f"{path}: is empty. Start from a bundled scenario, such as marketplace.")
    _anchor_paths(table, path.parent)
    return table


def _line_of(error: Exception, text: str) -> str:
    """Quoted with escapes, which show what an editor hides, such as a no-break space."""
    place = re.search(r"at line (\d+), column", str(error))
    if not place:
        return ""
    line = text.replace("\r\n", "\n").split("\n")[int(place[1]) - 1]
    fix = next((f" {fix}" for signs, fix in _FIXES if re.search(signs, line)), "")
    return f" The line is {line[:120]!r}.{fix}"


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    """Files that a scenario names lie beside it, wherever the command runs."""
    replayed = (("replay", key) for key in ("votes", "truth", "prelabels", "features", "known"))
    for section, key in (*replayed, ("learning", "features"), ("tasks", "arrival_file")):
        values = table.get(section)
        if isinstance(values, dict) and isinstance(values.get(key), str) and values[key]:
            values[key] = str(folder / values[key])
    replay = table.get("replay")
    if isinstance(replay, dict) and isinstance(names := replay.get("models"), list):
        replay["models"] = [str(folder / n) if n and isinstance(n, str) else n for n in names]
