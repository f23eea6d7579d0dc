"""`tensormedic run`: starts a program, watches it, and diagnoses it."""

import argparse
import os
import sys

from tensormedic._errors import UserError
from tensormedic.cli import gpu_flags, limit_flags, target
from tensormedic.cli.limit_flags import Policy
from tensormedic.host import system
from tensormedic.runtime.shared import stopping, worker
from tensormedic.runtime.store import PAGE_FILE, new_folder, redact, writer
from tensormedic.supervisor.launch import Launcher, Settings

TYPE_CHECKING = False  # importing `typing` would delay the program's start
if TYPE_CHECKING:
    from collections.abc import Callable

    from tensormedic.analysis.finding import Report
    from tensormedic.analysis.run.early_warning import EarlyWarning
    from tensormedic.recording.model import Recording

_USAGE = """\
tensormedic run [options] train.py [ARGS...]
       tensormedic run [options] -m MODULE [ARGS...]
       tensormedic run [options] -- COMMAND [ARGS...]"""
_FAILURES = {
    "leak": "the program leaks",
    "out-of-memory": "the program does not fit in memory",
    "inconclusive": "the run was too short to judge, so a leak is not ruled out",
    None: "the run could not be watched, so a leak is not ruled out",
}
HELP = "run a program and diagnose its memory"
DESCRIPTION = (
    "Runs a program unchanged and says whether its memory grows, why, and where. "
    "A script or module is started with the `python` on your PATH."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.usage = _USAGE
    add_output_option(parser)
    limit_flags.add_options(parser)
    gpu_flags.add_options(parser)
    target.add_options(parser)


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        metavar="DIR",
        help=f"the folder for the recording (default: a new one in ./{writer.DEFAULT_PARENT})",
    )


def execute(options: argparse.Namespace) -> int:
    command = target.resolve(options.words, options.module)
    settings, policy = gpu_flags.settings(options), limit_flags.policy(options)
    return supervise(command, options.output, settings, policy)


def supervise(
    command: list[str],
    output: str | None,
    settings: Settings,
    policy: Policy,
    on_leak: "Callable[[str], object] | None" = None,
) -> int:
    """Returns the program's status, which no fault of ours may change once it has started.

    `on_leak` gets the recording's folder if the program leaked, and ended well.
    """
    name = worker.name(os.environ)
    folder = new_folder.claim(output, target.short_name(command), name, _say)
    run_writer = writer.RunWriter(folder) if folder else None
    if run_writer:
        host = system.host_name() if name else ""
        start = {"directory": os.getcwd(), "variables": settings.environment}
        run_writer.begin(command=redact.command(command), worker=name, host=host, **start)
    if folder and policy.cap_bytes:
        settings.environment[stopping.FOLDER_VARIABLE] = os.path.abspath(folder)
    try:
        launcher = Launcher(command, folder, settings)
    except UserError:
        if folder:
            writer.discard_unused(folder)
        raise
    if sys.stderr is None:  # closed; our words must not go to the program's stdout instead
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    verdict = None
    try:
        verdict = _watch_and_report(launcher, run_writer, policy) if run_writer else None
    except Exception as error:
        _say(f"stopped watching after {type(error).__name__}: {error}; the program is unaffected")
    is_unwatched = verdict is None and (not run_writer or launcher.program.wait(0) is None)
    if policy.cap_bytes and is_unwatched:
        _say("--max-ram is not in force, since the program is not being watched")
    status = system.as_own_status(system.exit_status(launcher.wait())[0])
    if on_leak and folder and status == 0 and verdict == "leak":
        on_leak(folder)
    if policy.fail_on_leak and status == 0 and verdict != "healthy":
        _say(f"failing for --fail-on leak: {_FAILURES[verdict]}")
        return 1
    return status


def _watch_and_report(launcher: Launcher, run_writer: writer.RunWriter, policy: Policy) -> str:
    """Returns the verdict."""
    # Imported while the program starts, so that it does not wait for them.
    from tensormedic.supervisor import job
    from tensormedic.supervisor.watchdog import Cap

    cap = Cap(policy.cap_bytes, policy.grace_s) if policy.cap_bytes else None
    voice = job.Voice(_say, _Reviewer())
    recording = job.supervise(launcher, run_writer, cap, policy.restarts, voice)

    from tensormedic.analysis.run.diagnose import diagnose
    from tensormedic.report import terminal

    report = diagnose([recording])
    if run_writer.lost_records:
        why = "the recording could not be written; is the disk full?"
        report.not_measured.append(f"part of the run ({why})")
    terminal.show(report, sys.stderr, after_output=True)
    _save_page(report, recording)
    return report.verdict


class _Reviewer:
    """Gives the early warning. It loads the analysis late, so that sampling begins before that."""

    def __init__(self) -> None:
        self._warning: EarlyWarning | None = None

    def __call__(self, recording: "Recording") -> None:
        from tensormedic.analysis.run.early_warning import EarlyWarning
        from tensormedic.report import terminal

        self._warning = self._warning or EarlyWarning()
        if report := self._warning.review(recording):
            terminal.show_early_warning(report, sys.stderr)


def _save_page(report: "Report", recording: "Recording") -> None:
    from tensormedic.report import page, terminal

    path = os.path.join(recording.folder, PAGE_FILE)
    try:
        page.save(page.of_report(report, [recording]), path)
    except UserError as error:
        _say(str(error))
    else:
        terminal.show_page_path(path, sys.stderr)


def _say(message: str) -> None:
    try:
        print(f"tensormedic: {message}", file=sys.stderr, flush=True)
    except OSError:  # stderr is closed, or on the full disk
        return
