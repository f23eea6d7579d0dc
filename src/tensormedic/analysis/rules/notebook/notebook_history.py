"""IPython keeps what each cell showed, in `Out[n]` and `_`, after your own name for it is gone.

    images = load_all()
    images  # shown, and kept for good

Fix: `%reset -f out`, and a reset of `_`. A cell that ends with `;` keeps nothing.

Facts: `held_bytes`.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.rules.notebook import _kept
from tensormedic.recording.model import Recording

ID = "notebook-history"


@hearings.REMARKS.rule()
def check(recording: Recording) -> list[Finding]:
    probes = [each.probe for each in recording.processes if each.probe]
    found = [_kept.finding(ID, "the output history", each, by_traceback=False) for each in probes]
    for finding in filter(None, found):
        finding.fix = fix(
            "empty the history, and the copies of `_` that IPython hides; your variables stay:",
            [
                "%reset -f out",
                'get_ipython().push(dict.fromkeys(["_", "__", "___"], ""), interactive=False)',
            ],
            "A cell that ends with `;` shows nothing, and so keeps nothing.",
        )
    return list(filter(None, found))
