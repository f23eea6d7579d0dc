"""A real job of two workers."""

from cluster import worker_environments
from harness import PATIENCE_S, only_problem


def run_two_workers(live):
    live.recording = live.folder / "job"
    arguments = ("run", "--output", live.recording, "--", live.python, "two_workers.py")
    workers = [live.start(*arguments, env=env) for env in worker_environments(2)]
    first, second = (each.communicate(timeout=PATIENCE_S) for each in workers)
    assert first[0] == second[0], first[1] + second[1]
    assert first[0].startswith("2 "), first[1]


def test_the_worker_that_leaks_in_a_real_job_is_named_with_its_line(tool):
    tool.copy("two_workers.py")
    tool.replay(run_two_workers)
    report = tool.report()
    finding = only_problem(report)
    assert finding["location"]["source"].strip() == "previews.append(batch)"
    assert finding["facts"]["workers"] == ["worker-1"]
    assert report["summary"].startswith("in worker-1, host memory grows")
    verdicts = {each["name"]: each["verdict"] for each in report["facts"]["workers"]}
    assert verdicts == {"worker-0": "healthy", "worker-1": "leak"}
