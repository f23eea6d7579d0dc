"""Under each fault the report is true, or says what it lacks."""

import os
import random
import signal
import time

import faults
import pytest
from faults import LEAK_LINE, assert_unharmed, has_the_right_digest
from harness import PATIENCE_S, only_problem, problems


@pytest.fixture(autouse=True)
def programs(tool):
    tool.copy("digest.py", "until.py")


def diagnose(tool, *program, **options):
    assert_unharmed(tool.run(*program, **options))
    return tool.report()


def assert_line_found(report):
    assert only_problem(report)["location"]["line"] == LEAK_LINE


def assert_nothing_false(report):
    assert report["verdict"] != "out-of-memory"
    assert {each["location"]["line"] for each in problems(report) if each["location"]} <= {
        LEAK_LINE
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("victim", ["supervisor", "program", "both"])
def test_sigkill_at_a_random_moment(tool, victim, seed):
    def kill(live):
        supervisor = live.start(*live.run_arguments("digest.py"))
        pids = {"supervisor": supervisor.pid, "program": int(supervisor.stdout.readline())}
        time.sleep(random.Random(f"{victim}{seed}").uniform(0, 2) + 2 * seed)
        for name in pids if victim == "both" else [victim]:
            os.kill(pids[name], signal.SIGKILL)
        stdout, _ = supervisor.communicate(timeout=PATIENCE_S)
        assert supervisor.returncode == (137 if victim == "program" else -9)
        assert has_the_right_digest(stdout) == (victim == "supervisor")

    tool.replay(kill)
    report = tool.report()
    assert_nothing_false(report)
    assert ("SIGKILL" if victim == "program" else "no end was recorded") in report["ending"]
    if victim == "supervisor":
        assert report["verdict"] == "leak"


def test_hundreds_of_short_lived_children(tool):
    def run(live):
        assert_unharmed(live.run("train.py"))
        assert len(list(live.recording.iterdir())) < 100

    tool.write(faults.MANY_CHILDREN)
    tool.replay(run)
    assert_line_found(tool.report())


@pytest.mark.parametrize("end", faults.ENDS_WITHOUT_EXIT_HANDLERS)
def test_an_end_that_skips_the_exit_handlers(tool, end):
    assert_line_found(diagnose(tool, tool.write(faults.ENDS_WITHOUT_EXIT_HANDLERS[end])))


def test_an_isolated_python_is_seen_from_outside_and_the_report_says_so(tool):
    report = diagnose(tool, "-I", "digest.py")
    assert report["verdict"] != "healthy"
    assert any("outside view only" in gap for gap in report["not_measured"])


def test_under_coverage_the_leak_is_still_seen(tool):
    report = diagnose(tool, "-m", "coverage", "run", "digest.py")
    assert_nothing_false(report)
    assert report["verdict"] == "leak"
    assert any("coverage" in gap for gap in report["not_measured"])


def test_under_a_debugger_nothing_false_is_said(tool):
    def debug(live):
        outcome = live.run("-m", "pdb", "digest.py", stdin=commands)
        assert "('held', 340)" in outcome.stdout
        assert has_the_right_digest(outcome.stdout)

    commands = f"break {LEAK_LINE}, step == 340\ncontinue\np 'held', len(kept)\ncontinue\nquit\n"
    tool.replay(debug, commands)
    assert_nothing_false(tool.report())
    assert tool.report()["verdict"] != "healthy"


def test_with_tcmalloc_preloaded(tool):
    tool.replay(lambda live: assert_unharmed(live.run("digest.py", env=faults.with_tcmalloc())))
    assert_line_found(tool.report())
    assert any("not glibc's" in gap for gap in tool.report()["not_measured"])


def test_a_leak_is_diagnosed_from_a_read_only_folder(tool):
    def run(live):
        prefix = faults.on_own_disk(live, "ro", then="cd disk")
        arguments = ("run", "--", live.python, live.folder / "digest.py")
        outcome = live.call(*arguments, prefix=prefix, env={"TMPDIR": str(live.folder)})
        assert_unharmed(outcome)
        (live.recording,) = [each.parent for each in live.folder.rglob("run.jsonl")]
        return outcome.stderr

    printed = tool.replay(run)
    for told in (printed, tool.call("report", tool.recording).stdout):
        assert "problem[retained-objects]" in told
        assert "healthy" not in told


@pytest.mark.parametrize("console", faults.NARROW_CONSOLES)
def test_names_that_the_console_cannot_spell(tool, console):
    env = faults.NARROW_CONSOLES[console]
    assert_line_found(diagnose(tool, faults.write_with_foreign_name(tool), env=env))
    for form in ([], ["--markdown"], ["--csv"], ["--html", "訓練.html"]):
        assert tool.call("report", tool.recording, *form, env=env).status == 0
