"""The report for a bug tracker."""

import re

from tensormedic import __version__
from tensormedic.analysis.finding import Finding, Report
from tensormedic.recording.model import Recording
from tensormedic.report import sharing, text
from tensormedic.report.patch_words import advice_beside_patch, patch_label, patch_sentence

# A word of anything else could become markup, a link, a mention or an emoji.
_PLAIN_WORD = re.compile(r"(?!www\.)[(\"']?[^\W_]+(?:[-.,/'][^\W_]+)*%?[)\"']?[.,;:?]{0,3}")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
_WORD = re.compile(r"`([^`]+)`([.,;:]?)(?= |$)|\S+")


def dumps(report: Report, recordings: list[Recording]) -> str:
    report = sharing.Sharing(recordings).report(report)
    parts = [f"### tensormedic: {report.verdict.replace('-', ' ')}", _prose(report.summary)]
    told = {"ending": report.ending, **report.details, "versions": _versions(recordings)}
    parts.append("\n".join(f"- {_prose(f'{k}: {v}')}" for k, v in told.items() if v))
    for finding in report.findings:
        parts += _finding(finding)
    if report.not_measured:
        parts += ["#### Not measured", "\n".join(f"- {_prose(e)}" for e in report.not_measured)]
    return "\n\n".join(filter(None, [*parts, sharing.NOTE]))


def _versions(recordings: list[Recording]) -> str:
    probes = [probe for each in recordings for probe in each.probes]
    pairs = [pair for each in probes for pair in [("Python", each.python), *each.versions.items()]]
    return ", ".join(map(" ".join, dict.fromkeys([*pairs, ("tensormedic", __version__)])))


def _finding(finding: Finding) -> list[str]:
    parts = [f"#### {finding.severity}: {finding.id}", _prose(finding.title)]
    if (location := finding.location) is not None:
        doubt = " (inferred, not seen)" * (location.certainty == "inferred")
        parts.append(f"At {_span(text.printable(str(location)))}{doubt}:")
        parts += [_fence(location.source.strip(), "python")] if location.source else []
    if finding.holder and finding.holder not in finding.title:
        parts.append(f"Held by {_span(text.printable(finding.holder))}.")
    pieces = [piece for each in finding.evidence for piece in text.blocks(each)]
    parts.append(
        "\n".join(_fence(t) if is_code else f"- {_prose(t)}" for is_code, t in pieces if t.strip())
    )
    advice = advice_beside_patch(finding)
    for index, (is_code, piece) in enumerate(text.blocks(advice) if advice else ()):
        parts.append(_fence(piece) if is_code else "**Fix:** " * (not index) + _prose(piece))
    for patch in finding.patches[:1]:
        parts.append(f"**{patch_label(patch).capitalize()}:** {_prose(patch_sentence(patch))}")
        parts.append(_fence(patch.diff.rstrip("\n"), "diff"))
    return parts


def _prose(words: str) -> str:
    def spell(word: re.Match[str]) -> str:
        if word[1]:
            return _span(word[1]) + word[2]
        bare = word[0].rstrip(".,;:") or word[0]
        return word[0] if _PLAIN_WORD.fullmatch(word[0]) else _span(bare) + word[0][len(bare) :]

    spelled = _WORD.sub(spell, " ".join(text.printable_lines(words).split()))
    return _LIST_NUMBER.sub(r"\1\\\2", spelled)


def _ticks(content: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", content))])


def _span(content: str) -> str:
    ticks, space = _ticks(content, 1), " " * ("`" in content)
    return f"{ticks}{space}{content}{space}{ticks}"


def _fence(code: str, language: str = "") -> str:
    ticks = _ticks(code, 3)
    return f"{ticks}{language}\n{text.printable_lines(code)}\n{ticks}"
