"""The report as one HTML file that needs no network and no scripts."""

import base64
import hashlib
from pathlib import Path

import jinja2
from markupsafe import Markup

from tensormedic import __version__
from tensormedic._errors import UserError
from tensormedic.analysis.finding import Finding, Location, Report, file_name
from tensormedic.analysis.oom.failure_evidence import MAP_KEY
from tensormedic.analysis.run.comparison import Comparison
from tensormedic.recording.model import Recording
from tensormedic.report import panels, side_by_side, text
from tensormedic.report.plot import Plot

_ASSETS = Path(__file__).parent / "assets"
_CONTEXT_LINES = 3
_LONGEST_LINE = 300
_MOST_FINDINGS = 40
_POOL_CELLS = {"*": "data", "x": "padding", "_": "free", ".": "unclaimed"}


def of_report(report: Report, recordings: list[Recording]) -> str:
    """Renders a report's page. `recordings` is empty for a log or an environment."""
    sources = {file: source for each in recordings for file, source in each.sources.items()}
    return _render(
        "report.html",
        report=report,
        findings=report.findings[:_MOST_FINDINGS],
        lead=next((each for each in report.findings if each.severity != "normal"), None),
        plots=[Plot(each) for each in panels.of_report(report, recordings)] if recordings else [],
        excerpt=lambda location: _excerpt(location, sources),
    )


def of_comparison(comparison: Comparison, before: list[Recording], after: list[Recording]) -> str:
    return _render(
        "comparison.html",
        report=comparison,
        rows=side_by_side.rows(comparison),
        plots=[Plot(each) for each in panels.side_by_side(before, after)],
    )


def save(page: str, path: str) -> None:
    try:
        Path(path).write_text(page, encoding="utf-8", newline="\n")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        finalize=_clean,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (_ASSETS / "chart.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(
        values,
        script=Markup(script),
        script_hash=Markup(digest),
        style=Markup((_ASSETS / "style.css").read_text(encoding="utf-8")),
        version=__version__,
        blocks=text.blocks,
        file_name=file_name,
        pool_map=_pool_map,
        is_pool_map=lambda evidence: evidence.startswith(MAP_KEY),
    )
    return environment.get_template(template).render()


def _clean(value: object) -> object:
    """Masks secrets and control characters in each string of the page, before it is escaped."""
    return text.shareable(value) if type(value) is str else value


def _excerpt(location: Location, sources: dict[str, str]) -> list[tuple[int, str]]:
    lines = sources.get(location.file, "").rstrip().split("\n")
    if location.file not in sources or location.line > len(lines):
        return [(location.line, location.source[:_LONGEST_LINE])] if location.source else []
    first = max(1, location.line - _CONTEXT_LINES)
    shown = lines[first - 1 : location.line + _CONTEXT_LINES]
    return [(number, line[:_LONGEST_LINE]) for number, line in enumerate(shown, first)]


def _pool_map(finding: Finding) -> list[str]:
    return [_POOL_CELLS[cell] for cell in str(finding.facts.get("pool_map", ""))]
