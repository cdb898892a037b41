"""Loaded once by the process from which the others are forked, to save each of them seconds."""

import math
import pkgutil
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import adaptive
from adaptive.cli import terminal
from adaptive.reporting import write_report
from adaptive.reporting.render import chart_files, page
from adaptive.workflows import calibrate

for name in ("filelock", "openpyxl", "pytest", "tests.faults.child", "tests.faults.plug_ins"):
    import_module(name)
for package in ("cli", "experiments", "reporting", "scenario", "workflows"):
    path = [f"{adaptive.__path__[0]}/{package}"]
    for module in pkgutil.walk_packages(path, f"adaptive.{package}."):
        import_module(module.name)

# The chart engine is slow to start, cannot be forked, and writes no files.
page.chart_scripts = lambda: ""
chart_files._svgs = lambda specs: [f"<svg>{spec['title']}</svg>" for spec in specs]
calibrate._MOST_SEEDS = 1  # nor do calibrate's hundreds of trials
terminal._FIRST_NEWS = math.inf  # as in conftest.py

# Much is loaded only when it is first used.
with TemporaryDirectory() as folder:
    adaptive.run(adaptive.load_scenario("mixed-difficulty", {"tasks.count": 20}), folder)
    write_report(Path(folder))
