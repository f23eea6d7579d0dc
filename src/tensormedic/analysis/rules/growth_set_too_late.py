"""growth-set-too-late: memory growth was asked for after the GPU's allocator had started."""

from tensormedic.analysis import words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.gpu import advice
from tensormedic.analysis.gpu.usage import Use
from tensormedic.analysis.source import Sources

ID = "growth-set-too-late"

_STARTERS = {
    "listing": "listing the devices, as is_gpu_available() and list_local_devices() do,",
    "session": "making a session",
    "eager": "the first tensor, variable or model",
}


def check(use: Use, sources: Sources) -> Finding | None:
    start, request = use.inside.gpu_start, use.inside.late_growth
    if start is None or request is None or not use.took_whole_pool:
        return None
    asked = f"at {sources.location(request[0])}" if request else "through the environment"
    starter = _STARTERS.get(start.how, "something")
    reserved = use.reserved_bytes or use.pool_bytes
    return Finding(
        ID,
        "warning",
        f"the memory growth that you ask for {asked} has no effect, because an earlier "
        "line has started the GPU",
        sources.location(sources.statement_start(start.stack[0])) if start.stack else None,
        facts={"reserved_bytes": reserved, "request_line": request[0].line if request else None},
        evidence=[
            f"{starter} starts the allocator, and its first settings bind the whole process",
            f"so TensorFlow took {words.size(reserved)} of {use.card_name}",
        ],
        fix=fix(
            "ask for growth before this line, straight after importing TensorFlow:",
            advice.growth_code(use.inside),
        ),
    )
