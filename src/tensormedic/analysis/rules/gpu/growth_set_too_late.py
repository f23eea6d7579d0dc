"""GPU options were set after something had started the GPU.

After a tensor or a model, TensorFlow raises an error. After `is_gpu_available()`,
`list_local_devices()` or a session it says nothing, and `run` names that line in a `warning`.

    tf.test.is_gpu_available()
    tf.config.experimental.set_memory_growth(gpu, True)  # has no effect

Fix: call `tensormedic.setup()` first, or set `TF_FORCE_GPU_ALLOW_GROWTH=true`.

Facts: `reserved_bytes`, `request_line`.
"""

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Notice, fix
from tensormedic.analysis.gpu import advice
from tensormedic.analysis.gpu.usage import ProcessCards
from tensormedic.analysis.logs import tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.source.files import Sources

PHRASES = ("after being initialized", "at program startup")

_REFUSED = (
    r"(?:Physical|Virtual|Visible) devices cannot be modified after being "
    r"initialized|(?:GPU options|Memory growth) must be set at program startup"
)
_STARTERS = {
    "listing": "listing the devices, as is_gpu_available() and list_local_devices() do,",
    "session": "making a session",
    "eager": "the first tensor, variable or model",
}
_FIX = fix(
    "set them straight after importing TensorFlow, before your other imports. In a notebook, "
    "restart the kernel first. For growth, this also works before the import:",
    advice.GROWTH_BY_VARIABLE,
)


def check(taken: ProcessCards) -> Notice | None:
    use, sources = taken.main, Sources(taken.recording.sources)
    start, request = use.probe.gpu_start, use.probe.late_allow_growth
    if start is None or request is None or not use.took_whole_pool:
        return None
    asked = f"at {sources.location(request[0])}" if request else "through the environment"
    starter = _STARTERS.get(start.how, "something")
    reserved = use.reserved_bytes or use.pool_bytes
    before = "put this before that line, straight after importing TensorFlow:"
    return Notice(
        f"the memory growth that you ask for {asked} has no effect, because this line "
        "starts the GPU without it",
        {"reserved_bytes": reserved, "request_line": request[0].line if request else None},
        [
            f"{starter} starts the allocator, and its first settings bind the whole process",
            f"so TensorFlow took {words.size(reserved)} of {use.card_name}",
        ],
        fix(before, advice.allow_growth_code(use.probe)),
        location=sources.start_location(start.stack[0]) if start.stack else None,
    )


def check_log(log: Log) -> Notice | None:
    lines = log.find_all(_REFUSED)
    if not lines:
        return None
    notes = [log.quote(lines[-1]), "an earlier line or import made a tensor, a variable or a model"]
    title = "GPU options were set after TensorFlow had started the GPU"
    return Notice(title, {}, notes, _FIX, location=tracebacks.location(log, lines[-1].start()))
