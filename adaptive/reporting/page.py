"""Assembles the report as one HTML file that needs no network."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

import altair as alt
import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from adaptive.core.errors import InputError
from adaptive.reporting import words
from adaptive.reporting.palette import policy_styles
from adaptive.reporting.results import Results
from adaptive.reporting.sections import build_sections
from adaptive.reporting.summary import summarise
from adaptive.reporting.table import build_table

_SOURCE_KINDS = {"simulation": "Simulation", "replay": "Replayed votes", "live": "Live job"}


def write_page(results: Results, path: Path) -> Path:
    """Write through a temporary file, so that a failure leaves an earlier report whole."""
    page = render(results)
    draft = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        draft.write_bytes(page.encode())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
    return path


def render(results: Results) -> str:
    environment = Environment(
        loader=PackageLoader("adaptive.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    sections = build_sections(results)
    setup = results.setup
    return environment.get_template("report.html").render(
        setup=setup,
        facts=_facts(results),
        partial_logs=[log.relative_to(results.folder).as_posix() for log in results.partial_logs],
        summary=summarise(results),
        table=build_table(results),
        styles=policy_styles(results.policies),
        sections=sections,
        commands=list(
            dict.fromkeys(
                run.setup.command for s in results.settings for run in s.runs if run.setup.command
            )
        ),
        scenario=setup.scenario and json.dumps(setup.scenario, indent=2, ensure_ascii=False),
        several=len(results.settings) > 1,
        bundle=_bundle() if sections else "",
    )


def _facts(results: Results) -> list[str]:
    runs = [run for setting in results.settings for run in setting.counted]
    facts = [_SOURCE_KINDS.get(results.setup.source_kind, results.setup.source_kind)]
    if tasks := sorted({run.outcome.tasks for run in runs if not run.partial}):
        least = f"{tasks[0]:,} to " if len(tasks) > 1 else ""
        facts.append(least + words.count(tasks[-1], "task"))
    facts.append(f"Labels by {words.listing(sorted({run.setup.estimator for run in runs}))}")
    if len(runs) > 1:
        facts.append(words.count(len(runs), "run"))
    return facts


@cache
def _bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed, at the version that Altair writes for if there is one."""
    wanted = ".".join(alt.SCHEMA_VERSION.lstrip("v").split(".")[:2])
    version = wanted if wanted in vl_convert.get_vegalite_versions() else None
    # The stub requires a snippet, but leaving it out is what exposes `vegaEmbed` to the page.
    bundle: str = vl_convert.javascript_bundle(vl_version=version)  # type: ignore[call-arg]
    return bundle.replace("</script", r"<\/script")
