"""Takes the user's own text out of a report that is meant for others.

A secret can look like anything, so nothing here looks for one. Whole kinds of text are left out:
what is in strings and comments, dict keys, lines of a log, and folders.
"""

import re
from dataclasses import replace
from functools import cache

from tensormedic.analysis.finding import Finding, Location, Report, file_name
from tensormedic.analysis.logs.log import QUOTE_START
from tensormedic.analysis.patch import Patch, applied
from tensormedic.analysis.patches import diffs
from tensormedic.analysis.run import workers
from tensormedic.recording.model import Recording
from tensormedic.report import literals
from tensormedic.report.literals import OMITTED
from tensormedic.report.text import CODE_INDENT
from tensormedic.runtime.store import redact

NOTE = "Strings, comments, dict keys, log lines and folders are left out."

# In a sentence, a quotation mark after a word or a bracket is an apostrophe.
_STRING_OR_COMMENT = re.compile(
    rf"""(?<![\w)\]}}>'"])(?P<string>{literals.PREFIX}['"])|(?<=\s)#[^\n]*"""
)
# The strings that our own fixes need, and that a user's code may have too.
_SETTING = re.compile(
    r"-?\d|true|auto|[CG]PU|\d+[GM]iB|float32|sparse_categorical_crossentropy|mixed_float16|allow_growth|libc\.so\.6|train\.cache"
    r"|TF_[A-Z_]+|CUDA_VISIBLE_DEVICES"
)
_PATH = re.compile(
    r"""(?x)
    (?<![\w/\\.*)\]>-]) (?! (?<=:)//\w | /dev/shm(?![\w/]) | /(?i:job|device|[cg]pu): )
    (?: ~\w* | \.\.? | [A-Za-z]: )? [/\\] (?=\S)
    (?: [^/\\\n:`]* [/\\] )*  # a folder's name may have spaces
    [^\s/\\:;,'"`()]*"""
)
_PROGRAM_FILE = re.compile(r"[^.].*\.(?:py|pyd|dll|exe|dylib|so[.\d]*)|python[\d.]*")
# Of the rules' phrases, those that say something: not a short one, nor one plain word.
_TELLING = re.compile(r"(?![a-z]+\W*$)[A-Za-z].{7,}")


class Sharing:
    """Makes what may be shared of the report on these recordings. A log has none."""

    def __init__(self, recordings: list[Recording]) -> None:
        self._sources = {k: v for each in recordings for k, v in each.sources.items()}
        self._lines: dict[str, list[str]] = {}
        self._folder_names = {
            name: f"recording {number}"
            for number, name in enumerate(workers.names_from_folders(recordings), 1)
            if name and len(recordings) > 1 and not name.isdigit()
        }

    def report(self, report: Report) -> Report:
        """Returns it without the user's text, except in `facts`, which no shared form prints."""
        return replace(
            report,
            summary=self.words(report.summary),
            ending=report.ending and self.words(report.ending),
            findings=list(map(self._finding, report.findings)),
            not_measured=list(map(self.words, report.not_measured)),
            details={label: self.words(told) for label, told in report.details.items()},
        )

    def lines(self, file: str) -> list[str]:
        """Returns a source file's lines. Only the whole file shows which lie within a string."""
        if file not in self._lines:
            self._lines[file] = literals.without_text(self._sources.get(file, "")).split("\n")
        return self._lines[file]

    def location(self, location: Location) -> Location:
        source, lines = location.source, self.lines(location.file)
        if source and location.file in self._sources and location.line <= len(lines):
            source = lines[location.line - 1]
        elif source:  # alone, a line cannot tell the end of a long string from its start
            source = None if re.search("'''|\"\"\"", source) else literals.without_text(source)
        return replace(location, file=file_name(location.file), source=source)

    def label(self, text: str) -> str:
        """Leaves out folders, also where a worker is named after its own."""
        for name in sorted(self._folder_names, key=len, reverse=True):
            whole = rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)"
            text = re.sub(whole, self._folder_names[name], text)
        return _PATH.sub(_without_folders, text)

    def words(self, text: str) -> str:
        """Empties the user's strings in a sentence or a fix, and leaves out folders."""
        parts, at = [], 0
        while found := _STRING_OR_COMMENT.search(text, at):
            if found["string"]:
                begin, end, after = literals.string_at(text, found.start())
                is_ours = after > end and self._is_ours(text[found.start() : after])
                inner = text[begin:end] if is_ours else literals.emptied(text[begin:end])
                parts += [text[at:begin], inner, text[end:after]]
                at = after
            else:
                is_code = text[text.rfind("\n", 0, found.start()) + 1 :].startswith(CODE_INDENT)
                end = found.end() if is_code else found.start() + 1
                is_users = is_code and self._is_in_source(found[0])
                parts.append(f"{text[at : found.start()]}# {OMITTED}" if is_users else text[at:end])
                at = end
        return self.label("".join(parts) + text[at:])

    def _is_ours(self, string: str) -> bool:
        """Our words use double quotes. The user's come from their source, or through `repr`."""
        if _SETTING.fullmatch(string[1:-1]):
            return True
        return string[0] == '"' and "'" not in string and not self._is_in_source(string)

    def _is_in_source(self, text: str) -> bool:
        return any(text in source for source in self._sources.values())

    def _error(self, text: str) -> str:
        """TensorFlow's failure to import is the finding itself, and what it quotes are modules."""
        return self.label(redact.output(text))

    def _finding(self, finding: Finding) -> Finding:
        told = self._error if finding.id == "import-failed" else self.words
        evidence = (
            _of_a_log(e) if e.startswith(QUOTE_START) else told(e) for e in finding.evidence
        )
        return replace(
            finding,
            title=self.words(finding.title),
            location=finding.location and self.location(finding.location),
            holder=finding.holder and self.words(finding.holder),
            evidence=list(filter(None, evidence)),
            fix=finding.fix and self.words(finding.fix),
            patches=list(map(self._patch, finding.patches)),
        )

    def _patch(self, patch: Patch) -> Patch:
        """Keeps the diff's lines. Only the whole file shows which of them lie within a string."""
        parts = []
        for file, text in applied(patch.edits, self._sources).items():
            new = literals.without_text(text).split("\n")
            diff = diffs.unified(file_name(file), self._sources[file], text)
            parts.append(diffs.with_lines(diff, self.lines(file), new))
        summary, changes = self.words(patch.summary), patch.changes and self.words(patch.changes)
        return Patch(summary, patch.safe, changes, (), "".join(parts))


def _without_folders(path: re.Match[str]) -> str:
    """Keeps the last part only if it is plainly a file, since it may be a home folder."""
    name = file_name(path[0])
    return name if _PROGRAM_FILE.fullmatch(name) else OMITTED


def _of_a_log(quote: str) -> str:
    """Keeps of a log's line only the longest phrase that a rule looks for, and its number."""
    found = max(_known_phrases().findall(quote), key=len, default="")
    return found and f"{QUOTE_START}{OMITTED} {found} {OMITTED}"


@cache
def _known_phrases() -> re.Pattern[str]:
    from tensormedic.analysis.logs.explain import phrases  # it loads every rule about logs

    telling = filter(_TELLING.fullmatch, map(str.strip, phrases()))
    choices = "|".join(map(re.escape, sorted(telling, key=len, reverse=True)))
    return re.compile(rf"(?<![A-Za-z])(?:{choices})(?![A-Za-z])(?: \d{{1,12}}(?= ))?")
