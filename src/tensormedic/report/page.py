"""The report as one HTML file that needs no network and no scripts."""

import base64
import hashlib
from dataclasses import replace
from pathlib import Path

import jinja2
from markupsafe import Markup

from tensormedic import __version__
from tensormedic._errors import UserError
from tensormedic.analysis.finding import Finding, Location, Report, file_name
from tensormedic.analysis.oom.failure_evidence import MAP_KEY
from tensormedic.analysis.run.comparison import Comparison
from tensormedic.recording.model import Recording
from tensormedic.report import panels, patch_words, peak_parts, sharing, side_by_side, text
from tensormedic.report.plot import Plot
from tensormedic.report.sharing import Sharing

_ASSETS = Path(__file__).parent / "assets"
_CONTEXT_LINES = 3
_LONGEST_LINE = 300
_MOST_FINDINGS = 40
_POOL_CELLS = {"*": "data", "x": "padding", "_": "free", ".": "unclaimed"}


def of_report(report: Report, recordings: list[Recording]) -> str:
    """Renders a report's page. `recordings` is empty for a log or an environment."""
    shared = Sharing(recordings)
    public, shown = shared.report(report), report.findings[:_MOST_FINDINGS]
    return _render(
        "report.html",
        shared,
        report=public,
        findings=public.findings[:_MOST_FINDINGS],
        lead=next((each for each in public.findings if each.severity != "normal"), None),
        plots=[Plot(each) for each in panels.of_report(public, recordings)] if recordings else [],
        excerpts=[_excerpt(each.location, shared) if each.location else [] for each in shown],
        peaks=[
            (e, peak_parts.rows(e, shared.words))
            for e in public.findings
            if e.id == peak_parts.PEAK_ID
        ],
        source_of=lambda fields: shared.location(Location(**fields)).source or "",
    )


def of_comparison(comparison: Comparison, before: list[Recording], after: list[Recording]) -> str:
    shared = Sharing(before + after)
    return _render(
        "comparison.html",
        shared,
        report=replace(comparison, summary=shared.words(comparison.summary)),
        rows=side_by_side.rows(comparison),
        plots=[Plot(each) for each in panels.side_by_side(before, after)],
    )


def save(page: str, path: str) -> None:
    try:
        Path(path).write_text(page, encoding="utf-8", newline="\n")
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def _render(template: str, shared: Sharing, **values: object) -> str:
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
        note=sharing.NOTE,
        shareable=shared.label,
        blocks=text.blocks,
        advice_beside_patch=patch_words.advice_beside_patch,
        patch_label=patch_words.patch_label,
        patch_sentence=patch_words.patch_sentence,
        file_name=file_name,
        pool_map=_pool_map,
        is_pool_map=lambda evidence: evidence.startswith(MAP_KEY),
    )
    return environment.get_template(template).render()


def _clean(value: object) -> object:
    """Spells out control characters in each string of the page, before it is escaped."""
    return text.printable_lines(value) if type(value) is str else value


def _excerpt(location: Location, shared: Sharing) -> list[tuple[int, str]]:
    lines = "\n".join(shared.lines(location.file)).rstrip().split("\n")
    if lines == [""] or location.line > len(lines):
        source = shared.location(location).source
        return [(location.line, source[:_LONGEST_LINE])] if source else []
    first = max(1, location.line - _CONTEXT_LINES)
    shown = lines[first - 1 : location.line + _CONTEXT_LINES]
    return [(number, line[:_LONGEST_LINE]) for number, line in enumerate(shown, first)]


def _pool_map(finding: Finding) -> list[str]:
    return [_POOL_CELLS[cell] for cell in str(finding.facts.get("pool_map", ""))]
