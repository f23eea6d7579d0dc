"""The tensor that failed is one layer's weights, so the batch size does not matter.

    Conv2D(64, 3), Flatten(), Dense(1024)  # on 256 by 256 images

Fix: pool before the Dense layer, or use fewer units or a smaller vocabulary.

Facts: those of a failed allocation.
"""

import re

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.oom import failure_evidence
from tensormedic.analysis.oom.failure import Failure

_LARGE_BYTES, _LARGE_SHARE = 256 * words.MIB, 0.2
_INITIALIZER = re.compile(
    r"(?i)random_?(?:uniform|(?:standard)?normal)|truncated_?normal|initializer"
)
_OF_WEIGHTS = re.compile(r"kernel|embeddings|weights")
_BUILDING = re.compile(
    r"in (?:build|add_weight|_maybe_build)\b|initializers|(?:add_weight|Dense|Embedding)\("
)


def is_making_weights(failure: Failure) -> bool:
    op = failure.op or ""
    if op in ("Mul", "Add", "AddV2", "Fill"):  # an initializer scales its numbers with plain ops
        return (
            "initializers" in failure.context or "backend/tensorflow/random.py" in failure.context
        )
    is_initializer = bool(_INITIALIZER.search(op)) and "dropout" not in op.lower()
    return is_initializer and bool(_BUILDING.search(failure.context) or _OF_WEIGHTS.search(op))


def check(failure: Failure) -> Notice | None:
    shape, size = failure.shape or [], failure.requested or 0
    limit = failure.pool.limit
    if len(shape) != 2 or size < (
        min(_LARGE_BYTES, _LARGE_SHARE * limit) if limit else _LARGE_BYTES
    ):
        return None
    if not is_making_weights(failure):
        return None
    return Notice(
        f"the tensor that failed is one layer's weights, {shape[0]:,} by {shape[1]:,}, so the "
        "batch size does not matter",
        failure_evidence.facts(failure),
        [
            f"it takes {words.size(size)}; with its gradient and Adam's two copies, "
            f"{words.size(4 * size)}"
        ],
        "if Flatten comes before this Dense layer, use GlobalAveragePooling2D or more "
        "pooling instead. Otherwise use fewer units, or a smaller vocabulary",
    )
