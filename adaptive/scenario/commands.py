"""Between `--set` and scenario keys, in both directions."""

import json
import shlex
import tomllib
from collections.abc import Mapping
from typing import Any

from adaptive.core.errors import InputError
from adaptive.scenario.scenario import Scenario

_FLAGS = {
    "policy": "--policy",
    "estimator": "--estimator",
    "seed": "--seed",
    "budget.votes_per_task": "--votes-per-task",
    "budget.money": "--budget",
    "replay.truth": "--truth",
}
_COMPARE_FLAGS = {
    "compare.policies": "--policy",
    "compare.votes_per_task": "--votes-per-task",
    "compare.money": "--budget",
    "compare.replications": "--replications",
}


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return text


def parse_change(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"--set {text}: write KEY=VALUE, such as tasks.count=20000.")
    return key.strip(), parse_value(value.strip())


def toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{json.dumps(k)} = {toml_value(v)}" for k, v in value.items() if v is not None)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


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
        if key not in flags:
            words += ["--set", f"{key}={toml_value(value)}"]
            continue
        for item in value if isinstance(value, list | tuple) else [value]:
            words += [flags[key], f"{item:.12g}" if isinstance(item, float) else str(item)]
    return shlex.join(words)
