"""Each chart as a file of its own, with the title and the legend that the page draws in HTML."""

import json
import subprocess
import sys
from collections.abc import Iterator
from textwrap import wrap
from typing import Any, Literal

from adaptive.data.errors import InputError
from adaptive.reporting.document import Chart, Document

ChartFormat = Literal["svg", "png"]

INK = "#1c2430"

_WIDTH = 720
_FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
_LEGEND = {
    "orient": "bottom",
    "labelFontSize": 12,
    "labelLimit": 0,
    "symbolOpacity": 1,
    "columnPadding": 24,
}
_CONVERT = """
import json, sys, vl_convert
specs, version = json.load(sys.stdin)
json.dump([vl_convert.vegalite_to_svg(s, version, allowed_base_urls=[]) for s in specs], sys.stdout)
"""


def chart_path(chart: Chart, form: ChartFormat) -> str:
    """A path within the document's folder."""
    return f"charts/{chart.name}.{form}"


def draw_charts(document: Document, form: ChartFormat) -> Iterator[tuple[str, bytes]]:
    """The path and the bytes of each of a document's charts."""
    import vl_convert

    specs = {chart_path(chart, form): _standalone(chart) for chart in document.charts()}
    for name, svg in zip(specs, _svgs(list(specs.values())), strict=True):
        yield name, vl_convert.svg_to_png(svg, scale=2) if form == "png" else svg.encode()


def vega_lite_version() -> str | None:
    """The version that Altair writes for, if the converter has it."""
    import altair  # it takes a second, which a document without charts should not cost
    import vl_convert

    wanted = ".".join(altair.SCHEMA_VERSION.lstrip("v").split(".")[:2])
    return wanted if wanted in vl_convert.get_vegalite_versions() else None


def frame(chart: Chart) -> dict[str, Any]:
    """What a chart's spec needs to stand alone, here and when the page saves it."""
    heading = wrap(_printable(chart.heading), 85)
    title = {"text": heading, "anchor": "start", "color": INK, "fontSize": 15, "offset": 14}
    if lines := [*wrap(_printable(chart.title), 110), *wrap(_printable(chart.note), 110)]:
        title["subtitle"] = lines
    longest = max((len(style.name) for style in chart.legend), default=0)
    legend = _LEGEND | {"columns": min(max(100 // (longest + 6), 1), 5)}
    return {
        "title": title,
        "width": _WIDTH,
        "padding": 16,
        "background": "white",
        "autosize": {"type": "fit-x", "contains": "padding"},
        "height": max(chart.spec["height"] - 50, 40),  # on the page, it includes the axis
        # The converter measures text in a font that it carries, and Arial has the same widths.
        "config": chart.spec["config"] | {"legend": legend, "font": _FONT},
    }


def _svgs(specs: list[dict[str, Any]]) -> list[str]:
    """In a process of its own, because a JavaScript engine that cannot start aborts its process."""
    request = json.dumps([specs, vega_lite_version()]).encode()
    done = subprocess.run(
        [sys.executable, "-P", "-c", _CONVERT], input=request, capture_output=True
    )
    if done.returncode < 0:
        raise InputError(
            "The JavaScript engine that draws chart files was stopped. It reserves about 65 GB of "
            "address space, so the usual cause is `ulimit -v`. Lift that limit, or leave out "
            "--charts and --markdown: the page needs no engine, and can save each of its charts."
        )
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    svgs: list[str] = json.loads(done.stdout)
    return svgs


def _standalone(chart: Chart) -> dict[str, Any]:
    return {
        **chart.spec,
        **frame(chart),
        "datasets": {
            name: [
                {k: _printable(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows
            ]
            for name, rows in chart.spec["datasets"].items()
        },
    }


def _printable(text: str) -> str:
    """XML has no way to write a control character."""
    return text.translate(dict.fromkeys(range(32), " "))
