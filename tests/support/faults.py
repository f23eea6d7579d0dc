"""Hard conditions for tests/programs/digest.py, which the live and the replayed tests share."""

import ctypes.util
import hashlib
import random
import re
import shutil
import subprocess

import pytest
from harness import PATIENCE_S, PROGRAMS

SOURCE = (PROGRAMS / "digest.py").read_text()
HOLDER = "train.<locals>.kept"
LEAK_LINE = SOURCE.splitlines().index("        kept.append(batch)") + 1

MANY_CHILDREN = """
    import digest, os, subprocess, sys
    def each_step(step):
        if step % 10:
            os.waitpid(os.fork() or os._exit(0), 0)
        else:
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(0.3)"])
    digest.train(each_step)
"""
ENDS_WITHOUT_EXIT_HANDLERS = {
    "_exit": "import digest, os; kept = digest.train(); os._exit(0)",
    "exec-before": "import os, sys, time; time.sleep(1); "
    "os.execv(sys.executable, ['python', 'digest.py'])",
    "exec-after": "import digest, os; kept = digest.train(); os.execvp('true', ['true'])",
}
NARROW_CONSOLES = {
    "cp1251": {"PYTHONIOENCODING": "cp1251"},
    "ascii": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}


def has_the_right_digest(stdout):
    """Returns whether the program finished, with the digest that its number of steps gives."""
    printed = re.search(r"(\d+) ([0-9a-f]{64})\n", stdout)
    if printed is None:
        return False
    chance = random.Random(1)
    work = b"".join((b"%r" % chance.random() * 64)[:64] for _ in range(int(printed[1])))
    return printed[2] == hashlib.sha256(work).hexdigest()


def assert_unharmed(outcome):
    assert (outcome.status, has_the_right_digest(outcome.stdout)) == (0, True), outcome.stderr
    assert "Traceback" not in outcome.stderr


def write_with_foreign_name(tool):
    tool.write((PROGRAMS / "until.py").read_text(), "мои данные/until.py")
    return tool.write(SOURCE, "мои данные/訓練 1.py")


def with_tcmalloc():
    library = ctypes.util.find_library("tcmalloc_minimal")
    if library is None:
        pytest.skip("tcmalloc is not installed")
    return {"LD_PRELOAD": library}


def on_own_disk(tool, options, then="true"):
    """Returns a prefix that starts a command with ./disk on a file system of its own."""
    (tool.folder / "disk").mkdir()
    script = f'mount -t tmpfs -o {options} none disk && {then} && exec "$@"'
    words = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
    trial = [*words, "true"]
    if not shutil.which("unshare") or subprocess.call(trial, cwd=tool.folder, timeout=PATIENCE_S):
        pytest.skip("file systems cannot be mounted here")
    return words
