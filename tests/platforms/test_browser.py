"""The page in headless Chromium."""

import json
import shutil

import pytest
from generated import FORMAT_1
from harness import LOGS, PROGRAMS
from playwright.sync_api import expect, sync_playwright
from timelines import DAY, Job

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    found = shutil.which("chromium") or shutil.which("google-chrome")
    if found is None:
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture
def visit(browser, tool):
    """Opens what a command writes, and fails on any complaint, dialog or request."""
    trouble = []

    def visit(*arguments, **options):
        path = tool.folder / "page.html"
        assert tool.call(*arguments, "--html", path).status == 0
        page = browser.new_page(viewport={"width": 1100, "height": 1400}, **options)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield visit
    assert not trouble


def point_at(page, share):
    box = page.locator(".plot").first.bounding_box()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2)


def test_hover_gives_the_recorded_figure_and_zoom_narrows_the_view(visit, tool):
    job = Job(7, 100)
    job.base, job.rate = 500 * 2**20, job.rate / 2
    job.tooth = job.validation = job.checkpoint = 0
    job.write(tool.folder / "day")
    page = visit("report", "day")
    times = page.locator(".x").first.locator("span")
    assert times.all_inner_texts() == ["0 h", "6 h", "12 h", "18 h", "24 h"]

    def hovered(share):
        point_at(page, share)
        moment, figure, *_ = page.locator(".tip").first.inner_text().split("\n")
        return float(moment.removesuffix(" h")), float(figure.split()[2]) * 2**20

    assert hovered(0.5) == pytest.approx((12, job.held(DAY / 2)), rel=0.03)
    page.mouse.down()
    point_at(page, 0.75)
    page.mouse.up()
    assert [round(float(each[:-2])) for each in times.all_inner_texts()[::2]] == [12, 15, 18]
    assert hovered(0.5) == pytest.approx((15, job.held(DAY * 15 / 24)), rel=0.03)
    page.get_by_role("button", name="Show all").first.click()
    assert times.first.inner_text() == "0 h"
    expect(page.locator(".projection")).to_be_visible()
    assert page.locator(".mark.epoch").count() > 10


def test_without_scripts_the_answer_comes_first_and_the_charts_are_drawn(visit):
    page = visit("report", FORMAT_1, java_script_enabled=False)
    parts = ("h1", "#lead .fix", ".lows", ".mark.trace", "#findings .culprit", "#lines .share")
    boxes = {part: page.locator(part).first.bounding_box() for part in parts}
    assert all(box["width"] and box["height"] for box in boxes.values())
    tops = [box["y"] for part, box in boxes.items() if part != ".mark.trace"]
    assert tops == sorted(tops)


def test_light_and_dark(visit):
    colour = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    pages = (visit("report", FORMAT_1, color_scheme=each) for each in ("light", "dark"))
    light, dark = (int(each.evaluate(colour)) for each in pages)
    assert dark < 50 < 200 < light


def test_hostile_names_show_as_text(visit, tool):
    name = "<img src=x onerror=alert(1)>'\"&amp;.py"
    tool.copy("common.py")
    tool.run(shutil.copy(PROGRAMS / "hostile_names.py", tool.folder / name))
    run = tool.recording / "run.jsonl"
    run.write_text(run.read_text().replace('"name":"python"', '"name":"\\"><img src=y>"'))
    page = visit("report", tool.recording)
    point_at(page, 0.4)
    expect(page.locator(".tip").first).to_contain_text('"><img src=y>')
    expect(page.locator(".answer")).to_contain_text(name)
    expect(page.locator(".culprit")).to_contain_text("append(secret_values + 0)  # ...")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_a_dump_gets_a_map_of_the_pool(visit, tool):
    cases = json.loads((LOGS / "cases.json").read_text())
    log = next(LOGS / each["file"] for each in cases if "pool-fragmented" in each["must"])
    findings = json.loads(tool.call("explain", log, "--json").stdout)["findings"]
    drawn = next(each["facts"]["pool_map"] for each in findings if "pool_map" in each["facts"])
    pool = visit("explain", log).locator(".pool div").first
    counts = [pool.locator(kind).count() for kind in (".data", ".free")]
    assert counts == [drawn.count("*"), drawn.count("_")]


def test_a_comparison_draws_both_runs(visit, tool):
    for name, rate in (("before", 300), ("after", 0)):
        Job(1, rate, DAY // 4).write(tool.folder / name)
    page = visit("compare", "before", "after")
    expect(page.locator("h1")).to_have_text("fixed")
    assert page.locator(".legend li").all_inner_texts() == ["recording 1", "recording 2"]
