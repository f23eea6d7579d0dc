"""gpu-preallocated: TensorFlow reserved far more of the card than it used."""

import math

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.gpu import advice
from tensormedic.analysis.gpu.usage import Use

ID = "gpu-preallocated"

_GIB = 1024 * words.MIB
# Room for fragmentation and for cuDNN's workspaces.
_MARGIN = 1.5


def check(use: Use) -> Finding | None:
    start = use.inside.gpu_start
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
        advice.growth_code(use.inside),
    )
    return found
