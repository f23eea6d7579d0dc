"""The program behaves as it does without us."""

import fcntl
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios

import pytest
from harness import PACKAGE, PROGRAMS, wait_until

# As after `nohup command &` in a script.
IN_BACKGROUND = ["sh", "-c", 'trap "" INT HUP && exec "$@"', "sh"]
COUNTS_SIGNALS = """
import signal, sys, time, until
received = []
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
    signal.signal(number, lambda number, frame: received.append(number))
until.recorded("memory", files="run")  # by then the supervisor has set its handlers
print("ready", flush=True)
while not received:
    time.sleep(0.01)
time.sleep(1)  # saving a checkpoint
print(*map(int, received))
sys.exit(7)
"""


def test_streams_arguments_and_status_pass_through(tool):
    script = tool.write(
        r"""
        import sys
        print(sys.argv[1:], sys.stdin.read())
        sys.stderr.buffer.write(b"10%\r20%\r")
        sys.exit(42)
        """
    )
    log = tool.folder / "stderr"
    with log.open("wb") as stderr:
        outcome = tool.run(script, "--output", "-m", "--", "a b", stdin="typed", stderr=stderr)
    assert outcome.status == 42
    assert outcome.stdout == "['--output', '-m', '--', 'a b'] typed\n"
    assert log.read_bytes().startswith(b"10%\r20%\r\ninconclusive: ")


def test_a_signal_that_ends_the_program_gives_128_plus_its_number(tool):
    assert tool.run("-c", "import os; os.kill(os.getpid(), 15)").status == 143


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("prefix", [(), IN_BACKGROUND], ids=["foreground", "background"])
def test_a_signal_arrives_once_whether_sent_to_us_or_to_the_group(tool, prefix, send, number):
    tool.copy("until.py")
    supervisor = tool.start(*tool.run_arguments(tool.write(COUNTS_SIGNALS)), prefix=prefix)
    assert supervisor.stdout.readline() == "ready\n"
    send(supervisor.pid, number)
    stdout, stderr = supervisor.communicate(timeout=tool.patience_s)
    assert (stdout, supervisor.returncode) == (f"{int(number)}\n", 7)
    assert "Traceback" not in stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_that_was_ignored_at_the_start_ends_nothing(tool, send):
    script = tool.write("import sys; sys.stdin.read(); print('finished')")
    supervisor = tool.start(*tool.run_arguments(script), prefix=IN_BACKGROUND)
    wait_until(lambda: tool.records("memory"))
    send(supervisor.pid, signal.SIGHUP)
    readings = len(tool.records("memory"))
    wait_until(lambda: len(tool.records("memory")) > readings + 5)
    stdout, _ = supervisor.communicate(timeout=tool.patience_s)
    assert (stdout, supervisor.returncode) == ("finished\n", 0)


