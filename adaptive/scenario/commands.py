"""Between `--set` and scenario keys, in both directions."""

import shlex
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from adaptive.data.errors import InputError
from adaptive.scenario.scenario import Scenario

_FLAGS = {
    "policy": "--policy",
    "estimator": "--estimator",
    "seed": "--seed",
    "budget.votes_per_task": "--votes-per-task",
    "budget.money": "--budget",
    "replay.truth": "--truth",
    "replay.models": "--model",
    "replay.features": "--features",
    "replay.known": "--known",
    "replay.encoding": "--encoding",
}
_COMPARE_FLAGS = {
    "compare.policies": "--policy",
    "compare.votes_per_task": "--votes-per-task",
    "compare.money": "--budget",
    "compare.replications": "--replications",
    "compare.measure": "--measure",
    "compare.accuracy": "--accuracy",
    "compare.level": "--level",
    "compare.precision": "--precision",
    "compare.max_replications": "--max-replications",
    "compare.copies": "--copies",
}


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def parse_changes(texts: Iterable[str] | None) -> dict[str, Any]:
    changes = {}
    for text in texts or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (equals and key):
            raise InputError(f"--set {text}: write KEY=VALUE, such as tasks.count=20000.")
        changes[key] = parse_value(value)
    return changes


def parse_sweeps(texts: Iterable[str]) -> dict[str, list[Any]]:
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listed = (part.strip() for part in text.partition("="))
        values = parse_value(f"[{listed}]")
        if not isinstance(values, list):
            values = [parse_value(item.strip()) for item in _items(listed)]
        if not key or not values or "" in values:
            raise InputError(f"--sweep {text}: write KEY=V1,V2, such as tasks.count=500,2000.")
        sweep.setdefault(key, []).extend(values)
    return sweep


def _items(text: str) -> Iterator[str]:
    """Split at the commas outside brackets, so that `usvt(a=1,b=2)` stays whole."""
    depth = start = 0
    for place, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            yield text[start:place]
            start = place + 1
    yield text[start:]


def toml_value(value: Any) -> str:
    """A value on one line, as `parse_value` reads it. TOML has no null: such keys are left out."""
    if type(value) in (int, float):
        return repr(value)  # most runs set only numbers, and need not wait for the import
    import tomlkit

    def present(item: Any) -> Any:
        if isinstance(item, Mapping):
            return {key: present(inner) for key, inner in item.items() if inner is not None}
        if isinstance(item, list | tuple):
            return list(map(present, item))
        return item if isinstance(item, int | float) else str(item)

    line = tomlkit.array()  # within an array, tables are inline
    line.append(present(value))
    return line.as_string()[1:-1]


def command_for(verb: str, scenario: Scenario) -> str:
    """The command line that gives this scenario."""
    flags = {**_FLAGS, **_COMPARE_FLAGS}
    words = ["adaptive-crowd", verb, scenario.source]
    for key, value in scenario.changes.items():
        if value is None or (verb != "compare" and key.startswith("compare.")):
            continue
        if key == "replay.choose_workers" and value is True:
            words.append("--choose-workers")
            continue
        if key == "compare.sweep" and value:
            for swept, values in scenario.compare.sweep.items():
                words += ["--sweep", f"{swept}={','.join(map(toml_value, values))}"]
            continue
        if key not in flags or value in ([], ()):
            words += ["--set", f"{key}={toml_value(value)}"]
            continue
        for item in value if isinstance(value, list | tuple) else [value]:
            words += [flags[key], f"{item:.12g}" if isinstance(item, float) else str(item)]
    return shlex.join(words)
