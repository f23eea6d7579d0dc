"""HTML, Markdown and CSV, read without a browser."""

import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from generated import FORMAT_1, copy_as_worker
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from timelines import DAY, Job

from tensormedic.analysis.finding import Finding, Location, Report
from tensormedic.recording.reader import read
from tensormedic.report import markdown, page

NASTY = st.lists(
    st.sampled_from(
        [*"<>&\"'`*_[]()!#@|~\\:\n-+=1. a\x1b\ud800", "```", "<b>", "http://a.b", "    "]
    )
).map("".join)


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names = set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.add(tag)


def report_with(text):
    location = Location(text, 1, text, text, "measured")
    finding = Finding("retracing", "problem", text, location, text + "x", {}, [text], text)
    return Report("leak", text, text, findings=[finding], not_measured=[text])


@given(NASTY)
@example("@you #12 <img src=x> [a](b) ![a](b) www.a.b\n# title\n---")
def test_users_text_makes_no_markdown(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = parser.render(markdown.dumps(report_with(text), []))
    assert Tags(html).names <= {"h3", "h4", "p", "ul", "li", "code", "pre", "strong"}
    assert html.count("<h4>") == 2
    assert html.count("<strong>") <= 1
    assert not re.search(r"[@#]|://|www\.", re.sub(r"(?s)<code.*?</code>", "", html))


@pytest.mark.parametrize(
    "text", ["</script><img src=x>", '"><svg onload=x>', "`<a>`\n    <a>\ud800"]
)
def test_users_text_makes_no_html(text):
    plain = Tags(page.of_report(report_with("`a`\n    a"), [])).names
    assert Tags(page.of_report(report_with(text), []).encode().decode()).names <= plain


def test_a_secret_in_a_pasted_log_is_masked(tool):
    log = "Out of memory: Killed process 42 (python) total-vm:9kB, anon-rss:8kB, token=hunter2\n"
    told = tool.call("explain", "-", "--markdown", "--html", "page.html", stdin=log).stdout
    for text in (told, (tool.folder / "page.html").read_text()):
        assert "Killed process 42" in text
        assert "hunter2" not in text


def test_the_csv_holds_every_reading(tool):
    folder = copy_as_worker(tool.folder / "=1+1", "")
    rows = list(csv.DictReader(io.StringIO(tool.call("report", folder, "--csv").stdout)))
    (process,) = read(str(FORMAT_1)).processes
    assert [float(e["value"]) for e in rows if e["measure"] == "ram_bytes"] == [
        *process.held.values
    ]
    assert {each["worker"] for each in rows} == {"'=1+1"}
    assert [each["value"] for each in rows if each["measure"] == "traces"][-1] == str(
        json.loads(tool.call("report", folder, "--json").stdout)["facts"]["traces"]
    )


@pytest.mark.parametrize(("workers", "days"), [(1, 7), (40, 0.1)])
def test_a_page_stays_under_a_megabyte(tool, workers, days):
    for index in range(workers):
        Job(index, 30, int(days * DAY)).write(tool.folder / "job" / str(index), f"worker-{index}")
    assert tool.call("report", "job", "--html", "page.html").status == 0
    assert 20_000 < (tool.folder / "page.html").stat().st_size < 10**6


@pytest.mark.parametrize(
    ("target", "words"), [("missing/page.html", "cannot write"), ("crash.log", "no .html file")]
)
def test_a_wrong_html_target_is_refused_and_nothing_is_lost(tool, target, words):
    log = tool.write("Killed", "crash.log")
    outcome = tool.call("report", "--html", target, FORMAT_1)
    assert (outcome.status, words in outcome.stderr, log.read_text()) == (2, True, "Killed")
