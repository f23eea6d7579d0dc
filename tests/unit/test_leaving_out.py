"""A shared report leaves out the user's strings, comments, log lines and folders, and no more."""

import ast
import shutil

import pytest
import saved_runs
from generated import FORMAT_1
from harness import LOGS
from hypothesis import given
from hypothesis import strategies as st

from tensormedic import logfile
from tensormedic.analysis.doctor import checkup
from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.logs.explain import explain, phrases
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.model import Recording
from tensormedic.recording.reader import read
from tensormedic.report import markdown, page
from tensormedic.report.literals import without_text
from tensormedic.report.sharing import Sharing

TEXT = st.lists(st.sampled_from([*"Z'\"\\#{}!%\n ", "'''", '"""'])).map("".join)


def shared_forms(report, recordings=()):
    return markdown.dumps(report, list(recordings)) + page.of_report(report, list(recordings))


@given(TEXT, TEXT, TEXT)
def test_any_string_is_emptied_and_the_code_is_kept(first, second, comment):
    call = ast.parse("f'{d[0]!r:>9}'").body[0].value
    call.values[0].value.slice, call.values[1:] = ast.Constant("Z"), [ast.Constant("Z{}")]
    long = second.replace("\\", "\\\\").replace('"', '\\"')
    code = (
        f'f({first!r}, r"Z\\"Z", {ast.unparse(call)}, """{long}""", x % y != 1)  #{comment!r}\ng()'
    )
    public = without_text(code)
    assert "Z" not in public
    assert public.count("\n") == code.count("\n")
    assert "x % y != 1" in ast.unparse(ast.parse(public))


@pytest.mark.parametrize(
    ("code", "public"),
    [
        ('f"{d["Z"]} {x:\'>9} {{" + y', 'f"..." + y'),
        ("f('Z\ng(1)", "f('...\ng(1)"),
        ("!login Z\n%env KEY=Z\nfiles = !ls Z\nx = ''", "! ...\n%env ...\nfiles = ! ...\nx = ''"),
        ("a = b if'Z'else c", "a = b if'...'else c"),
    ],
)
def test_code_that_this_python_cannot_parse(code, public):
    assert without_text(code) == public


@pytest.mark.parametrize(
    ("told", "public"),
    [
        ("a['Z']'s items and the job's b[\"it's Z\"]", "a['...']'s items and the job's b[\"...\"]"),
        (
            'do:\n    f("Z", "ours")  # Z\n    g()  # ours',
            'do:\n    f("...", "ours")  # ...\n    g()  # ours',
        ),
        ("3.11 (/home/Z Z/env/bin/python3.11)", "3.11 (python3.11)"),
        (r"C:\Program Files (x86)\Z\a.dll: no, nor \\Z\Z\b.pyd", "a.dll: no, nor b.pyd"),
        ("P=/home/Z.Z:~/Z:../Z, or file:///Z/Z", "P=...:...:..., or file:..."),
        (
            "5 MiB/min in /dev/shm; see https://a.b/c/d",
            "5 MiB/min in /dev/shm; see https://a.b/c/d",
        ),
    ],
)
def test_sentences_and_fixes(told, public):
    recording = Recording("", sources={"a.py": 'f("Z")  # Z'})
    assert Sharing([recording]).words(told) == public


@pytest.mark.parametrize("subject", ["causes", "crashes", "gpu_growth"])
def test_our_own_fixes_stay_whole(tmp_path, subject):
    for archive in (saved_runs.SAVED / subject).iterdir():
        for folder in saved_runs.unpack(archive, tmp_path / archive.stem):
            recordings = [read(str(folder))]
            for finding in diagnose(recordings).findings:
                if finding.fix and "['" not in f"{finding.holder}{finding.fix}":
                    assert Sharing(recordings).words(finding.fix) == finding.fix


@pytest.mark.parametrize("log", sorted(LOGS.rglob("*.log")), ids=lambda path: path.stem)
def test_nothing_beside_a_known_message_is_shared_of_a_log(tmp_path, log):
    lines = log.read_bytes().split(b"\n")
    (tmp_path / "log").write_bytes(b"\n".join(each + b" # zebra" for each in lines))
    report = explain(logfile.read(str(tmp_path / "log"), phrases()))
    assert "zebra" not in shared_forms(report)
    assert [e.fix for e in Sharing([]).report(report).findings] == [e.fix for e in report.findings]


def test_doctor_shares_no_folder():
    error = "ImportError: /home/zebra/lib/tensorflow/a.so: cannot import name 'builder'"
    found = Environment(executable="/home/zebra/bin/python", python="3.11.7", error=error)
    found.variables["TF_XLA_FLAGS"] = "--xla_dump_to=/home/zebra"
    told = shared_forms(checkup.check(found))
    assert ("zebra" in told, "a.so" in told, "'builder'" in told) == (False, True, True)


def test_workers_that_are_named_after_their_folders_are_numbered(tmp_path):
    folders = [shutil.copytree(FORMAT_1, tmp_path / f"zebra-{each}") for each in "ab"]
    recordings = [read(str(each)) for each in folders]
    told = shared_forms(diagnose(recordings), recordings)
    assert ("zebra" in told, "recording 2" in told) == (False, True)
