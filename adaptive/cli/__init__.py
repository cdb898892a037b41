"""The command line: one file per command, with heavy imports inside the commands."""

import io
import os
import sys

from adaptive.cli.ctrl_c import heeding_ctrl_c


def main() -> None:
    """Run the command that the process was given."""
    with heeding_ctrl_c():
        for name in ("stdout", "stderr"):
            if getattr(sys, name) is None:  # the shell closed it
                setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
        from adaptive.cli.commands import app  # late, so that Ctrl-C is heeded while Typer loads

        os.environ["PYTHONSAFEPATH"] = "1"  # or worker processes would import from this folder
        app(prog_name="adaptive-crowd")
