"""An environment variable changes how memory behaves. It is a `warning` if it is mistaken.

    TF_FORCE_GPU_ALLOW_GROWTH=1  # only "true" counts

Fix: as printed.

Facts: `variable`, `value`.
"""

import re

from tensormedic.analysis import hearings
from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.finding import Finding, file_name

ID = "memory-setting"

# No other variable is ever read, since a report gets shared.
EFFECTS = {
    "CUDA_VISIBLE_DEVICES": "limits which GPUs are used",
    "CUDA_DEVICE_ORDER": "sets how CUDA numbers the GPUs",
    "TF_FORCE_GPU_ALLOW_GROWTH": "decides whether GPU memory is taken as needed, whatever "
    "the code asks",
    "TF_GPU_ALLOCATOR": "replaces the GPU's allocator",
    "TF_PER_DEVICE_MEMORY_LIMIT_MB": "limits GPU memory, on some versions only",
    "TF_CUDNN_WORKSPACE_LIMIT_IN_MB": "limits cuDNN's scratch memory",
    "TF_GPU_HOST_MEM_LIMIT_IN_MB": "limits pinned host memory",
    "TF_CPU_ALLOCATOR_USE_BFC": "can put host tensors in a pool that never shrinks",
    "TF_CPU_BFC_MEM_LIMIT_IN_MB": "limits the pool of host tensors",
    "TF_CPP_MIN_LOG_LEVEL": "hides the allocator's dump if it is above 0",
    "TF_ENABLE_ONEDNN_OPTS": "switches oneDNN, which keeps kernels for each input shape",
    "TF_USE_LEGACY_KERAS": "switches tf.keras to Keras 2",
    "TF_XLA_FLAGS": "can turn on XLA, which keeps a program for each input shape",
    "MALLOC_ARENA_MAX": "limits malloc's arenas, and so VIRT and fragmentation",
    "MALLOC_TRIM_THRESHOLD_": "sets when malloc gives memory back",
    "MALLOC_MMAP_THRESHOLD_": "sets which blocks malloc gives back at once",
    "PYTHONMALLOC": "replaces Python's allocator",
    "PYTHONTRACEMALLOC": "traces every allocation, which costs memory and time",
    "LD_PRELOAD": "replaces malloc",
}
_ALLOCATORS = re.compile(r"[^:\s]*(?:tc|je|mi)malloc[^:\s]*")


@hearings.ENVIRONMENT.rule()
def check(found: Environment) -> list[Finding]:
    findings = []
    for name, whole in found.variables.items():
        value = (
            " ".join(map(file_name, _ALLOCATORS.findall(whole)))
            if name == "LD_PRELOAD"
            else whole[:200]
        )
        if name == "LD_PRELOAD" and not value:
            continue
        fault = _fault(name, value, found)
        findings.append(
            Finding(
                ID,
                "warning" if fault else "normal",
                f"{name}={value} {fault[0] if fault else EFFECTS[name]}",
                facts={"variable": name, "value": value},
                fix=fault[1] if fault else None,
            )
        )
    return findings


def _fault(name: str, value: str, found: Environment) -> tuple[str, str] | None:
    if name == "TF_FORCE_GPU_ALLOW_GROWTH" and value not in ("true", "false"):
        return "has no effect", 'write it as "true", in lower case'
    if name == "TF_FORCE_GPU_ALLOW_GROWTH" and () < found.version < (1, 12):
        return "has no effect before TensorFlow 1.12", "use tensormedic.setup(), or allow_growth"
    if (name, value, found.version) == ("TF_GPU_ALLOCATOR", "cuda_malloc_async", (2, 5)):
        return "is broken on TensorFlow 2.5", "unset it, or upgrade to 2.6"
    return None
