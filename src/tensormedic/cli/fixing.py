"""Takes a recording to its patch: chooses it, has it proven, and writes or prints it."""

import os
import shlex
import sys
import tempfile
from dataclasses import dataclass

from tensormedic._errors import UserError
from tensormedic.analysis import words
from tensormedic.analysis.finding import Report
from tensormedic.analysis.patches import choice
from tensormedic.analysis.patches.choice import Candidate
from tensormedic.cli.recorded_job import RecordedJob, current_folder
from tensormedic.host import source_file
from tensormedic.report import fix_answer, terminal
from tensormedic.report.fix_answer import Answer, Change
from tensormedic.runtime.store import redact
from tensormedic.supervisor import prover


@dataclass(frozen=True)
class Wish:
    prove: bool = False
    apply: bool = False
    unsafe: bool = False
    json: bool = False


def answer(folder: str, wish: Wish) -> int:
    job = RecordedJob(folder)
    found = Answer(job.report)
    if candidates := choice.candidates(job.report, job.sources, wish.unsafe):
        _patch(job, job.change(candidates[0]), wish, found)
    else:
        found.message = _why_none(job.report, folder)
        _say("no patch", found.message)
    if wish.json:
        print(fix_answer.dumps(found))
    return 0


def _patch(job: RecordedJob, first: Change, wish: Wish, found: Answer) -> None:
    if wish.prove:
        prover.check_can_run(job.recordings, job.is_copy)
    if stale := job.stale(first, of_all=wish.prove):
        if wish.prove or wish.apply:
            raise UserError(f"{stale}, so nothing was done; record the job again")
        _say("warning", f"{stale}; this diff is against the recorded text")
    found.change = _proven(job, wish, found) if wish.prove else first
    if (change := found.change) is None:
        return
    if not wish.prove:
        found.message = change.patch.summary
        terminal.show_patch_head(change.patch, sys.stderr)
    if not wish.json:
        fix_answer.show(change, sys.stdout)
    if wish.apply and change.files:
        if stale := job.stale(change):
            raise UserError(f"{stale}, so nothing was written; record the job again")
        source_file.write(change.files)
        found.is_applied = True
        _say("written", ", ".join(each.path for each in change.files))
    elif change.files and change.folder != current_folder():
        _say("note", f"the diff applies in {change.folder}")
    if any(redact.MASK in each for each in change.cells.values()):
        _say("note", f"the recording has {redact.MASK} for the cell's secrets; put yours back")


def _proven(job: RecordedJob, wish: Wish, found: Answer) -> Change | None:
    recording = job.recordings[0]
    seconds = prover.seconds_to_run(recording, job.report)
    place = f" in {recording.directory}" * (recording.directory not in ("", os.getcwd()))
    _say(
        "proving",
        f"`{shlex.join(recording.command)}` will run again{place}, for up to "
        f"{words.duration(seconds)} with each patch, and may write its usual output files. Your "
        "source files stay as they are",
    )

    def announce(candidate: Candidate) -> None:
        terminal.show_patch_head(candidate.patch, sys.stderr)

    with tempfile.TemporaryDirectory(prefix="tensormedic-", ignore_cleanup_errors=True) as scratch:
        for each in prover.attempts(recording, job.report, wish.unsafe, seconds, scratch, announce):
            found.attempts.append((job.change(each.candidate), each.outcome, each.told, each.after))
            found.is_proven, found.message = each.outcome == "proven", each.told
            _say(each.outcome.replace("-", " "), each.told)
    if found.is_proven:
        return found.attempts[-1][0]
    reports = [job.report, *(each[-1] for each in found.attempts)]
    has_more = not wish.unsafe and any(
        not e.safe for r in reports for f in r.findings for e in f.patches
    )
    found.message = "no patch was proven" + "; --unsafe has more to try" * has_more
    _say("no patch", found.message + ", so nothing was written" * wish.apply)
    return None


def _why_none(report: Report, folder: str) -> str:
    for patch in (each for finding in report.findings for each in finding.patches):
        return (
            f"with --unsafe there is one, to {patch.summary}. It is unsafe because {patch.changes}"
        )
    for finding in (each for each in report.findings if each.severity == "problem"):
        advice = f"`tensormedic report {shlex.quote(folder)}` has advice"
        return f"no edit is sure to cure this, but {advice}: {finding.title}"
    return f"there is nothing to fix; the verdict is {report.verdict}: {report.summary}"


def _say(label: str, text: str) -> None:
    terminal.show_answer({label: text}, [], sys.stderr)
