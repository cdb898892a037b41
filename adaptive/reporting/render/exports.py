"""Each chart as a file of its own, with the title and the legend that the page draws in HTML."""

import json
import subprocess
import sys
from collections.abc import Iterator
from textwrap import wrap
from typing import Any, Literal

import vl_convert

from adaptive.data.errors import InputError
from adaptive.reporting.render.figures import INK, Figure, Section, vega_lite_version

ChartFormat = Literal["svg", "png"]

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


def chart_name(section: Section, place: int, form: ChartFormat) -> str:
    """A path within the report's folder."""
    return f"charts/{chart_stem(section, place)}.{form}"


def chart_stem(section: Section, place: int) -> str:
    """No text of the user's goes into it."""
    return f"{section.anchor}-{place + 1}" if len(section.figures) > 1 else section.anchor


def draw_charts(sections: list[Section], form: ChartFormat) -> Iterator[tuple[str, bytes]]:
    specs = {
        chart_name(section, place, form): _standalone(section, figure)
        for section in sections
        for place, figure in enumerate(section.figures)
    }
    for name, svg in zip(specs, _svgs(list(specs.values())), strict=True):
        yield name, vl_convert.svg_to_png(svg, scale=2) if form == "png" else svg.encode()


def frame(section: Section, figure: Figure) -> dict[str, Any]:
    """What a chart's spec needs to stand alone, here and when the page saves it."""
    heading = wrap(_printable(section.title), 85)
    title = {"text": heading, "anchor": "start", "color": INK, "fontSize": 15, "offset": 14}
    if lines := [*wrap(_printable(figure.title), 110), *wrap(_printable(figure.note), 110)]:
        title["subtitle"] = lines
    longest = max((len(style.name) for style in section.legend), default=0)
    legend = _LEGEND | {"columns": min(max(100 // (longest + 6), 1), 5)}
    return {
        "title": title,
        "width": _WIDTH,
        "padding": 16,
        "background": "white",
        "autosize": {"type": "fit-x", "contains": "padding"},
        "height": max(figure.spec["height"] - 50, 40),  # on the page, it includes the axis
        # The converter measures text in a font that it carries, and Arial has the same widths.
        "config": figure.spec["config"] | {"legend": legend, "font": _FONT},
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


def _standalone(section: Section, figure: Figure) -> dict[str, Any]:
    return {
        **figure.spec,
        **frame(section, figure),
        "datasets": {
            name: [
                {k: _printable(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows
            ]
            for name, rows in figure.spec["datasets"].items()
        },
    }


def _printable(text: str) -> str:
    """XML has no way to write a control character."""
    return text.translate(dict.fromkeys(range(32), " "))
