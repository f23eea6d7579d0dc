"""Other processes hold much of the card.

It is a `problem` if that is why the job failed, a `warning` from a quarter of the card, and
otherwise `normal`.

    failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY

Fix: end the holder, often an old notebook kernel; take another card; or turn on growth in each
process.

Facts: `gpu`, `held_bytes`, `pids`.
"""

import re

from tensormedic.analysis import figures, hearings, words
from tensormedic.analysis.finding import Finding, Severity, fix
from tensormedic.analysis.gpu.usage import Neighbours
from tensormedic.analysis.logs import cards
from tensormedic.analysis.logs.log import Log

ID = "gpu-held-by-other-process"

_NOTABLE_SHARE, _CROWDING_SHARE = 0.1, 0.25
_SLIVER = 0.15
_SMALLEST_POOL_BYTES = 900 * words.MIB  # less than an empty card of 2 GiB gives
NO_CONTEXT = (
    r"(?:cuDevicePrimaryCtxRetain|cuCtxCreate\w*|initializing "
    r"StreamExecutor)\b.{0,120}?OUT_OF_MEMORY"
    r"|(?:implicit initialization|cudaSetDevice\(\)) on GPU:\d+ failed\. Status: out of memory"
)


def check(neighbours: Neighbours) -> Finding | None:
    """For a job that did not fail. The driver and a desktop always take a little."""
    if neighbours.share < _NOTABLE_SHARE and not neighbours.named:
        return None
    return finding(neighbours, "warning" if neighbours.share >= _CROWDING_SHARE else "normal")


def finding(neighbours: Neighbours, severity: Severity) -> Finding:
    card, named = neighbours.card, neighbours.named
    found = Finding(
        ID,
        severity,
        f"other processes hold {words.size(neighbours.bytes)} of the "
        f"{words.size(card.total_bytes)} of GPU {card.index}",
        facts={"gpu": card.index, "held_bytes": neighbours.bytes, "pids": [n.pid for n in named]},
        evidence=[
            f"process {each.pid}{f' ({each.name})' if each.name else ''}"
            f"{', of this same job,' if each.is_of_job else ''} holds {words.size(each.bytes)}"
            for each in named[:5]
        ]
        or ["the driver does not name them here; this much was in use besides the job's own"],
    )
    if severity != "normal":
        found.fix = advice(is_own_job=any(each.is_of_job for each in named))
    return found


def advice(is_own_job: bool) -> str:
    if is_own_job:
        return fix(
            "each process that starts TensorFlow takes the card. Turn on growth in all of them, "
            "or hide the GPU from those that only load data:",
            ['import tensormedic; tensormedic.setup(gpu="cpu")'],
        )
    return fix(
        "see in nvidia-smi whether the holder is still needed; often it is an old notebook kernel. "
        "Or take the card with the most room:",
        ['import tensormedic; tensormedic.setup(gpu="auto")'],
    )


@hearings.LOG.rule(order=30)
def check_log(log: Log) -> Finding | None:
    no_context = log.find(NO_CONTEXT)
    line = no_context or _sliver(log)
    if line is None:
        return _backed_off(log)
    has_failed = (
        no_context or log.failure or log.find(r"create cu\w+ handle|CUDA_ERROR_OUT_OF_MEMORY")
    )
    found = Finding(
        ID,
        "problem" if has_failed else "warning",
        "the card was nearly full before this program started",
        evidence=[log.quote(line)],
        fix=advice(is_own_job=False),
    )
    total = cards.total_bytes(log)
    if total and not no_context:
        found.evidence.append(f"that is a sliver of its {words.size(total)}")
    for holder in cards.holders(log)[:1]:
        found.facts.update(pid=holder.pid, gpu=holder.card, held_bytes=holder.bytes)
        found.evidence.append(
            f"nvidia-smi shows process {holder.pid} with {words.size(holder.bytes)}"
        )
    return found


def _backed_off(log: Log) -> Finding | None:
    """Beside a dump or a failed handle, this line is only their echo."""
    line = log.find(r"failed to allocate \S+ \(\d+ bytes\) from device: .{0,40}?OUT_OF_MEMORY")
    if line is None or log.failure or log.find(r"create cu\w+ handle"):
        return None
    return Finding(
        ID,
        "warning",
        "the card had less free than TensorFlow tried to take for its pool",
        evidence=[
            log.quote(line),
            "it then tries again with less, so this alone is no failure; most often another "
            "process or the desktop holds the rest",
        ],
        fix=advice(is_own_job=False),
    )


def _sliver(log: Log) -> re.Match[str] | None:
    total = cards.total_bytes(log)
    free = log.find(rf"(?:freeMemory|Free memory): ({figures.SIZE})")
    if free is not None and total:
        return free if figures.to_bytes(free[1]) < _SLIVER * total else None
    for pool in log.find_all(r"GPU:\d+ with (\d{1,9}) MB memory"):
        mib = int(pool[1])
        is_typed = mib > 0 and (mib % 128 == 0 or mib % 100 == 0)  # the user's own limit
        if not is_typed and mib * words.MIB < (_SLIVER * total if total else _SMALLEST_POOL_BYTES):
            return pool
    return None
