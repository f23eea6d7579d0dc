"""Jobs on several machines: names, folders, and the merged report."""

import json

import pytest
from generated import FORMAT_1, copy_as_worker
from harness import finding_of
from timelines import Job

from tensormedic.runtime.shared import worker


@pytest.mark.parametrize(
    ("environment", "name"),
    [
        ({"TF_CONFIG": '{"task": {"index": 3, "type": "worker"}, "cluster": {}}'}, "worker-3"),
        ({"TF_CONFIG": '{"cluster":{"chief":["a:1"]},"task":{"type":"chief"}}'}, "chief-0"),
        ({"TF_CONFIG": '{"task": {"type": "../x", "index": 0}}'}, ""),
        ({"TF_CONFIG": "{}", "SLURM_PROCID": "2", "SLURM_NTASKS": "4"}, "rank-2"),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "1"}, ""),
        ({"OMPI_COMM_WORLD_RANK": "5", "OMPI_COMM_WORLD_SIZE": "8", "SLURM_PROCID": "0"}, "rank-5"),
        ({"PMI_RANK": "1", "PMI_SIZE": "2"}, "rank-1"),
        ({"HOROVOD_RANK": "1", "HOROVOD_SIZE": "2"}, "rank-1"),
        ({"RANK": "3", "WORLD_SIZE": "4", "SLURM_PROCID": "0", "SLURM_NTASKS": "1"}, "rank-3"),
        ({"RANK": "3", "WORLD_SIZE": "4", "PMI_RANK": "1", "PMI_SIZE": "2"}, "rank-3"),
        ({"RANK": "8"}, ""),
        ({"JOB_COMPLETION_INDEX": "0"}, "pod-0"),
        ({"PMI_RANK": "one", "PMI_SIZE": "2"}, ""),
    ],
)
def test_a_worker_takes_its_name_from_the_cluster(environment, name):
    assert worker.name(environment) == name


def test_the_same_finding_on_many_workers_is_one(tool):
    tool.recording = tool.folder / "job"
    for index in range(11):

        def moved(record, index=index):
            return json.loads(json.dumps(record).replace('"/', f'"/scratch{index}/'))

        copy_as_worker(tool.recording / f"worker-{index}", f"worker-{index}", moved)
    Job(1, 0).write(tool.recording / "chief-0", "chief-0")
    report = tool.report()
    assert len(report["findings"]) == 2
    assert finding_of(report, "retracing")["facts"]["workers"] == [f"worker-{n}" for n in range(11)]
    assert report["details"]["workers"].endswith("worker-7 and 3 more; healthy: chief-0")


@pytest.mark.parametrize(
    ("endings", "first", "words"),
    [
        ([(9, None), (0, None), (20, None)], "worker-1", "died first: the program exited"),
        ([(0, "SIGABRT"), (1, "SIGKILL"), (1, None)], "worker-1", "killed by SIGKILL"),
        ([(30, None), (31, None), None], "worker-2", "fell silent first"),
        ([(0, None), (1, None), (30, None)], None, "too close together"),
    ],
)
def test_the_worker_that_died_first_is_named(tool, endings, first, words):
    tool.recording = tool.folder / "job"
    for index, ending in enumerate(endings):

        def ended(record, ending=ending):
            if "status" not in record:
                return record
            return ending and {
                **record,
                "t": record["t"] + ending[0],
                "status": 1,
                "signal": ending[1],
            }

        copy_as_worker(tool.recording / str(index), f"worker-{index}", ended)
    report = tool.report()
    assert report["facts"]["died_first"] == first
    assert words in report["ending"]


def test_separate_runs_in_one_folder_are_merged_only_when_named(tool):
    runs = [copy_as_worker(tool.folder / "runs" / name, "") for name in "ab"]
    refused = tool.call("report", tool.folder / "runs")
    assert (refused.status, "holds 2 recordings" in refused.stderr) == (2, True)
    told = tool.call("report", *runs, runs[0], FORMAT_1).stdout
    assert "workers: leak: a, b, format-1\n" in told


def test_runs_made_one_after_another_are_not_taken_for_workers(tool):
    first = copy_as_worker(tool.folder / "train-1", "")
    second = copy_as_worker(tool.folder / "train-2", "", lambda e: {**e, "t": e["t"] + 3600})
    outcome = tool.call("report", second, first)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert f"name one, such as {second}" in outcome.stderr
