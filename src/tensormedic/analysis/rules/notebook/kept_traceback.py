"""A notebook keeps its last error for `%debug`, with every variable of the functions that failed.

After an out-of-memory error, that is the very memory that ran out.

    train(batch_size=4096)  # fails, and its model and batch stay

Fix: clear the frames of `sys.last_traceback`.

Facts: `held_bytes`.
"""

from dataclasses import replace

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.rules.notebook import _kept
from tensormedic.analysis.source.files import Sources
from tensormedic.recording.model import Recording

_FIX = fix(
    "empty its frames; before Python 3.13 each has a copy too, which a read refreshes:",
    [
        "import sys, traceback",
        "traceback.clear_frames(sys.last_traceback)",
        "[frame.f_locals for frame, _ in traceback.walk_tb(sys.last_traceback)];",
    ],
)


def check(recording: Recording) -> list[Notice]:
    locate = Sources(recording.sources).location
    return [
        replace(found, location=probe.notebook.raised and locate(probe.notebook.raised))
        for probe in recording.probes
        if (found := _kept.notice("the last error's traceback", probe, True, _FIX))
    ]
