"""`tensormedic watch`: a live view of a running job."""

import argparse
import os

HELP = "show a running job live, from another shell"
DESCRIPTION = (
    "Shows a job's memory, time left and findings as they come. A process that was "
    "not started under `run` is seen from outside only. Ctrl-C ends the view, never the job."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject", metavar="DIR|PID", help="a recording, a job's folder, or the id of a process"
    )


def execute(options: argparse.Namespace) -> int:
    import tempfile
    import threading

    from tensormedic.cli import live_view
    from tensormedic.runtime.store.writer import RunWriter
    from tensormedic.supervisor.attached import Attached

    subject = options.subject
    if os.path.isdir(subject) or not subject.isdecimal():
        return live_view.follow(subject)
    process = Attached(int(subject))
    if (folder := process.recording()) is not None:
        return live_view.follow(folder)
    with tempfile.TemporaryDirectory(prefix="tensormedic-watch-") as folder:
        writer = RunWriter(folder)
        writer.begin(command=[process.name], attached=True)
        recorder = threading.Thread(target=process.record, args=(writer,), daemon=True)
        recorder.start()
        try:
            return live_view.follow(folder, is_kept=False)
        finally:
            process.let_go()
            recorder.join()
