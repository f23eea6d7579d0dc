"""IPython keeps what each cell showed, in `Out[n]` and `_`, after your own name for it is gone.

    images = load_all()
    images  # shown, and kept for good

Fix: `%reset -f out`, and a reset of `_`. A cell that ends with `;` keeps nothing.

Facts: `held_bytes`.
"""

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.rules.notebook import _kept
from tensormedic.recording.model import Recording

_FIX = fix(
    "empty the history, and the copies of `_` that IPython hides; your variables stay:",
    [
        "%reset -f out",
        'get_ipython().push(dict.fromkeys(["_", "__", "___"], ""), interactive=False)',
    ],
    "A cell that ends with `;` shows nothing, and so keeps nothing.",
)


def check(recording: Recording) -> list[Notice | None]:
    return [_kept.notice("the output history", each, False, _FIX) for each in recording.probes]
