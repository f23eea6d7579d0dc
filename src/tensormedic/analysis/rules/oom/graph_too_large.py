"""A constant or a whole graph passed protobuf's limit of 2 GB.

    dataset = tf.data.Dataset.from_tensor_slices(all_images)  # in graph mode

Fix: feed the data through a placeholder, a generator or files, and add no ops in the loop.
"""

from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.logs import tracebacks
from tensormedic.analysis.logs.log import Log

PHRASES = ("than 2GB", "size of 2GB")

_TOO_LARGE = r"(tensor proto whose content is|GraphDef cannot be) larger than 2GB"


def check_log(log: Log) -> Notice | None:
    lines = log.find_all(_TOO_LARGE + "|maximum protobuf size of 2GB")
    if not lines:
        return None
    is_constant = "tensor" in (lines[-1][1] or "")
    rest = "" if is_constant else ", and add no ops inside the training loop"
    stored = "a NumPy array that is passed to an op is stored in the graph"
    return Notice(
        f"{'one constant' if is_constant else 'the graph'} is over protobuf's limit of 2 GB; "
        "more memory does not help",
        notes=[log.quote(lines[-1]), stored],
        fix=f"feed the data through a placeholder, a generator or files{rest}",
        location=tracebacks.location(log, lines[-1].start()),
    )
