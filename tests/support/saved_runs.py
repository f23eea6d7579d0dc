"""Keeps the runs of one test in one .tar.gz, with no path or name of the machine that made them.

Run N is N.json, with what the test noted of it, and its recording in the folder N.
"""

import gzip
import io
import json
import re
import socket
import sys
import tarfile
from pathlib import Path

import build_envs
from harness import ROOT, TESTS

# What `--record` writes, and what was caught once and cannot be made again at will.
SAVED, CAUGHT = TESTS / "recordings" / "saved", TESTS / "recordings" / "caught"
JOB = "/srv/job"


def anonymous(text, job_folder):
    """Returns the text with this machine's folders replaced by ones under /srv."""
    folders = {
        # TensorFlow 1.15 prints it without the first slash.
        job_folder.relative_to("/"): JOB[1:],
        job_folder.parent: "/srv/tmp",
        Path(sys.prefix): "/srv/envs/newest",
        build_envs.FOLDER: "/srv/envs",
        ROOT: "/srv/project",
        Path.home(): "/srv/home",
    }
    for folder, stand_in in folders.items():
        text = re.sub(rf"{re.escape(str(folder))}(?![\w-])", stand_in, text)
    return re.sub(
        rf'(host(?:name)?"?(?:: ?"?| \()){re.escape(socket.gethostname())}', r"\1node", text
    )


def copy_recording(recording, target, job_folder):
    for path in [*recording.rglob("*.jsonl"), *recording.rglob("stderr*.log")]:
        copy = target / path.relative_to(recording)
        copy.parent.mkdir(parents=True, exist_ok=True)
        text = path.read_bytes().decode("utf-8", "surrogateescape")
        copy.write_bytes(anonymous(text, job_folder).encode("utf-8", "surrogateescape"))


def pack(folder, archive):
    """Leaves out owners and dates, which tar and gzip would add."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            entry = tarfile.TarInfo(str(path.relative_to(folder)))
            entry.size = path.stat().st_size
            tar.addfile(entry, io.BytesIO(path.read_bytes()))
    archive.parent.mkdir(parents=True, exist_ok=True)
    archive.write_bytes(gzip.compress(packed.getvalue(), mtime=0))


def unpack(archive, folder):
    """Returns the folders of its recordings."""
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return sorted(filter(Path.is_dir, folder.iterdir()))


def cut(recording, time, target):
    """Writes the recording as it stood at that time, and returns the copy."""
    target.mkdir(exist_ok=True)
    for path in recording.glob("*.jsonl"):
        lines = path.read_text().splitlines(keepends=True)
        (target / path.name).write_text("".join(e for e in lines if json.loads(e)["t"] <= time))
    return target