def test_a_terminal_stays_a_terminal_for_bars_pdb_and_ctrl_c(tool):
    script = tool.write(
        """
        import os, pdb, signal, sys, time
        sys.stderr.write("%s %s\\n" % (os.get_terminal_size(2), sys.stdout.isatty()))
        answer = 6 * 7
        pdb.set_trace()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # pdb has taken it
        try:
            print("training", flush=True)
            while True:  # Python sits out a sleep whose signal came just before it began
                time.sleep(0.01)
        except KeyboardInterrupt:
            time.sleep(0.5)  # a second interrupt would land here
            sys.exit(3)
        """
    )
    ours, theirs = os.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 33, 111, 0, 0))
    supervisor = tool.start(
        *tool.run_arguments(script),
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    screen = b""
    # Each command waits for its prompt, since readline may drop what is typed ahead.
    for awaited, typed in [
        (rb"\(Pdb\) ", b"p answer + 1\n"),
        (rb"(?s)\b43\b.*\(Pdb\) ", b"c\n"),
        (rb"training\r\n", b""),
        (rb"columns=111, lines=33\) True\r\n", b""),
    ]:
        while not re.search(awaited, screen):
            assert select.select([ours], [], [], tool.patience_s)[0], screen
            screen += os.read(ours, 4096)
        os.write(ours, typed)
    assert b"\r\r\n" not in screen
    os.write(ours, b"\x03")
    assert supervisor.wait(tool.patience_s) == 3
    os.close(ours)


@pytest.mark.oldest
@pytest.mark.matrix
def test_the_users_sitecustomize_and_module_names_are_respected(tool, python):
    tool.write("import builtins; builtins.customised = True", "extra/sitecustomize.py")
    tool.write((PROGRAMS / "until.py").read_text(), "job/until.py")
    for name in ("json", "random", "queue", "token"):
        tool.write("MINE = True", f"job/{name}.py")
    script = tool.write(
        """
        import os, sys, until
        if "TENSORMEDIC_RECORDING" in os.environ:
            until.recorded("environment")
        import json, random, queue, token, sitecustomize
        print(customised, json.MINE, random.MINE, queue.MINE, token.MINE)
        print(sitecustomize.__file__, sys.path)
        """,
        "job/train.py",
    )
    env = {"PYTHONPATH": str(tool.folder / "extra")}
    bare = subprocess.check_output([python, script], env=env, text=True)
    assert tool.run(script, env=env).stdout == bare
    assert tool.records("hello")


@pytest.mark.oldest
@pytest.mark.matrix
def test_boot_loads_only_the_probe_and_a_few_standard_modules(tool, python):
    listing = ["-c", "import sys; print(*sys.modules)"]
    bare = set(subprocess.check_output([python, *listing], text=True).split())
    added = {name.partition(".")[0] for name in set(tool.run(*listing).stdout.split()) - bare}
    assert "_tensormedic_inside" in added
    public = {name for name in added if not name.startswith("_")}
    built_in = {"atexit", "gc", "itertools", "time"}
    assert public <= {"sitecustomize", "ctypes", "struct", "types"} | built_in


@pytest.mark.oldest
@pytest.mark.matrix
def test_forking_raises_no_warning_because_of_our_thread(tool):
    script = tool.write("import os\nos.wait() if os.fork() else os._exit(0)")
    outcome = tool.run("-W", "always", script)
    assert outcome.status == 0
    assert "Warning" not in outcome.stderr


def test_training_and_its_stderr_outlive_the_supervisor(tool):
    script = tool.write(
        """
        import sys
        print("ready", flush=True)
        sys.stdin.readline()
        sys.stderr.write("x" * 300000 + "last words")
        print("finished")
        """
    )
    supervisor = tool.start(*tool.run_arguments(script))
    assert supervisor.stdout.readline() == "ready\n"
    supervisor.kill()
    stdout, stderr = supervisor.communicate("\n", tool.patience_s)
    assert (stdout, len(stderr)) == ("finished\n", 300010)


def test_a_disk_that_takes_no_more_does_not_stop_training(tool):
    script = tool.write(
        """
        import os, sys, until
        run_file = os.path.join(os.environ["TENSORMEDIC_RECORDING"], "run.jsonl")
        list(until.steps(lambda: os.path.getsize(run_file) >= 512))
        kept = []
        for step in range(150):
            kept.append(b"x" * 400000)
            print("step", step, file=sys.stderr)
        print("finished")
        """
    )
    tool.copy("until.py")
    # Under the limit Python would leave bytecode cut short, and the relay ignores the variable.
    tool.run("-c", "pass")
    tool.env = {"PYTHONDONTWRITEBYTECODE": "1"}
    outcome = tool.run(script, prefix=["sh", "-c", 'ulimit -f 1 && exec "$@"', "sh"])
    assert (outcome.status, outcome.stdout) == (0, "finished\n")
    assert "step 149\n" in outcome.stderr
    assert "could not be written" in outcome.stderr
    assert tool.report()["verdict"] == "inconclusive"


def test_a_deleted_recording_does_not_stop_training(tool):
    script = tool.write("import sys, time; sys.stdin.readline(); time.sleep(1.5); sys.exit(5)")
    supervisor = tool.start(*tool.run_arguments(script))
    wait_until(lambda: tool.recording.exists() and tool.records("source"))
    tool.recording.rename(tool.folder / "elsewhere")
    _, stderr = supervisor.communicate("\n", tool.patience_s)
    assert supervisor.returncode == 5
    assert "Traceback" not in stderr


@pytest.mark.parametrize("module", ["probe", "heap/census"])
def test_a_broken_probe_does_not_stop_training(tool, module):
    copy = shutil.copytree(PACKAGE, tool.folder / "broken" / "tensormedic")
    with (copy / "runtime" / "probe" / f"{module}.py").open("a") as file:
        file.write("raise RuntimeError\n" if module == "probe" else "Walk = None\n")
    tool.copy("until.py")
    awaited = "'memory', times=20, files='run'" if module == "probe" else "'fault'"
    script = tool.write(f"import until; until.recorded({awaited}); print('finished')")
    outcome = tool.run(script, env={"PYTHONPATH": str(copy.parent)})
    assert (outcome.status, outcome.stdout) == (0, "finished\n")
    assert "Traceback" not in outcome.stderr
    expected = "outside view only" if module == "probe" else "the probe met TypeError"
    assert any(expected in gap for gap in tool.report()["not_measured"])


def test_a_closed_stderr_changes_neither_the_run_nor_its_status(tool):
    script = tool.write("import sys; print('finished'); sys.exit(9)")
    outcome = tool.run(script, prefix=["sh", "-c", 'exec "$@" 2>&-', "sh"])
    assert (outcome.status, outcome.stdout) == (9, "finished\n")


def test_a_flood_on_stderr_is_relayed_whole_and_recorded_at_both_ends(tool):
    flood = "import sys; sys.stderr.write('first\\n' + 'noise\\n' * 10 ** 6 + 'last\\n')"
    assert tool.run("-c", flood).stderr.count("noise") == 10**6
    logs = {path.name: path.read_text() for path in tool.recording.glob("stderr*")}
    assert logs["stderr.log"].startswith("first")
    assert logs["stderr-end.log"].endswith("last\n")
    assert sum(map(len, logs.values())) < 3.5 * 2**20


@pytest.mark.oldest
@pytest.mark.matrix
def test_all_that_runs_in_the_users_process_imports_on_their_python(tool):
    modules = [
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for path in (PACKAGE / "runtime").rglob("[a-z]*.py")
    ]
    outcome = tool.run_bare(f"import {', '.join(modules)}")
    assert (outcome.status, outcome.stderr) == (0, "")
