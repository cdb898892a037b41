import json
from html.parser import HTMLParser

from adaptive.reporting import read_results, write_report
from tests.support import cli

AWKWARD = "</script><i id='x'>{{ 1 }}\"<!--"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.specs = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.text += data
        elif self.tags[-1][1].get("type") == "application/json":
            self.specs.append(json.loads(data))


def read(logs):
    return Page(write_report(logs.folder).read_text(encoding="utf-8"))


def comparison(logs):
    events = [logs.vote(5, AWKWARD), logs.checkpoint(1, 0.6), logs.labelled(1, 1.0)]
    start = {"source": {"kind": "simulation", "name": AWKWARD}, "scenario": {"a": AWKWARD}}
    for policy in (AWKWARD, "fixed"):
        for n in (0, 1):
            logs.write(policy, 3, n, events=events, start=start, accuracy=0.8 + n / 100)


def test_the_page_is_self_contained_and_keeps_labels_as_text(logs):
    comparison(logs)
    page = read(logs)
    assert AWKWARD in page.text
    assert "i" not in {tag for tag, _ in page.tags}
    assert page.specs[0]["datasets"]["points"][0]["policy"] == AWKWARD
    links = {a.get("src") or a["href"] for _, a in page.tags if {"src", "href"} & set(a)}
    assert links <= {"data:,", *(f"#{a['id']}" for _, a in page.tags if "id" in a)}
    first = (logs.folder / "report.html").read_bytes()
    assert first.count(b"window.vegaEmbed=") == 1
    assert write_report(logs.folder, read_results(logs.folder)).read_bytes() == first
    assert sorted(path.name for path in logs.folder.iterdir()) == ["report.html", "runs"]


def test_agreement_is_never_called_accuracy(logs):
    start = {"source": {"kind": "replay", "name": "votes.csv", "truth": None}}
    for policy in ("delta", "fixed"):
        events = [logs.vote(1), logs.checkpoint(1, 0.6, "agreement")]
        logs.write(policy, start=start, events=events, accuracy=None, agreement=0.8)
    page = read(logs)
    assert "Agreement against spend" in page.text
    assert "accura" not in f"{page.text} {page.specs} {page.tags}".lower()


def test_a_partial_report_says_so(logs):
    logs.cut(logs.write(name="cut"))
    text = read(logs).text
    assert "Partial report" in text
    assert "runs/cut/events.jsonl" in text


def test_a_failed_write_leaves_nothing_behind(logs):
    logs.write()
    (logs.folder / "report.html").mkdir()
    result = cli("report", logs.folder)
    assert result.exit_code == 2
    assert "report.html" in result.stderr
    assert sorted(path.name for path in logs.folder.iterdir()) == ["report.html", "runs"]
