"""The dump shows thousands of small live tensors, so something piles up on every step.

That is 5,000 under 64 KiB, or 1,000 that fill half of the pool.

    losses.append(loss)  # a tensor, not float(loss)

Fix: find the list, the retracing function or the models that are built in a loop.

Facts: `chunks`, `chunk_bytes`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.oom.dump import SMALL_CHUNK_BYTES
from tensormedic.analysis.oom.failure import Failure

_TOO_MANY, _MANY = 5000, 1000


def check(failure: Failure) -> Notice | None:
    pool = failure.pool
    fills_half = bool(pool.limit and pool.small_bytes >= pool.limit / 2)
    if pool.small_chunks < (_MANY if fills_half else _TOO_MANY):
        return None
    return Notice(
        f"{pool.small_chunks:,} small tensors were alive, so something piles up on every step",
        {"chunks": pool.small_chunks, "chunk_bytes": pool.small_bytes},
        [
            f"they are each under {words.size(SMALL_CHUNK_BYTES)} and take "
            f"{words.size(pool.small_bytes)} in all; a model has some hundreds"
        ],
        "look for tensors appended to a list, a tf.function that retraces, or models "
        "built in a loop. A smaller batch only delays the failure",
    )
