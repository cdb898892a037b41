"""Every example in the manual runs, in a copy of the tutorial's folder."""

import re
import runpy
import shlex
import shutil
import sys
import tomllib

import pytest

import adaptive
from tests.support import ROOT, cli, summary_of

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL, RUBRIC = ROOT / "examples/tutorial", ROOT / "examples/rubric"
JUDGE = ROOT / "examples/judge"
# Added to the commands that would take minutes. The last of a flag counts, with a warning.
SMALLER = {
    "run": "--set tasks.count=100",
    "compare": "--set tasks.count=60 --replications 2 --jobs 1",
    "calibrate": "--jobs 1",
    "plan": "--tasks 30 --policy fixed --jobs 1",
}
EASIER_PLANS = {"--accuracy": 0.4, "--budget": 1}
QUICK_SEARCH = {"policies": ["fixed"], "jobs": 1}
MY_CROWD = "def accuracy(task, worker):\n    return 0.6 + 0.4 * task * worker\n"


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.S | re.M)


def commands(script):
    def unrolled(loop):
        return loop[2] * len(loop[1].split())

    script = re.sub(r"for \w+ in ([^;]*); do\n(.*?)done\n", unrolled, script, flags=re.S)
    lines = script.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def execute(program, *words):
    if program == "adaptive-crowd":
        smaller = SMALLER.get(words[0], "").split()
        if words[0] == "plan":
            smaller += [f"{flag}={value}" for flag, value in EASIER_PLANS.items() if flag in words]
        result = cli(*words, *smaller)
        assert result.exit_code == 0, (words, result.stderr)
        return result.stdout
    if program == "python":
        sys.argv = list(words)
        runpy.run_path(words[0], run_name="__main__")
    else:
        assert program == "cp"
        shutil.copy(*words)
    return ""


@pytest.fixture
def folder(tmp_path, monkeypatch, shared_results, few_seeds):
    shutil.copytree(TUTORIAL, tmp_path, dirs_exist_ok=True)
    shutil.copytree(RUBRIC, tmp_path, dirs_exist_ok=True)
    shutil.copytree(JUDGE, tmp_path, dirs_exist_ok=True)
    plug_ins = [code for kind, code in blocks(ROOT / "docs/how-to/plug-ins.md") if kind == "python"]
    (tmp_path / "mine.py").write_text("\n".join(plug_ins[:2]))
    (tmp_path / "my_crowd.py").write_text(MY_CROWD)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "argv", sys.argv)
    yield tmp_path
    for name in ("mine", "my_crowd", "pretend_platform"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    names, printed = {"__name__": "example"}, ""
    for kind, code in blocks(page):
        assert kind in ("sh", "python", "toml", "console", "text", "json")
        if kind == "python" and page.name != "tutorial.md":  # which has a test of its own
            exec(code, names)
        elif kind == "toml":
            table = tomllib.loads(code)
            if "experts" in code:
                table["pools"] = {"crowd": {}, "experts": {"price": 5}}
            assert summary_of(table, {"tasks.count": 20})["votes"]
        elif kind == "sh":
            printed += "".join(execute(*words) for words in commands(code))
    if page.name == "tutorial.md":
        stated = float(re.search(r"turned out: (\S+)%", page.read_text())[1])
        # Another processor may round otherwise, and so buy other votes.
        assert float(re.findall(r"Accuracy +(\S+)%", printed)[-1]) == pytest.approx(stated, abs=1)


def test_the_tutorial_runs_from_python_alone(folder, monkeypatch):
    page, whole_plan = ROOT / "docs/tutorial.md", adaptive.plan

    def quick_plan(source, **question):
        return whole_plan(source, **question | {"tasks": 30, "accuracy": 0.75}, **QUICK_SEARCH)

    monkeypatch.setattr(adaptive, "plan", quick_plan)
    [program] = [code for kind, code in blocks(page) if kind == "python"]
    exec(program, names := {})
    labels, planned = names["labels"], round(names["plan"].votes_per_task * 2600)
    assert labels.votes.sum() == 2000 + planned > 2000
    assert len(labels) == len((folder / "labels.csv").read_text().splitlines()) - 1 == 3000
    assert labels.summary["accuracy"] > 0.75
    assert names["audit"].status == "certified"


@pytest.mark.parametrize(
    "script", [TUTORIAL / "pretend_platform.py", RUBRIC / "simulate.py", JUDGE / "pretend_team.py"]
)
def test_an_examples_files_are_those_that_its_script_makes(script, folder):
    for path in folder.glob("*.csv"):
        path.unlink()
    execute("python", script.name)
    made = {path.name: path.read_bytes() for path in folder.glob("*.csv")}
    assert made == {path.name: path.read_bytes() for path in script.parent.glob("*.csv")}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), (file, anchor)


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\((docs/[\w/-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")}
