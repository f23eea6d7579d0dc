"""The helper behind `tensormedic.record`. It is no public command.

It samples the recording process from outside until a line comes on stdin, and so outlives a kernel
that is killed. Then it writes the page, and prints the report as text and as JSON.
"""

import contextlib
import io
import json
import os
import sys
import threading
from dataclasses import replace

from tensormedic._errors import UserError
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording import folders
from tensormedic.recording.reader import read
from tensormedic.report import as_json, page, terminal
from tensormedic.report.sharing import Sharing
from tensormedic.runtime.store import PAGE_FILE
from tensormedic.runtime.store.writer import RunWriter
from tensormedic.supervisor.attached import Attached


def main(folder: str, pid: str = "") -> int:
    os.environ["TERM"] = "dumb"  # a kernel forces colour on its children, and this text is data
    if pid:
        process = Attached(int(pid))
        threading.Thread(target=_let_go_when_told, args=(process,), daemon=True).start()
        process.record(RunWriter(folder))
    recordings = list(map(read, folders.find([folder])))
    report, text = diagnose(recordings), io.StringIO()
    terminal.show(report, text)
    html = page.of_report(report, recordings)
    with contextlib.suppress(UserError):  # on a full disk it is still shown
        page.save(html, os.path.join(folder, PAGE_FILE))
    told = {"text": text.getvalue(), "report": json.loads(as_json.dumps(report)), "html": html}
    public, shared_text = Sharing(recordings).report(report), io.StringIO()
    terminal.show(replace(public, recordings=[]), shared_text)
    print(json.dumps({**told, "shared_text": shared_text.getvalue()}))
    return 0


def _let_go_when_told(process: Attached) -> None:
    """Stops the sampling when a line comes. The end of input is a death, which it must see."""
    if os.read(sys.stdin.fileno(), 1):
        process.let_go()
