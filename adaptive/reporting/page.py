"""Assembles the report as one HTML file that needs no network."""

from functools import cache

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from adaptive.reporting.contents import Contents
from adaptive.reporting.figures import vega_lite_version


def render(contents: Contents) -> str:
    environment = Environment(
        loader=PackageLoader("adaptive.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    bundle = _bundle() if any(section.figures for section in contents.sections) else ""
    return environment.get_template("report.html").render(**vars(contents), bundle=bundle)


@cache
def _bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed."""
    # The stub requires a snippet, but leaving it out is what exposes `vegaEmbed` to the page.
    bundle: str = vl_convert.javascript_bundle(vl_version=vega_lite_version())  # type: ignore[call-arg]
    return bundle.replace("</script", r"<\/script")
