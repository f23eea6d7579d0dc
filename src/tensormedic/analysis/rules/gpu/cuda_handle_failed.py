"""cuDNN or cuBLAS could not start, usually because the pool left it no memory.

    Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR

Fix: turn on memory growth or set a limit, and close other users of the card. Only then check
versions.

Facts: `library`.
"""

from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.gpu import advice
from tensormedic.analysis.logs.log import Log

PHRASES = ("create cu", "cuDNN failed to")

_HANDLE = r"(?i:could not|failed to) create (cudnn|cublas) handle"
_CONSEQUENCE = r"probably because (cuDNN) failed to initialize"


def check_log(log: Log) -> Notice | None:
    line = log.find(_HANDLE) or log.find(_CONSEQUENCE)
    if line is None:
        return None
    library = line[1].lower()
    return Notice(
        f"{'cuDNN' if library == 'cudnn' else 'cuBLAS'} could not start, most likely because "
        "TensorFlow's pool left it no GPU memory",
        {"library": library},
        [log.quote(line), "the paste shows no wrong version and no missing library"],
        fix(
            "close other users of the card, and leave room by setting, before TensorFlow starts:",
            advice.GROWTH_BY_VARIABLE,
            "If it still fails, check the versions:",
            ["tensormedic doctor"],
        ),
    )
