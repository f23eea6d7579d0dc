"""`--max-ram`, `--restart` and `--fail-on`, on real processes that wait to be stopped.

unit/test_watchdog.py has the timing, and replay/test_max_ram.py has jobs that keep growing.
"""

import re
import sys

import pytest

OVER_THE_CAP = """
    import os, signal, time, until
    {before}
    until.recorded("sample")
    data = until.held_mib(102)
    time.sleep(999)
"""
RESUMES = """
    import os, time, until
    done = len(os.listdir("checkpoints"))
    if done < 2:
        {save}
        until.recorded("sample")
        data = until.held_mib(102)
        time.sleep(999)
    print("finished")
"""
CAP = ["--max-ram", "100MiB", "--grace", "999"]


@pytest.fixture(autouse=True)
def programs(tool):
    tool.copy("until.py")
    (tool.folder / "checkpoints").mkdir()


def kills(tool):
    return [each["is_over_ceiling"] for each in tool.records("stop-kill")]


@pytest.mark.oldest
@pytest.mark.matrix
@pytest.mark.parametrize(
    "before", ["", "signal.signal(signal.SIGINT, signal.SIG_IGN)"], ids=["foreground", "background"]
)
def test_a_job_over_its_cap_is_warned_and_then_interrupted(tool, before):
    # An exception that is set from another thread does not end a sleep.
    source = OVER_THE_CAP.replace("time.sleep(999)", "while True: time.sleep(0.01)")
    outcome = tool.run(tool.write(source.format(before=before)), flags=CAP)
    assert outcome.stderr.index("that --max-ram allows") < outcome.stderr.index("KeyboardInterrupt")
    assert len(tool.records("stop")) == 1


def test_address_space_and_pages_that_workers_share_do_not_count(tool):
    script = tool.write(
        """
        import mmap, os, time
        reserved = mmap.mmap(-1, 30 * 2**30, mmap.MAP_PRIVATE, prot=0)
        array = b"x" * 300 * 2**20
        for _ in range(4):
            if not os.fork():
                time.sleep(3)
                os._exit(array.count(b"y"))
        print([os.wait()[1] for _ in range(4)])
        """
    )
    outcome = tool.run(script, flags=["--max-ram", "500MiB"])
    assert (outcome.status, outcome.stdout) == (0, "[0, 0, 0, 0]\n")
    assert tool.report()["facts"]["stops"] == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--max-ram", "12"], "no unit"),
        (["--max-ram", "900TiB"], "above the"),
        (["--max-ram", "5k"], "check its unit"),
        (["--restart", "2"], "need --max-ram"),
        (["--max-ram", "50%", "--grace", "nan"], "from 0 up"),
    ],
)
def test_a_wrong_flag_is_refused(tool, flags, words):
    outcome = tool.run("-c", "print('ran')", flags=flags)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert words in outcome.stderr


@pytest.mark.oldest
@pytest.mark.matrix
@pytest.mark.parametrize(
    ("handler", "grace", "status", "killed_over_ceiling"),
    [
        ("exit(7)", "999", 7, []),
        ("[b'x' * 50 * 2**20, time.sleep(999)]", "999", 137, [True]),
        ("time.sleep(999)", "1", 137, [False]),
    ],
    ids=["ends", "grows", "stalls"],
)
def test_it_is_asked_through_its_handler_and_killed_only_if_it_stays(
    tool, handler, grace, status, killed_over_ceiling
):
    before = f"signal.signal(signal.SIGTERM, lambda *_: {handler})"
    script = tool.write(OVER_THE_CAP.format(before=before))
    assert tool.run(script, flags=["--max-ram", "100MiB", "--grace", grace]).status == status
    assert kills(tool) == killed_over_ceiling


def test_workers_count_and_none_is_left_behind(tool):
    script = tool.write(
        """
        import os, time
        for _ in range(3):
            if not os.fork():
                break
        own = b"x" * 100 * 2**20
        time.sleep(999)
        """
    )
    # It returns only once every process has closed the pipes.
    tool.run(script, flags=["--max-ram", "300MiB"])
    assert len(tool.records("stop")) == 1


