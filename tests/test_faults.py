"""Under each fault the program's result is its own, and the report is true or says what it lacks.

test_transparency.py, test_probe_safety.py, test_endings.py and test_recording.py hold more: a full
disk, a closed or flooded stderr, hostile objects, a cgroup's kill and a recording that was cut.
"""

import ctypes.util
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from harness import PATIENCE_S, PROGRAMS, only_problem, problems

DIGEST = PROGRAMS / "digest.py"
LEAK_LINE = DIGEST.read_text().splitlines().index("        kept.append(batch)") + 1


@pytest.fixture(scope="module")
def digest():
    quickly = "import time; time.sleep = lambda seconds: None; import digest; digest.train()"
    return subprocess.check_output(
        [sys.executable, "-c", quickly], cwd=PROGRAMS, text=True
    ).split()[-1]


def run(tool, digest, *program, **options):
    shutil.copy(DIGEST, tool.folder)
    outcome = tool.run(*program, **options)
    assert (outcome.status, digest in outcome.stdout) == (0, True), outcome.stderr
    assert "Traceback" not in outcome.stderr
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
def test_sigkill_at_a_random_moment(tool, digest, victim, seed):
    supervisor = tool.start(*tool.run_arguments(DIGEST))
    pid = int(supervisor.stdout.readline())
    time.sleep(random.Random(f"{victim}{seed}").uniform(0, 2) + 2 * seed)
    for each in {"supervisor": [supervisor.pid], "program": [pid]}.get(
        victim, [supervisor.pid, pid]
    ):
        os.kill(each, signal.SIGKILL)
    stdout = supervisor.stdout.read()
    assert supervisor.wait(PATIENCE_S) == (137 if victim == "program" else -9)
    assert (digest in stdout) == (victim == "supervisor")
    report = tool.report()
    assert_nothing_false(report)
    assert ("SIGKILL" if victim == "program" else "no end was recorded") in report["ending"]
    if victim == "supervisor":
        assert report["verdict"] == "leak"


def test_sigkill_of_the_relay_leaves_stderr_working(tool, digest):
    shutil.copy(DIGEST, tool.folder)
    script = "import digest, sys; digest.train(lambda step: print(step, file=sys.stderr))"
    supervisor = tool.start(*tool.run_arguments("-c", script))
    pid = int(supervisor.stdout.readline())
    (relay,) = [each for each in psutil.Process(supervisor.pid).children() if each.pid != pid]
    relay.kill()
    stdout, stderr = supervisor.communicate(timeout=PATIENCE_S)
    assert (supervisor.returncode, digest in stdout, "\n349\n" in stderr) == (0, True, True)


def test_hundreds_of_short_lived_children(tool, digest):
    script = """
        import digest, os, subprocess, sys
        def each_step(step):
            if step % 10:
                os.waitpid(os.fork() or os._exit(0), 0)
            else:
                subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.3)"])
        digest.train(each_step)
    """
    assert_line_found(run(tool, digest, tool.write(script)))
    assert len(list(tool.recording.iterdir())) < 100


@pytest.mark.parametrize(
    "script",
    [
        "import digest, os; kept = digest.train(); os._exit(0)",
        "import os, sys, time; time.sleep(1); os.execv(sys.executable, ['python', 'digest.py'])",
        "import digest, os; kept = digest.train(); os.execvp('true', ['true'])",
    ],
    ids=["_exit", "exec-before", "exec-after"],
)
def test_an_end_that_skips_the_exit_handlers(tool, digest, script):
    assert_line_found(run(tool, digest, tool.write(script)))


def test_an_isolated_python_is_seen_from_outside_and_the_report_says_so(tool, digest):
    report = run(tool, digest, "-I", DIGEST)
    assert report["verdict"] != "healthy"
    assert any("outside view only" in gap for gap in report["not_measured"])


def test_under_coverage_both_tools_do_their_job(tool, digest):
    report = run(tool, digest, "-m", "coverage", "run", "digest.py")
    assert_nothing_false(report)
    assert report["verdict"] == "leak"
    assert any("coverage" in gap for gap in report["not_measured"])
    covered = subprocess.check_output(
        [sys.executable, "-m", "coverage", "report", "--format=total", "digest.py"], cwd=tool.folder
    )
    assert int(covered) == 100


def test_under_a_debugger_its_breakpoint_still_stops_with_the_variables_intact(tool, digest):
    shutil.copy(DIGEST, tool.folder)
    commands = f"break {LEAK_LINE}, step == 340\ncontinue\np 'held', len(kept)\ncontinue\nquit\n"
    outcome = tool.run("-m", "pdb", "digest.py", stdin=commands)
    assert ("('held', 340)" in outcome.stdout, digest in outcome.stdout) == (True, True)
    assert_nothing_false(tool.report())
    assert tool.report()["verdict"] != "healthy"


def test_with_tcmalloc_preloaded(tool, digest):
    library = ctypes.util.find_library("tcmalloc_minimal")
    if library is None:
        pytest.skip("tcmalloc is not installed")
    report = run(tool, digest, DIGEST, env={"LD_PRELOAD": library})
    assert_line_found(report)
    assert any("not glibc's" in gap for gap in report["not_measured"])


@pytest.fixture
def mounted(tool):
    """A prefix that starts a command with ./disk on a file system of its own."""
    (tool.folder / "disk").mkdir()

    def prefix(options, then="true"):
        script = f'mount -t tmpfs -o {options} none disk && {then} && exec "$@"'
        words = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
        if not shutil.which("unshare") or subprocess.call([*words, "true"], cwd=tool.folder):
            pytest.skip("file systems cannot be mounted here")
        return words

    return prefix


@pytest.mark.parametrize(
    ("options", "then", "flags", "words"),
    [
        ("ro", "true", ["--output", "disk/out"], "running the program unobserved"),
        ("ro", "cd disk", [], "problem[retained-objects]"),
        ("size=16k", "true", ["--output", "disk/out"], "is the disk full?"),
    ],
    ids=["read-only-output", "read-only-folder", "fills-up"],
)
def test_a_disk_that_refuses(tool, digest, mounted, options, then, flags, words):
    env = {"TMPDIR": str(tool.folder)}
    arguments = ("run", *flags, "--", tool.python, DIGEST)
    outcome = tool.call(*arguments, prefix=mounted(options, then), env=env)
    assert (outcome.status, digest in outcome.stdout) == (0, True)
    assert words in " ".join(outcome.stderr.split())
    assert "healthy" not in outcome.stderr


@pytest.mark.parametrize(
    "env",
    [
        {"PYTHONIOENCODING": "cp1251"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
)
def test_names_that_the_console_cannot_spell(tool, digest, env):
    script = tool.write(DIGEST.read_text(), "мои данные/訓練 1.py")
    assert_line_found(run(tool, digest, script, env=env))
    for form in ([], ["--markdown"], ["--csv"], ["--html", "訓練.html"]):
        assert tool.call("report", tool.recording, *form, env=env).status == 0
