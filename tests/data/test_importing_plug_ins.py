import subprocess
import sys

from tests.faults.commands import finish

TRAP = "open(__name__ + '.ran', 'w').close()\n"
POLICY = """
from adaptive.policies import POLICIES
class Mine(POLICIES["fixed"]):
    def start(self):
        import beside
        super().start()
"""
SCENARIO = """
policy = "unused:Mine"
tasks.count = 10
policies.other = { base = "unused:Mine", estimator = "unused:Estimator" }
estimators.spare.base = "unused:Estimator"
"""


def test_only_the_plug_in_that_is_used_is_run_and_it_is_named(tmp_path):
    for name in ("greenlet", "lz4", "typer", "joblib", "unused", "beside"):
        (tmp_path / f"{name}.py").write_text(TRAP)
    (tmp_path / "mine.py").write_text(TRAP + POLICY)
    (tmp_path / "job.toml").write_text(SCENARIO)

    def traces():
        return {trace.stem for trace in tmp_path.glob("*.ran")}

    # A new interpreter, since it is the libraries' own imports that could meet the traps.
    words = "compare job.toml --policy mine:Mine --replications 2 --jobs 2 --out out"
    program = [sys.executable, "-m", "adaptive", *words.split()]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    said = [line for line in done.stderr.splitlines() if not line.startswith("Running")]
    assert said == ["Importing the plug-in 'mine:Mine', which runs its code."]
    assert traces() == {"mine", "beside"}
    for trace in tmp_path.glob("*.ran"):
        trace.unlink()
    for words in ("report out", "explain out/runs/00-mine-Mine/0 3"):
        code, _, said = finish(words, tmp_path)
        assert (code, said, traces()) == (0, "", set())
