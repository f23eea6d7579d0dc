"""`tensormedic fix`, on saved runs. Whether an array fits a cap does not depend on the load."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import saved_runs
from harness import only_problem
from relocating import brought_here

LEAKS = """
    import os, time
    import numpy as np
    NOTE = "plain"  # a remark
    def main():
        seen, deadline = [], time.time() + float(os.environ["SECONDS_TO_TRAIN"])
        while time.time() < deadline:
            seen.append(np.ones(50000))  # a secret remark
            name = "a secret string"
            time.sleep(0.01)
        print(np.std(seen[-50:]))
    main()
"""
ADDED = "        del seen[:-50]"
TOO_LARGE = """
    import time
    import numpy as np
    import table
    rows = table.load()
    print(rows[::1000].sum())
"""
TABLE = """
    import time
    import numpy as np
    def load():
        rows = np.zeros((600, 100000))
        for row in range(600):
            rows[row] = 1
            time.sleep(0.005)
        return rows
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """One saved run of each script serves all the tests."""

    def unpacked(name):
        archive = saved_runs.SAVED / "fix" / f"{name}.tar.gz"
        return saved_runs.unpack(archive, tmp_path_factory.mktemp("saved"))[0]

    return unpacked


def test_leak(tool):
    (patch, *_) = only_problem(tool.diagnose(LEAKS))["patches"]
    (edit,) = patch["edits"]
    assert (edit["line"], edit["end_line"], edit["text"]) == (7, 7, f"\n{ADDED}")
    shown = tool.call("report", tool.recording).stdout
    assert all(f"      {line}".rstrip() in shown for line in patch["diff"].splitlines())
    page = tool.folder / "page.html"
    markdown = tool.call("report", tool.recording, "--markdown", "--html", page).stdout
    for shared in (markdown, page.read_text()):
        assert f"+{ADDED}" in shared
        assert "secret" not in shared.replace("secrets", "")


def test_peak(tool):
    tool.write(TABLE, "table.py")
    tool.run(tool.write(TOO_LARGE), flags=["--max-ram", "300MiB"])
    assert tool.report()["findings"][0]["patches"][0]["safe"]


def printed(here, *flags):
    done = subprocess.run(
        [*here.command, "fix", here.recording, *flags],
        cwd=here.folder,
        capture_output=True,
        check=True,
    )
    return done.stdout


def answer(here, *flags):
    return json.loads(printed(here, "--json", *flags))


FORMS = {
    "plain": (str, str.encode),
    "crlf": (str, lambda text: text.replace("\n", "\r\n").encode()),
    "mixed": (str, lambda text: text.replace("\n", "\r\n", 3).encode()),
    "bom": (str, lambda text: text.encode("utf-8-sig")),
    "tabs": (lambda text: text.replace("    ", "\t"), str.encode),
    "no-last-newline": (str.rstrip, str.encode),
    "latin-1": (
        lambda text: text.replace(
            "import os, time\nimport", "# coding: latin-1\nimport os, time,"
        ).replace("secret", "sé"),
        lambda text: text.encode("latin-1"),
    ),
    "masked": (lambda text: text.replace("name =", "api_key ="), str.encode),
}


@pytest.mark.parametrize("form", FORMS)
def test_git_apply_and_apply_add_one_line_and_change_no_other_byte(tool, saved, form):
    edit, encode = FORMS[form]
    here, script = brought_here(tool, saved("leak"), edit), tool.folder / "train.py"
    text = script.read_text()
    old = encode(text)
    script.write_bytes(old)
    subprocess.run(["git", "apply"], input=printed(here), cwd=here.folder, check=True)
    by_git = script.read_bytes()
    script.write_bytes(old)
    script.chmod(0o751)
    assert answer(here, "--apply")["applied"]
    lines = text.split("\n")
    lines.insert(7, ADDED.replace("    ", "\t") if form == "tabs" else ADDED)
    assert script.read_bytes() == by_git == encode("\n".join(lines))
    assert script.stat().st_mode & 0o777 == 0o751
    assert not list(tool.folder.glob(".tensormedic*"))


@pytest.mark.parametrize("flag", ["--apply", "--prove"])
def test_a_changed_file_is_refused(tool, saved, flag):
    here, script = brought_here(tool, saved("leak")), tool.folder / "train.py"
    script.write_text(changed := script.read_text() + "# more\n")
    outcome = here.call("fix", here.recording, flag)
    assert (outcome.status, script.read_text()) == (2, changed)
    assert "train.py has changed since the recording" in outcome.stderr
    assert ADDED in answer(here)["diff"]


