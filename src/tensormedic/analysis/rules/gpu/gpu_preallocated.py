"""TensorFlow reserved almost the whole card, as it does by default.

The figure in nvidia-smi says nothing of need, and stays flat over a leak.

    |  0  4242  C  python  23054MiB |

Fix: to share the card, call `tensormedic.setup()`, or turn on memory growth.

Facts: `pid`, `gpu`, `reserved_bytes`, `peak_bytes`.
"""

import math

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.gpu import advice
from tensormedic.analysis.gpu.usage import Use
from tensormedic.analysis.logs import cards
from tensormedic.analysis.logs.log import Log

ID = "gpu-preallocated"

_GIB = 1024 * words.MIB
# Room for fragmentation and for cuDNN's workspaces.
_MARGIN = 1.5
_WHOLE_CARD = 0.9


def check(use: Use) -> Finding | None:
    start = use.probe.gpu_start
    if not use.took_whole_pool or start is None:
        return None
    reserved, peak = use.reserved_bytes or use.pool_bytes, use.peak_bytes
    if (peak is None and start.limited) or (peak is not None and peak * _MARGIN > use.pool_bytes):
        return None
    found = Finding(
        ID,
        "normal",
        f"you reserved {words.size(reserved)} of {use.card_name}",
        facts={"pid": use.pid, "gpu": use.index, "reserved_bytes": reserved},
        evidence=[
            "TensorFlow takes its whole pool at the start, so nvidia-smi says nothing of need"
        ],
    )
    call = "tensormedic.setup()"
    if peak is None:
        found.title += ", and this TensorFlow does not tell how much of it was used"
    else:
        found.title += f" and used {words.size(peak)} at most"
        found.facts["peak_bytes"] = peak
        limit = math.ceil(max(1, peak * _MARGIN) / _GIB)
        call = f'tensormedic.setup(limit="{limit}GiB")' if limit * _GIB < use.pool_bytes else call
    found.fix = fix(
        "to leave the rest to others, start the program with:",
        [f"import tensormedic; {call}"],
        "Or turn on growth in plain TensorFlow:",
        advice.allow_growth_code(use.probe),
    )
    return found


@hearings.LOG.rule(order=200)
def check_log(log: Log) -> Finding | None:
    holder = next((each for each in cards.holders(log) if each.is_python), None)
    if holder is None or holder.share < _WHOLE_CARD:
        return None
    return Finding(
        ID,
        "normal",
        f"process {holder.pid} has reserved {words.size(holder.bytes)} of the "
        f"{words.size(holder.card_bytes)} of GPU {holder.card}, as TensorFlow does by default",
        facts={"pid": holder.pid, "gpu": holder.card, "reserved_bytes": holder.bytes},
        evidence=[
            log.quote(holder.line),
            "the figure says nothing of what it needs, and stays flat over a leak",
        ],
        fix=fix(
            "to share the card, set this before TensorFlow starts:",
            ['os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"'],
        ),
    )
