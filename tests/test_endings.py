"""Kills, limits and the early warning, on real processes."""

import os
import signal

import pytest
from harness import MIB, only_problem, problems, wait_until

LEAK = """
import os, time
print(os.getpid(), flush=True)
cache = {}
while not os.path.exists("stop"):
    cache[len(cache)] = b"x" * 400000
    time.sleep(0.02)
"""
LEAK_LINE = 5


def start_leak(tool, **options):
    supervisor = tool.start(*tool.run_arguments(tool.write(LEAK)), **options)
    return supervisor, int(supervisor.stdout.readline())


def assert_diagnosed(report):
    finding = only_problem(report)
    assert (finding["holder"], finding["location"]["line"]) == ("cache", LEAK_LINE)


def wait_for_diagnosis(tool):
    wait_until(lambda: len(tool.records("census")) >= 7 and tool.records("window"))


def test_a_sigkill_keeps_the_diagnosis_and_is_not_called_out_of_memory(tool):
    supervisor, pid = start_leak(tool)
    wait_for_diagnosis(tool)
    assert "still running" in tool.report()["ending"]
    os.kill(pid, signal.SIGKILL)
    assert supervisor.wait() == 137
    (tool.folder / "train.py").write_text("# edited since\n")
    report = tool.report()
    assert_diagnosed(report)
    assert problems(report)[0]["location"]["source"].strip().startswith("cache[len(cache)]")
    assert "SIGKILL" in report["ending"]
    assert report["facts"]["killed_for_memory"] is False


def test_the_probe_carries_on_when_the_supervisor_is_killed_first(tool):
    supervisor, _ = start_leak(tool)
    wait_until(lambda: tool.records("source"))
    supervisor.kill()
    wait_for_diagnosis(tool)
    os.killpg(supervisor.pid, signal.SIGKILL)
    report = tool.report()
    assert_diagnosed(report)
    assert report["facts"]["exit_status"] is None
    assert report["facts"]["killed_for_memory"] is False


def test_a_leak_into_a_cgroup_limit_is_forecast_and_the_kill_is_confirmed(tool, cgroup):
    supervisor, _ = start_leak(tool, prefix=cgroup)
    wait_for_diagnosis(tool)
    forecast = tool.report()["facts"]
    _, stderr = supervisor.communicate()
    assert (forecast["limit_bytes"], forecast["limit_source"]) == (320 * MIB, "cgroup")
    report = tool.report()
    really_left = report["facts"]["observed_seconds"] - forecast["observed_seconds"]
    assert 0.7 * forecast["seconds_left"][0] <= really_left <= 1.3 * forecast["seconds_left"][1]
    assert supervisor.returncode == 137
    assert_diagnosed(report)
    assert report["facts"]["killed_for_memory"] is True
    assert stderr.count("early warning") == 1


def test_one_allocation_over_the_limit_is_out_of_memory_and_no_leak(tool, cgroup):
    script = tool.write("import time; time.sleep(1); data = b'x' * 2 ** 30")
    assert tool.run(script, prefix=cgroup).status == 137
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    assert [each["id"] for each in problems(report)] == ["host-oom-kill"]


def test_a_memory_error_is_out_of_memory(tool):
    assert tool.run(tool.write("data = bytearray(2 ** 60)")).status == 1
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    assert problems(report)[0]["id"] == "host-alloc-failed"


def test_an_allocator_failure_in_tensorflow_is_out_of_memory(tool):
    script = tool.write("import tensorflow as tf; tf.ones((2 ** 25, 2 ** 25))")
    assert tool.run(script).status == 1
    report = tool.report()
    assert report["verdict"] == "out-of-memory"
    (finding,) = problems(report)
    assert (finding["id"], finding["facts"]["requested_bytes"]) == ("host-alloc-failed", 2**52)


@pytest.mark.slow
def test_a_long_run_gets_one_early_warning_with_the_cache_caveat(tool):
    script = tool.write(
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
    log = tool.folder / "stderr"
    with log.open("w") as stderr:
        supervisor = tool.start(*tool.run_arguments(script), stderr=stderr)
    wait_until(lambda: "training goes on" in log.read_text())
    warning = " ".join(log.read_text().partition("early warning")[2].split())
    assert "train.py:5" in warning
    assert "level off if its keys are finite" in warning
    reviewed = len(tool.records("headroom"))
    wait_until(lambda: len(tool.records("headroom")) > reviewed + 8)
    (tool.folder / "stop").touch()
    assert supervisor.wait() == 0
    assert log.read_text().count("early warning") == 1
