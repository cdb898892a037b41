import runpy
import signal
import sys
from pathlib import Path

import pytest


@pytest.mark.usefixtures("few_seeds")
def test_a_program_written_against_the_first_release_still_works(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # The command line takes these over, as it may in a process of its own.
    monkeypatch.setattr(sys, "argv", ["program"])
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        runpy.run_path(str(Path(__file__).with_name("program_1.py")), run_name="__main__")
    finally:
        signal.signal(signal.SIGINT, on_ctrl_c)
        sys.modules.pop("mine", None)
    assert capsys.readouterr().out == "Everything works.\n"
