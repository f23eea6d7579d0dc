"""Every saved recording gives the report that it gave before, and tells nothing of its machine."""

import gzip
import json
import re
import socket

import pytest
import saved_runs
from harness import TESTS
from replaying import ReplayTool

RECORDINGS = TESTS / "recordings"
ARCHIVES = {
    str(path.relative_to(RECORDINGS)).removesuffix(".tar.gz"): path
    for path in sorted(RECORDINGS.rglob("*.tar.gz"))
}
PRIVATE_PATH = re.compile(r"(?<![\w.-])/(?:root|home|Users|work|mnt|opt)/\S*|pytest-of-\S*")


def field_by_field(report):
    """Returns the JSON with a line for each field and each finding, which keeps a diff short."""
    findings = report.pop("findings")
    return "".join(json.dumps(each) + "\n" for each in [*report.items(), *findings])


@pytest.mark.parametrize("name", ARCHIVES)
def test_the_report_is_unchanged(tool, snapshot, name):
    told = []
    for recording in saved_runs.unpack(ARCHIVES[name], tool.folder):
        tool.recording = recording.name
        told += [tool.call("report", tool.recording).stdout, field_by_field(tool.report())]
    assert "\n".join(told) == snapshot


def test_no_saved_run_names_a_folder_of_a_machine():
    texts = (gzip.decompress(path.read_bytes()).decode("latin-1") for path in ARCHIVES.values())
    assert {found for text in texts for found in PRIVATE_PATH.findall(text)} == set()


def test_folders_and_the_host_are_replaced(tmp_path):
    text = f'{tmp_path}/train.py {TESTS}/x "host":"{socket.gethostname()}"'
    expected = '/srv/job/train.py /srv/project/tests/x "host":"node"'
    assert saved_runs.anonymous(text, tmp_path) == expected


def test_a_saved_run_stands_only_for_the_program_that_made_it(tmp_path, tmp_path_factory, python):
    def run(source, is_live):
        tool = ReplayTool(tmp_path, python, store, is_live)
        return tool.run(tool.write(source)).stdout

    store = tmp_path_factory.mktemp("runs")
    with pytest.raises(AssertionError, match="never saved"):
        run("print(1)", is_live=False)
    assert run("print(1)", is_live=True) == run("print(1)", is_live=False) == "1\n"
    with pytest.raises(AssertionError, match="the program changed"):
        run("print(2)", is_live=False)
