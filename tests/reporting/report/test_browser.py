"""The report, the plan and the certificate in headless Chromium."""

import json
import shutil
import struct
from contextlib import contextmanager
from itertools import product
from xml.etree import ElementTree

import pytest

import adaptive
from tests.reporting.report.test_workers_and_sources import MARKUP, events_of, live_job
from tests.sharing import use_few_seeds
from tests.support import cli_json, named

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="No browser: apt-get install chromium")
playwright = pytest.importorskip("playwright.sync_api", reason="pip install playwright")

LONG = "Complaint about a late or damaged delivery"
CLASSES = [MARKUP, "=1+1", "'\"<b>", LONG]
POLICIES = ("auto", "delta", "fixed", "interleave")
PAGES = ("comparison", "model", "live job", "plan", "certificate")
WITH_A_MODEL = f"""format = 1
[tasks]
count = 100
classes = {json.dumps(CLASSES)}
[pools."crowd{MARKUP}"]
price = 0.05
[pools."model{MARKUP}"]
role = "model"
price = 0.001
"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Between them they have markup in the name of a task, a worker, a class and a model."""
    root = tmp_path_factory.mktemp("pages")
    source = root / "job.toml"
    source.write_text(WITH_A_MODEL)
    cli_json(
        *("compare", "marketplace", "--out", root / "comparison", "--replications", 2),
        *(word for policy in POLICIES for word in ("--policy", policy)),
        *("--votes-per-task", 3, "--votes-per-task", 5, "--accuracy", 0.85, "--jobs", 1),
        *("--set", "tasks.count=80", "--set", f"tasks.classes={json.dumps(CLASSES)}"),
    )
    cli_json("run", source, "--votes-per-task", 2, "--out", root / "model")
    cli_json("report", root / "model")
    (root / "live").mkdir()
    live_job(root / "live")
    cli_json("report", root / "live", "--show-workers")
    with pytest.MonkeyPatch.context() as patch:
        use_few_seeds(patch)
        cli_json(
            *("plan", source, "--tasks", 20, "--budget", 2, "--policy", "auto", "--jobs", 1),
            *("--out", root / "plan.html"),
        )
    labels = {f"{n}{MARKUP}": CLASSES[n % 4] for n in range(200)}
    adaptive.audit(labels, root / "audit", checks=100, truth=labels)
    return {
        "comparison": root / "comparison/report.html",
        "model": root / "model/report.html",
        "live job": root / "live/report.html",
        "plan": root / "plan.html",
        "certificate": root / "audit/certificate.html",
    }


@pytest.fixture
def visit(browser, pages):
    """Whatever a test does on a page, that page stays silent and asks the network for nothing."""

    @contextmanager
    def opened(name, width=1280, **options):
        address, problems, requests = pages[name].as_uri(), [], []
        page = browser.new_page(offline=True, viewport={"width": width, "height": 740}, **options)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        if pages[name].name == "report.html":
            page.wait_for_selector("body[data-drawn]")
        yield page
        page.close()
        assert (problems, requests) == ([], [address])

    return opened


def unfold(page):
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")


def centre(mark):
    mark.evaluate("mark => mark.scrollIntoView({block: 'center', behavior: 'instant'})")
    mark.evaluate("() => new Promise(requestAnimationFrame)")  # scrolling hides a tooltip
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def tooltip(page):
    cells = page.locator("#tooltip:visible > *").all_text_contents()
    return dict(zip(cells[::2], cells[1::2], strict=True))


def point_at(page, mark):
    page.mouse.move(*centre(mark))
    return tooltip(page)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_every_screen_and_names_stay_text(visit, name):
    with visit(name) as page:
        unfold(page)
        backgrounds = set()
        for width, scheme in product((360, 768, 844, 1280), ("light", "dark")):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 740})
            page.evaluate("new Promise(requestAnimationFrame)")
            assert page.evaluate("document.documentElement.scrollWidth") == width
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        assert MARKUP in page.locator("body").inner_text()
        assert page.locator("img").count() == 0


def test_every_chart_is_drawn_and_its_tooltip_has_figures(visit):
    with visit("comparison") as page:
        unfold(page)
        charts = page.locator(".chart").all()
        assert len(charts) >= 20
        for chart in charts:
            marks = chart.locator(".role-mark:is(.mark-symbol, .mark-rect) > path")
            rows = point_at(page, marks.last if marks.count() else chart.locator("svg"))
            if not rows:  # a line may miss the middle, and a quick run end before it
                rules = chart.locator(".role-mark.mark-rule > line[opacity='0']")
                lines = rules if rules.count() else chart.locator(".role-mark > path")
                rows = point_at(page, lines.last)
            assert rows, chart.locator("svg").text_content()
            assert not {"undefined", "null", "NaN", "NaN%", ""} & set(rows.values())


