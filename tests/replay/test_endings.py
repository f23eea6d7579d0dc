"""What is said of kills and limits, and the early warning."""

import io
import os
import signal
import time

import saved_runs
from harness import MIB, PATIENCE_S, only_problem, problems, wait_until

from tensormedic.analysis.run.early_warning import EarlyWarning
from tensormedic.recording.reader import read
from tensormedic.report import terminal

LEAK = """
import os, time
print(os.getpid(), flush=True)
cache = {}
while not os.path.exists("stop"):
    cache[len(cache)] = b"x" * 400000
    time.sleep(0.02)
"""
LEAK_LINE = 5


def leak_until_diagnosed(live, **options):
    """Returns the supervisor and the program's pid, once the probe has had its close looks."""
    supervisor = live.start(*live.run_arguments("train.py"), **options)
    pid = int(supervisor.stdout.readline())
    wait_for_close_looks(live)
    return supervisor, pid


def wait_for_close_looks(live):
    wait_until(lambda: len(live.records("census")) >= 7 and live.records("window"))


def report_at(tool, moment):
    whole = tool.recording
    tool.recording = saved_runs.cut(whole, moment, tool.folder / "so-far")
    report, tool.recording = tool.report(), whole
    return report


def early_warnings(tool):
    """Returns what `run` would print if it reviewed the recording once a second."""
    whole, warning, told = read(str(tool.recording)), EarlyWarning(), io.StringIO()
    for moment in range(int(whole.started) + 1, int(whole.last_seen) + 1):
        so_far = saved_runs.cut(tool.recording, moment, tool.folder / "so-far")
        if report := warning.review(read(str(so_far))):
            terminal.show_early_warning(report, told)
    return told.getvalue()


def assert_diagnosed(report):
    finding = only_problem(report)
    assert (finding["holder"], finding["location"]["line"]) == ("cache", LEAK_LINE)


def test_a_sigkill_keeps_the_diagnosis_and_is_not_called_out_of_memory(tool):
    def kill_the_program(live):
        supervisor, pid = leak_until_diagnosed(live)
        moment = time.time()
        os.kill(pid, signal.SIGKILL)
        assert supervisor.wait(PATIENCE_S) == 137
        return moment

    tool.write(LEAK)
    killed = tool.replay(kill_the_program)
    assert "still running" in report_at(tool, killed - 0.1)["ending"]
    tool.write("# edited since\n")
    report = tool.report()
    assert_diagnosed(report)
    assert problems(report)[0]["location"]["source"].strip().startswith("cache[len(cache)]")
    assert "SIGKILL" in report["ending"]
    assert report["facts"]["killed_for_memory"] is False


def test_the_probe_carries_on_when_the_supervisor_is_killed_first(tool):
    def kill_the_supervisor(live):
        supervisor = live.start(*live.run_arguments("train.py"))
        wait_until(lambda: live.records("source"))
        supervisor.kill()
        wait_for_close_looks(live)
        os.killpg(supervisor.pid, signal.SIGKILL)

    tool.write(LEAK)
    tool.replay(kill_the_supervisor)
    report = tool.report()
    assert_diagnosed(report)
    assert report["facts"]["exit_status"] is None
    assert report["facts"]["killed_for_memory"] is False


def test_a_leak_into_a_cgroup_limit_is_forecast_and_the_kill_is_confirmed(tool, cgroup):
    def leak_to_death(live):
        supervisor, _ = leak_until_diagnosed(live, prefix=cgroup)
        moment = time.time()
        _, stderr = supervisor.communicate(timeout=PATIENCE_S)
        assert (supervisor.returncode, stderr.count("early warning")) == (137, 1)
        return moment

    tool.write(LEAK)
    forecast = report_at(tool, tool.replay(leak_to_death))["facts"]
    assert (forecast["limit_bytes"], forecast["limit_source"]) == (320 * MIB, "cgroup")
    report = tool.report()
    really_left = report["facts"]["observed_seconds"] - forecast["observed_seconds"]
    assert 0.7 * forecast["seconds_left"][0] <= really_left <= 1.3 * forecast["seconds_left"][1]
    assert_diagnosed(report)
    assert report["facts"]["killed_for_memory"] is True
    assert early_warnings(tool).count("early warning") == 1


def test_one_allocation_over_the_limit_is_out_of_memory_and_no_leak(tool, cgroup):
    script = tool.write("import time; time.sleep(1); data = b'x' * 2 ** 30")
    assert tool.run(script, prefix=cgroup).status == 137
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    assert [each["id"] for each in problems(report)] == ["host-oom-kill"]


def test_an_allocator_failure_in_tensorflow_is_out_of_memory(tool):
    script = tool.write("import tensorflow as tf; tf.ones((2 ** 25, 2 ** 25))")
    assert tool.run(script).status == 1
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    (finding,) = problems(report)
    assert (finding["id"], finding["facts"]["requested_bytes"]) == ("host-alloc-failed", 2**52)


def test_a_memory_error_is_out_of_memory(tool):
    assert tool.run(tool.write("data = bytearray(2 ** 60)")).status == 1
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    assert problems(report)[0]["id"] == "host-alloc-failed"


def test_a_long_run_gets_one_early_warning_with_the_cache_caveat(tool):
    def train_past_the_warning(live):
        log = live.folder / "stderr"
        with log.open("w") as stderr:
            supervisor = live.start(*live.run_arguments("train.py"), stderr=stderr)
        wait_until(lambda: "training goes on" in log.read_text())
        reviewed = len(live.records("headroom"))
        wait_until(lambda: len(live.records("headroom")) > reviewed + 8)
        (live.folder / "stop").touch()
        assert supervisor.wait(PATIENCE_S) == 0
        return log.read_text()

    tool.write(
        """
        import os, time
        import tensorflow as tf
        step, cache = tf.function(lambda: tf.ones(1)), {}
        while not os.path.exists("stop"):
            cache[len(cache)] = b"x" * 200000
            step()
            time.sleep(0.02)
        """
    )
    printed = tool.replay(train_past_the_warning)
    for told in (printed, early_warnings(tool)):
        assert told.count("early warning") == 1
        warning = " ".join(told.partition("early warning")[2].partition("training goes")[0].split())
        assert "train.py:5" in warning
        assert "level off if its keys are finite" in warning
