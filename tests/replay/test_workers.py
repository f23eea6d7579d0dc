"""A real job of two workers."""

import json
import socket

from harness import PATIENCE_S, only_problem


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def run_two_workers(live):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(2)]}
    live.recording = live.folder / "job"
    workers = [
        live.start(
            *("run", "--output", live.recording, "--", live.python, "two_workers.py"),
            env={"TF_CONFIG": json.dumps({"cluster": cluster, "task": task})},
        )
        for task in ({"type": "worker", "index": index} for index in range(2))
    ]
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