def test_restarts_get_a_job_that_resumes_to_its_end(tool):
    script = tool.write(RESUMES.format(save='open("checkpoints/%d" % done, "w").close()'))
    outcome = tool.run(script, flags=[*CAP, "--restart", "5"])
    assert (outcome.status, outcome.stdout) == (0, "finished\n")
    assert len(tool.records("restart")) == 2


def test_it_gives_up_on_a_job_that_starts_over(tool):
    # Bytecode would count as something written.
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    outcome = tool.run(tool.write(RESUMES.format(save="")), flags=[*CAP, "--restart", "5"], env=env)
    assert outcome.status == 130
    assert (len(tool.records("restart")), len(tool.records("gave-up"))) == (1, 1)


def test_a_request_to_stop_does_not_carry_over_to_the_next_program(tool):
    tool.write(
        """
        import os, time, tensormedic, until
        request = os.path.join(os.environ["TENSORMEDIC_WATCHDOG"], "stop-soon")
        kept, logs = [], {}
        is_early = tensormedic.should_stop(logs=logs)
        list(until.steps(lambda: not os.path.exists(request)))
        while not tensormedic.should_stop(logs=logs):
            if logs["ram_mib"] < 110:
                kept.append(b"x" * 2**20)
            time.sleep(0.002)
        print(len(kept) > 50 and not is_early)
        """
    )
    twice = f"{tool.python} train.py; {tool.python} train.py"
    outcome = tool.call("run", "--max-ram", "120MiB", "--", "sh", "-c", twice)
    assert outcome.stdout == "True\nTrue\n"
    assert re.search(r"stopped at 1[01]\d MiB", outcome.stderr)


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("until.recorded('memory', times=60, files='run')", 0, "healthy"),
        ("pass", 1, "too short to judge, so a leak is not ruled out"),
        ("exit(3)", 3, "status 3"),
    ],
    ids=["healthy", "short", "fails"],
)
def test_fail_on_leak(tool, body, status, words):
    outcome = tool.run(tool.write(f"import until\n{body}"), flags=["--fail-on", "leak"])
    assert outcome.status == status
    assert words in outcome.stderr


@pytest.mark.parametrize(
    "fault",
    ["1 / 0", "while not os.path.exists('stopped'): time.sleep(0.1)"],
    ids=["fails", "hangs"],
)
def test_the_cap_holds_whatever_the_diagnosis_does(tool, fault):
    command = f"""
        import os, sys, time
        from tensormedic.__main__ import main
        from tensormedic.analysis.run.early_warning import EarlyWarning

        def review(self, recording):
            open("reviewed", "w").close()
            {fault}

        EarlyWarning.review = review
        sys.exit(main())
        """
    tool.command = [sys.executable, tool.write(command, "command.py")]
    before = (
        "signal.signal(signal.SIGTERM, lambda *_: [open('stopped', 'w'), exit(7)]); "
        "[time.sleep(0.1) for _ in iter(lambda: os.path.exists('reviewed'), True)]"
    )
    outcome = tool.run(tool.write(OVER_THE_CAP.format(before=before)), flags=CAP)
    assert (outcome.status, len(tool.records("stop"))) == (7, 1)
    assert "not in force" not in outcome.stderr


def test_should_stop_with_a_folder_for_each_step_saves_once(tool):
    script = tool.write(
        """
        import itertools, time, tensormedic, until

        class Model:
            def save(self, path):
                open(path, "w").close()

        for step in itertools.count():
            if tensormedic.should_stop(Model(), f"checkpoints/step-{step}/model.keras"):
                break
            if step == 5:
                data = until.held_mib(93)
            time.sleep(0.06)
        """
    )
    assert tool.run(script, flags=CAP).status == 0
    saved = [path.name for path in (tool.folder / "checkpoints").rglob("*")]
    assert saved[1:] == ["model.keras"]