def test_a_tooltip_has_the_logs_figures_for_the_marker_under_the_pointer(visit, pages):
    ends = {}
    for folder in pages["comparison"].parent.glob("runs/*/*"):
        first, *_, last = events_of(folder)
        ends.setdefault((first["label"], first["votes_per_task"]), []).append(last)
    logged = {
        setting: tuple(sum(run[key] for run in runs) / 2 for key in ("spent", "accuracy"))
        for setting, runs in ends.items()
    }
    with visit("comparison") as page:
        markers = page.locator("#accuracy .role-mark.mark-symbol").first.locator("path").all()
        seen = {}
        for marker in markers:
            rows = point_at(page, marker)
            own = marker.evaluate("marker => marker.__data__.datum")
            figures = float(rows["Spend"]), float(rows["Accuracy"].rstrip("%")) / 100
            setting = rows["Policy"], float(rows["Budget"].split()[0])
            assert figures == pytest.approx(logged[setting], abs=0.006, rel=0)
            assert figures[1] == pytest.approx(logged[setting][1], abs=0.0001)
            assert logged[setting] == pytest.approx((own["spent"], own["score"]))
            seen[own["policy"], own["budget"]] = marker.bounding_box()  # two may be at one spot
    assert len(seen) == len(logged) == 8
    # Some markers are close enough for one's reach to cover another.
    assert any(
        0 < abs(a["x"] - b["x"]) + abs(a["y"] - b["y"]) < 12
        for a, b in product(seen.values(), repeat=2)
    )


def test_a_workers_tooltip_has_their_pay_and_their_id_as_text(visit, pages):
    votes = named(events_of(pages["live job"].parent), "vote")
    with visit("live job") as page:
        rows = point_at(page, page.locator("#workers .role-mark > path").last)
        assert page.locator("img").count() == 0
    ids = rows["Best paid"].split(", ")
    assert rows["Verdict"] == "Likely spammer"
    assert set(ids) <= {f"id-0{MARKUP}", f"id-1{MARKUP}"}
    paid = sum(vote["cost"] for vote in votes if vote["worker"] in ids)
    assert float(rows["Spend (your currency, fees included)"]) == pytest.approx(paid)


def test_on_a_phone_tooltips_and_class_names_stay_on_the_screen(visit):
    with visit("comparison", 360, has_touch=True, is_mobile=True) as page:
        cells = page.locator("#classes .role-mark.mark-rect").first.locator("path").all()
        markers = page.locator("#accuracy .role-mark.mark-symbol").first.locator("path").all()
        assert cells
        for mark in cells + markers:
            page.touchscreen.tap(*centre(mark))
            box = page.locator("#tooltip:visible").bounding_box()
            assert 0 <= box["x"] <= 360 - box["width"]
            assert 0 <= box["y"] <= 740 - box["height"]
        recall = page.locator("#classes .chart").first
        labels = recall.locator(".role-axis-label text").all()
        assert min(label.bounding_box()["x"] for label in labels) >= 0
        assert LONG.replace(" ", "") in recall.text_content().replace(" ", "")


def test_a_chart_is_saved_with_its_title_and_legend(visit):
    files = {}
    with visit("comparison") as page:
        for form in ("SVG", "PNG"):
            with page.expect_download() as download:
                page.locator("#accuracy").get_by_label(f"Save this chart as {form}").click()
            files[download.value.suggested_filename] = download.value.path().read_bytes()
    svg, png = ElementTree.fromstring(files["accuracy.svg"]), files["accuracy.png"]
    assert {"Accuracy against spend", "Target: 85.0%", *POLICIES} <= set(svg.itertext())
    assert png.startswith(b"\x89PNG")
    size = tuple(2 * int(svg.get(side)) for side in ("width", "height"))
    assert struct.unpack(">II", png[16:24]) == size


def test_folded_charts_show_when_opened_or_printed(visit):
    with visit("comparison") as page:
        folded = page.locator("#spend .folded .chart").first
        assert not folded.is_visible()
        page.emulate_media(media="print")
        assert folded.is_visible()
        page.emulate_media(media="screen")
        page.locator("#spend summary").click()
        assert folded.is_visible()


def test_a_link_opens_the_fold_that_it_leads_to(visit):
    with visit("comparison") as page:
        hidden = page.locator("#differences")
        for _ in range(2):  # the second time, the address does not change
            assert not hidden.is_visible()
            page.get_by_role("link", name="For researchers").click()
            assert hidden.is_visible()
            page.locator("details:has(#research) summary").click()
        page.evaluate("location.hash = 'effort'")
        page.locator("#effort").wait_for(state="visible")
        assert 0 <= page.locator("#effort").bounding_box()["y"] < 100


def test_every_charts_figures_can_be_had_from_the_keyboard(visit):
    with visit("comparison", 360) as page:
        unfold(page)
        for figure in page.locator("figure").all():
            figure.get_by_label("Show this chart's figures as a table").press("Enter")
            assert figure.locator(".figures:visible td").count() >= 2
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("img").count() == 0
        rows = [row.split("\t") for row in page.locator("#accuracy .figures tr").all_inner_texts()]
        marker = page.locator("#accuracy .role-mark.mark-symbol").first.locator("path").last
        pointed = point_at(page, marker)
        assert len(rows) == 1 + 8
        assert rows[0] == [*pointed]
        assert [*pointed.values()] in rows
