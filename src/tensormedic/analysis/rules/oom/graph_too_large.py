"""A constant or a whole graph passed protobuf's limit of 2 GB.

    dataset = tf.data.Dataset.from_tensor_slices(all_images)  # in graph mode

Fix: feed the data through a placeholder, a generator or files, and add no ops in the loop.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.logs import tracebacks
from tensormedic.analysis.logs.log import Log

ID = "graph-too-large"

_TOO_LARGE = (
    r"(tensor proto whose content is|GraphDef cannot be) larger than 2GB|maximum "
    r"protobuf size of 2GB"
)


@hearings.LOG.rule(order=60)
def check_log(log: Log) -> Finding | None:
    lines = log.find_all(_TOO_LARGE)
    if not lines:
        return None
    is_constant = "tensor" in (lines[-1][1] or "")
    return Finding(
        ID,
        "problem",
        f"{'one constant' if is_constant else 'the graph'} is over protobuf's limit of 2 GB; "
        "more memory does not help",
        tracebacks.location(log, lines[-1].start()),
        evidence=[
            log.quote(lines[-1]),
            "a NumPy array that is passed to an op is stored in the graph",
        ],
        fix="feed the data through a placeholder, a generator or files"
        + ("" if is_constant else ", and add no ops inside the training loop"),
    )
