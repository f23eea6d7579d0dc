"""The live view, from another process."""

import os
import pty
import shutil
import signal
import subprocess
import threading

import pytest
from generated import FORMAT_1
from harness import PATIENCE_S, wait_until

LEAK = """
import os, time
kept = []
print(os.getpid(), flush=True)
while not os.path.exists("stop"):
    kept.append(b"x" * 200000)
    time.sleep(0.02)
"""


class Screen:
    def __init__(self, tool, *arguments, env=None):
        self._bytes, (ours, theirs) = bytearray(), pty.openpty()
        env = {"TERM": "xterm", "COLUMNS": "120", "NO_COLOR": "1", **(env or {})}
        self.process = tool.start("watch", *arguments, stdout=theirs, env=env)
        os.close(theirs)
        threading.Thread(target=self._read, args=(ours,), daemon=True).start()

    def _read(self, terminal):
        with open(terminal, "rb", buffering=0) as file:
            try:
                while chunk := file.read(4096):
                    self._bytes += chunk
            except OSError:  # its writer has gone
                return

    def wait_for(self, words):
        wait_until(lambda: words in " ".join(self._bytes.decode(errors="replace").split()))


@pytest.mark.parametrize("subject", ["folder", "program", "supervisor"])
def test_findings_show_as_they_come_until_the_job_ends(tool, subject):
    supervisor = tool.start(*tool.run_arguments(tool.write(LEAK)))
    pid = int(supervisor.stdout.readline())
    screen = Screen(tool, {"folder": tool.recording, "program": pid}.get(subject, supervisor.pid))
    for words in ("▇█", " away", "kept keeps every", "(train.py:5)"):
        screen.wait_for(words)
    (tool.folder / "stop").touch()
    assert screen.process.wait(PATIENCE_S) == 0
    screen.wait_for(f"recording: {tool.recording}")


def test_the_whole_report_follows_when_the_recording_ends(tool):
    run_file = shutil.copytree(FORMAT_1, tool.folder / "job") / "run.jsonl"
    *earlier, end = run_file.read_text().splitlines(keepends=True)
    run_file.write_text("".join(earlier))
    screen = Screen(tool, "job")
    screen.wait_for("previews keeps every")
    with run_file.open("a") as file:
        file.write(end)
    assert screen.process.wait(PATIENCE_S) == 0
    screen.wait_for("safe patch: ")


def test_a_stranger_is_seen_from_outside_and_left_alone(tool):
    command = [tool.python, tool.write(LEAK)]
    with subprocess.Popen(command, cwd=tool.folder, stdout=subprocess.DEVNULL) as stranger:
        try:
            screen = Screen(tool, stranger.pid, env={"PYTHONIOENCODING": "ascii"})
            for words in ("*#", "host memory grows", " away", "outside view only"):
                screen.wait_for(words)
            screen.process.send_signal(signal.SIGINT)
            assert screen.process.wait(PATIENCE_S) == 0
            assert stranger.poll() is None
            piped = tool.start("watch", stranger.pid)
            assert piped.stdout.readline().startswith("watching")
        finally:
            stranger.kill()
    told = piped.communicate(timeout=PATIENCE_S)[0]
    assert "ending: the process ended" in told
    assert "\x1b" not in told


def test_a_finished_recording_gives_its_report(tool):
    assert tool.call("watch", FORMAT_1).stdout == tool.call("report", FORMAT_1).stdout


@pytest.mark.parametrize(
    ("subject", "words"), [("9" * 30, "nor a running process"), ("nowhere", "does not exist")]
)
def test_a_wrong_subject_is_refused(tool, subject, words):
    outcome = tool.call("watch", subject)
    assert (outcome.status, words in outcome.stderr) == (2, True)
