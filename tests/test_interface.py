"""The references list the whole interface, so nothing joins or leaves it unnoticed."""

import inspect
import re
import subprocess
import sys

import pytest
from typer.main import get_command

import adaptive
import adaptive.testing
from adaptive.cli.commands import app
from tests.support import ROOT, cli

COMMANDS = get_command(app).commands
PUBLIC = {
    name: getattr(module, name)
    for module in (adaptive, adaptive.testing)
    for name in module.__all__
}
SHARED, *SECTIONS = (ROOT / "docs/reference/commands.md").read_text().split("\n## `")
API_PAGE = (ROOT / "docs/reference/python.md").read_text()


def first_cells(text):
    return " ".join(re.findall(r"^\| (`.*?) \|", text, re.M))


def flags_in(text):
    return set(re.findall(r"`(--[a-z-]+)", first_cells(text)))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_a_commands_flags_and_no_others(name):
    [section] = [text for text in SECTIONS if text.startswith(f"{name} ")]
    flags = {flag for p in COMMANDS[name].params for flag in (*p.opts, *p.secondary_opts)}
    flags = {flag for flag in flags if flag.startswith("--")}
    shared = {"--json"} if name in ("report", "explain", "bounds") else flags_in(SHARED)
    assert flags == flags_in(section) | shared


def test_the_reference_has_the_public_names_and_no_others():
    assert set(re.findall(r"`(\w+)[(`]", first_cells(API_PAGE))) == set(PUBLIC)
    assert len(SECTIONS) == len(COMMANDS)


@pytest.mark.parametrize(("name", "listed"), re.findall(r"`(\w+)\((.*?)\)`", first_cells(API_PAGE)))
def test_the_reference_has_each_signature(name, listed):
    positional, _, keywords = (re.findall(r"(?:^|, )(\w+)", part) for part in listed.partition("*"))
    parameters = inspect.signature(PUBLIC[name]).parameters.values()
    assert [p.name for p in parameters if p.kind != p.KEYWORD_ONLY] == positional
    assert {p.name for p in parameters if p.kind == p.KEYWORD_ONLY} == set(keywords)


@pytest.mark.parametrize("words", [["--help"], ["plan", "--help"]])
def test_help_loads_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "adaptive", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "typer" in loaded
    assert not loaded & {"scipy", "altair", "numpy"}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_without_its_argument_is_a_usage_error(name):
    result = cli(name)
    assert (result.exit_code, "Missing " in result.stderr) == (2, True)


def test_run_takes_a_source_as_compare_does(tmp_path):
    (tmp_path / "tiny.toml").write_text("tasks.count = 12")
    assert len(adaptive.run(tmp_path / "tiny.toml").labels) == 12