def test_a_link_stays_a_link(tool, saved):
    here, script = brought_here(tool, saved("leak")), tool.folder / "train.py"
    script.symlink_to(script.rename(tool.folder / "real.py"))
    subprocess.run(["git", "apply", "--check"], input=printed(here), cwd=here.folder, check=True)
    printed(here, "--apply")
    assert script.is_symlink()
    assert ADDED in script.read_text()


def test_a_file_that_is_read_only_is_refused(tool, saved):
    here, script = brought_here(tool, saved("leak")), tool.folder / "train.py"
    script.chmod(0o444)
    outcome = here.call("fix", here.recording, "--apply")
    assert (outcome.status, ADDED in script.read_text()) == (2, False)
    assert "is read-only" in " ".join(outcome.stderr.split())


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_copy_of_the_project_is_patched_and_the_original_is_not(
    tool, saved, tmp_path_factory, is_moved
):
    here, original = brought_here(tool, saved("leak")), tool.folder / "train.py"
    here.folder = shutil.copytree(tool.folder, tmp_path_factory.mktemp("elsewhere") / "copy")
    here.recording = here.folder / "here"
    if is_moved:
        original = original.rename(tool.folder / "gone.py")
    refused = here.call("fix", here.recording, "--prove")
    assert "the files here are copies" in " ".join(refused.stderr.split())
    assert answer(here, "--apply")["directory"] == str(here.folder)
    assert ADDED in (here.folder / "train.py").read_text()
    assert ADDED not in original.read_text()


def test_an_unsafe_patch_needs_its_flag_and_says_what_it_changes(tool, saved):
    here = brought_here(tool, saved("leak"), lambda text: text.replace("seen[-50:]", "seen"))
    refused, given = answer(here, "--apply"), answer(here, "--unsafe")
    assert (refused["diff"], refused["applied"]) == ("", False)
    assert "--unsafe" in refused["message"]
    assert "del seen[:-" in given["diff"]
    assert not given["safe"]
    assert "train.py:10" in given["changes"]


def test_a_cell_gets_its_new_text(tool, saved):
    here = brought_here(tool, saved("leak"))
    for path in here.recording.glob("*.jsonl"):
        path.write_text(path.read_text().replace(str(tool.folder / "train.py"), "Cell In[2]"))
    assert ADDED in answer(here)["cells"]["Cell In[2]"]
    assert f"\n{ADDED}\n" in printed(here, "--apply").decode()
    assert ADDED not in (tool.folder / "train.py").read_text()


def test_a_proof_leaves_the_files_as_they_are_and_apply_writes_what_was_proven(tool, saved):
    here = brought_here(tool, saved("peak"))
    old = (tool.folder / "table.py").read_text()
    outcome = here.call("fix", here.recording, "--prove", "--json")
    proof = json.loads(outcome.stdout)
    assert "will run again" in outcome.stderr.partition("patch:")[0]
    assert (proof["proven"], (tool.folder / "table.py").read_text()) == (True, old)
    assert proof["after"]["peak_bytes"] < 300 * 2**20
    assert not list(tool.folder.glob("__pycache__/table*"))
    assert answer(here, "--prove", "--apply")["diff"] == proof["diff"]
    assert "memmap" in (tool.folder / "table.py").read_text()


def test_after_a_crash_the_next_patch_is_tried(tool, saved):
    check = "assert rows.base is None, 'not its own'"
    here = brought_here(
        tool, saved("peak"), lambda text: text.replace("print(rows[::1000].sum())", check)
    )
    proof = answer(here, "--prove", "--apply")
    assert (proof["proven"], proof["diff"], proof["applied"]) == (False, "", False)
    assert "AssertionError: not its own" in proof["attempts"][0]["message"]
    proof = answer(here, "--prove", "--unsafe")
    assert proof["attempts"][0]["outcome"] == "crashed"
    assert proof["proven"]
    assert "float" in proof["diff"]


@pytest.mark.parametrize(
    ("command", "status", "told"),
    [
        ([sys.executable, "-c", "pass"], 0, "did not load the patched table.py"),
        (["record"], 2, "not started by `tensormedic run`"),
        ([sys.executable, "train.py", "--token", "***"], 2, "a secret"),
        ([os.devnull + "/python"], 2, "cannot start"),
    ],
)
def test_a_job_that_cannot_take_the_patch_is_not_proven(tool, saved, command, status, told):
    here = brought_here(tool, saved("peak"), command=command)
    outcome = here.call("fix", here.recording, "--prove")
    assert (outcome.status, outcome.stdout) == (status, "")
    assert told in " ".join(outcome.stderr.split())
