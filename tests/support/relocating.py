"""Makes a saved run one of this machine, so that `fix` finds its files and can run its command."""

import json
import sys

import saved_runs
from harness import Tool

from tensormedic.runtime.store import redact


def brought_here(tool, saved, edit=str, command=None):
    """Returns a real Tool for a copy of the recording. `edit` changes each source's text."""
    here = Tool(tool.folder, tool.python)
    here.recording = tool.folder / "here"
    here.recording.mkdir()
    for path in saved.glob("*.jsonl"):
        text = path.read_text().replace(saved_runs.JOB, str(tool.folder))
        records = list(map(json.loads, text.replace("/srv/envs/newest", sys.prefix).splitlines()))
        for record in records:
            if record["kind"] == "source":
                here.write(edit(record["text"]), record["file"])
                record["text"] = redact.source(edit(record["text"]))
            if record["kind"] == "run" and command:
                record["command"] = command
        (here.recording / path.name).write_text("".join(json.dumps(e) + "\n" for e in records))
    return here
