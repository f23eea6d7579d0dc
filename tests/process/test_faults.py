"""Under each fault the program's result is its own, and the probe's records still come.

replay/test_faults.py has what the report then says. test_transparency.py and test_probe_safety.py
hold more: a closed or flooded stderr, and hostile objects.
"""

import os
import signal
import subprocess
import sys

import faults
import psutil
import pytest
from faults import HOLDER, LEAK_LINE, assert_unharmed, has_the_right_digest
from harness import PATIENCE_S, assert_line_recorded, wait_until

UNTIL_THE_LINE = {"AWAITED": f'window "{HOLDER}":'}


@pytest.fixture(autouse=True)
def programs(tool):
    tool.copy("digest.py", "until.py")


def assert_unharmed_and_seen(tool, *program, env=None):
    assert_unharmed(tool.run(*program, env={**UNTIL_THE_LINE, **(env or {})}))
    assert_line_recorded(tool, HOLDER, LEAK_LINE)


def start(tool, *program, env):
    """Returns the supervisor and the program's pid, once the supervisor samples it."""
    supervisor = tool.start(*tool.run_arguments(*program), env=env)
    pid = int(supervisor.stdout.readline())
    wait_until(lambda: tool.records("memory"))
    return supervisor, pid


def test_sigkill_of_the_supervisor_leaves_the_program_and_its_probe_running(tool):
    script = "import digest, sys; digest.train(lambda step: step or sys.stdin.read())"
    supervisor, _ = start(tool, "-c", script, env=UNTIL_THE_LINE)
    supervisor.kill()
    assert supervisor.wait(PATIENCE_S) == -9
    assert has_the_right_digest(supervisor.communicate(timeout=PATIENCE_S)[0])
    assert_line_recorded(tool, HOLDER, LEAK_LINE)
    assert "no end was recorded" in tool.report()["ending"]


def test_sigkill_of_the_program_is_recorded_and_loses_no_record(tool):
    supervisor, pid = start(tool, "digest.py", env={"AWAITED": "nothing"})
    wait_until(lambda: any(e["adds"] for each in tool.records("window") for e in each["lines"]))
    assert "still running" in tool.report()["ending"]
    os.kill(pid, signal.SIGKILL)
    assert supervisor.wait(PATIENCE_S) == 137
    assert [each["signal"] for each in tool.records("exit")] == ["SIGKILL"]
    assert_line_recorded(tool, HOLDER, LEAK_LINE)


def test_sigkill_of_the_relay_leaves_stderr_working(tool):
    script = """
        import digest, sys
        digest.train(lambda step: print(step or sys.stdin.read(), file=sys.stderr))
    """
    supervisor, pid = start(tool, tool.write(script), env={"STEPS": "50"})
    (relay,) = [each for each in psutil.Process(supervisor.pid).children() if each.pid != pid]
    relay.kill()
    wait_until(lambda: not relay.is_running())
    stdout, stderr = supervisor.communicate(timeout=PATIENCE_S)
    assert (supervisor.returncode, has_the_right_digest(stdout)) == (0, True)
    assert "\n49\n" in stderr


def test_the_kernels_kill_for_memory_is_recorded(tool, cgroup):
    script = "import until; until.recorded('memory', files='run'); data = b'x' * 2 ** 30"
    assert tool.run("-c", script, prefix=cgroup).status == 137
    first, *_, last = tool.records("oom-kills")
    assert last["count"] > first["count"]
    assert [(e["bytes"], e["source"]) for e in tool.records("limit")] == [(320 * 2**20, "cgroup")]


def test_hundreds_of_short_lived_children(tool):
    assert_unharmed_and_seen(tool, tool.write(faults.MANY_CHILDREN))


@pytest.mark.parametrize("end", faults.ENDS_WITHOUT_EXIT_HANDLERS)
def test_an_end_that_skips_the_exit_handlers(tool, end):
    assert_unharmed_and_seen(tool, tool.write(faults.ENDS_WITHOUT_EXIT_HANDLERS[end]))


def test_an_isolated_python_runs_without_the_probe(tool):
    assert_unharmed(tool.run("-I", "digest.py", env={"STEPS": "20"}))
    assert not tool.records("hello")


def test_under_coverage_both_tools_do_their_job(tool):
    assert_unharmed(tool.run("-m", "coverage", "run", "digest.py", env={"AWAITED": "window"}))
    assert any("coverage" in gap for gap in tool.report()["not_measured"])
    report = [sys.executable, "-m", "coverage", "report", "--format=total", "digest.py"]
    assert int(subprocess.check_output(report, cwd=tool.folder, timeout=PATIENCE_S)) == 100


def test_under_a_debugger_its_breakpoint_still_stops_with_the_variables_intact(tool):
    after_the_loop = LEAK_LINE + 4
    commands = f"break {after_the_loop}\ncontinue\np 'held', len(kept) - step\ncontinue\nquit\n"
    outcome = tool.run("-m", "pdb", "digest.py", stdin=commands, env={"AWAITED": "window"})
    assert ("('held', 1)" in outcome.stdout, has_the_right_digest(outcome.stdout)) == (
        True,
        True,
    )


def test_with_tcmalloc_preloaded(tool):
    assert_unharmed_and_seen(tool, "digest.py", env=faults.with_tcmalloc())
    assert [each["has_malloc_totals"] for each in tool.records("hello")] == [False]


def test_with_a_read_only_output_the_program_runs_unobserved(tool):
    arguments = ("run", "--output", "disk/out", "--", tool.python, "digest.py")
    outcome = tool.call(*arguments, prefix=faults.on_own_disk(tool, "ro"), env={"STEPS": "20"})
    assert_unharmed(outcome)
    assert "running the program unobserved" in " ".join(outcome.stderr.split())
    assert "healthy" not in outcome.stderr


def test_in_a_read_only_folder_it_records_among_the_temporary_files(tool):
    prefix = faults.on_own_disk(tool, "ro", then="cd disk")
    env = {**UNTIL_THE_LINE, "TMPDIR": str(tool.folder)}
    arguments = ("run", "--", tool.python, tool.folder / "digest.py")
    assert_unharmed(tool.call(*arguments, prefix=prefix, env=env))
    (tool.recording,) = [each.parent for each in tool.folder.rglob("run.jsonl")]
    assert_line_recorded(tool, HOLDER, LEAK_LINE)


def test_a_disk_that_fills_up_is_named(tool):
    script = """
        import digest, os, until
        def is_full():  # the last page of the supervisor's file too
            return not os.statvfs("disk").f_bavail and not os.path.getsize("disk/out/run.jsonl") % 4096
        digest.train(lambda step: step or list(until.steps(is_full)))
    """  # noqa: E501
    arguments = ("run", "--output", "disk/out", "--", tool.python, tool.write(script))
    prefix = faults.on_own_disk(tool, "size=8k")
    outcome = tool.call(*arguments, prefix=prefix, env={"STEPS": "20"})
    assert_unharmed(outcome)
    assert "is the disk full?" in " ".join(outcome.stderr.split())
    assert "healthy" not in outcome.stderr


@pytest.mark.parametrize("console", faults.NARROW_CONSOLES)
def test_names_that_the_console_cannot_spell(tool, console):
    script = faults.write_with_foreign_name(tool)
    assert_unharmed_and_seen(tool, script, env=faults.NARROW_CONSOLES[console])
