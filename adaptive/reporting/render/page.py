"""A document as one HTML file that needs no network."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from adaptive.reporting.document import Document
from adaptive.reporting.render.chart_files import frame, vega_lite_version


def render(document: Document) -> str:
    """A page without charts has no script at all."""
    bundle = chart_scripts() if document.charts() else ""
    return _template().render(document=document, bundle=bundle)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(frame=frame, kind=lambda block: type(block).__name__)
    return environment.get_template("page.html")


@cache
def chart_scripts() -> str:
    """Vega, Vega-Lite and Vega-Embed."""
    import vl_convert

    # Given a snippet, the converter only bundles. Without one it starts its JavaScript engine,
    # which aborts the process under `ulimit -v`.
    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;", vega_lite_version())
    return bundle.replace("</script", r"<\/script")
