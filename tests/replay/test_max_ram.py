"""What is said of jobs that `--max-ram` stops or restarts, and of `--fail-on leak`."""

import pytest
from harness import MIB, only_problem, problems

GROWS = """
    import itertools, resource, time
    {before}
    kept = []
    try:
        for tick in itertools.count(time.time(), 0.05):
            kept.append(b"x" * ({mib} * 2**20))
            time.sleep(max(0, tick - time.time()))
    finally:
        print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
RESUMES = """
    import os, time
    done = int(open("checkpoint").read()) if os.path.exists("checkpoint") else 0
    kept = []
    for step in range(done, 200):
        kept.append(b"x" * 2**21)
        {save}
        time.sleep(0.05)
    print("finished")
"""


def test_a_job_that_grows_200_mib_a_second_is_stopped_at_its_cap_and_diagnosed(tool):
    outcome = tool.run(tool.write(GROWS.format(before="", mib=10)), flags=["--max-ram", "2GiB"])
    assert int(outcome.stdout) * 1024 == pytest.approx(2048 * MIB, rel=0.1)
    assert outcome.status == 130
    assert outcome.stderr.index("that --max-ram allows") < outcome.stderr.index("KeyboardInterrupt")
    report = tool.report()
    assert (only_problem(report)["holder"], only_problem(report)["location"]["line"]) == ("kept", 6)
    assert "it ended when asked" in report["ending"]
    assert (report["facts"]["stops"], report["facts"]["killed_for_memory"]) == (1, False)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("before", "status", "ending"),
    [
        ("signal.signal(signal.SIGTERM, lambda *_: exit(7))", 7, "ended when asked"),
        ("signal.signal(signal.SIGINT, signal.SIG_IGN)", None, "ended when asked"),
        ("signal.signal(signal.SIGTERM, lambda *_: None)", 137, "went on growing"),
        ("signal.signal(signal.SIGTERM, lambda *_: time.sleep(999))", 137, "within the grace"),
    ],
    ids=["handler", "background", "ignores", "stalls"],
)
def test_it_is_asked_in_its_own_way_and_killed_only_if_it_stays(tool, before, status, ending):
    script = tool.write(GROWS.format(before=f"import signal; {before}", mib=2))
    outcome = tool.run(script, flags=["--max-ram", "200MiB", "--grace", "4"])
    assert outcome.status == status if status else "KeyboardInterrupt" in outcome.stderr
    report = tool.report()
    assert ending in report["ending"]
    assert report["facts"]["peak_bytes"] < 230 * MIB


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
    assert tool.run(script, flags=["--max-ram", "300MiB"]).status in (130, 137)
    assert [each["id"] for each in problems(tool.report())] == ["max-ram-reached"]


def test_restarts_get_a_job_that_resumes_to_its_end(tool):
    save = 'open("new", "w").write(str(step)); os.replace("new", "checkpoint")'
    flags = ["--max-ram", "200MiB", "--restart", "5"]
    outcome = tool.run(tool.write(RESUMES.format(save=save)), flags=flags)
    assert (outcome.status, outcome.stdout) == (0, "finished\n")
    report = tool.report()
    assert only_problem(report)["holder"] == "kept"
    assert "restarted 2 times; it then finished" in report["ending"]
    assert report["facts"]["growth_bytes_per_minute"] < 1.1 * 1200 * 2 * MIB


def test_it_gives_up_on_a_job_that_starts_over(tool):
    flags = ["--max-ram", "100MiB", "--restart", "5"]
    assert tool.run(tool.write(RESUMES.format(save="")), flags=flags).status == 130
    report = tool.report()
    assert report["facts"]["restarts"] == 1
    assert "saved nothing new" in report["ending"]


@pytest.mark.parametrize(
    ("body", "verdict", "status", "words"),
    [
        (
            "[kept.append(b'x' * 200000) or time.sleep(0.02) for _ in range(300)]",
            "leak",
            1,
            "program leaks",
        ),
        ("time.sleep(6)", "healthy", 0, "healthy"),
    ],
    ids=["leak", "healthy"],
)
def test_fail_on_leak(tool, body, verdict, status, words):
    source = f"import time; kept = []\n{body}"
    assert tool.diagnose(source, status, flags=["--fail-on", "leak"])["verdict"] == verdict
    assert words in tool.outcome.stderr
