"""A notebook keeps its last error for `%debug`, with every variable of the functions that failed.

After an out-of-memory error, that is the very memory that ran out.

    train(batch_size=4096)  # fails, and its model and batch stay

Fix: clear the frames of `sys.last_traceback`.

Facts: `held_bytes`.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.rules.notebook import _kept
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Recording

ID = "kept-traceback"


@hearings.REMARKS.rule()
def check(recording: Recording) -> list[Finding]:
    found = []
    for probe in (each.probe for each in recording.processes if each.probe):
        finding = _kept.finding(ID, "the last error's traceback", probe, by_traceback=True)
        if finding is not None:
            raised = probe.notebook.raised
            finding.location = Sources(recording.sources).location(raised) if raised else None
            finding.fix = fix(
                "empty its frames; before Python 3.13 each has a copy too, which a read refreshes:",
                [
                    "import sys, traceback",
                    "traceback.clear_frames(sys.last_traceback)",
                    "[frame.f_locals for frame, _ in traceback.walk_tb(sys.last_traceback)];",
                ],
            )
            found.append(finding)
    return found
