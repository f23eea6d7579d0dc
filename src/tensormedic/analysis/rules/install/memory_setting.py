"""An environment variable changes how memory behaves. It is a `warning` if it is mistaken.

    TF_FORCE_GPU_ALLOW_GROWTH=1  # only "true" counts

Fix: as printed.

Facts: `variable`, `value`.
"""

import re

from tensormedic.analysis.doctor.environment import Environment
from tensormedic.analysis.doctor.variables import EFFECTS
from tensormedic.analysis.evidence import Notice
from tensormedic.analysis.finding import file_name

_ALLOCATORS = re.compile(r"[^:\s]*(?:tc|je|mi)malloc[^:\s]*")


def check(found: Environment) -> list[Notice]:
    notices = []
    for name, whole in found.variables.items():
        allocators = " ".join(map(file_name, _ALLOCATORS.findall(whole)))
        value = allocators if name == "LD_PRELOAD" else whole[:200]
        if value or name != "LD_PRELOAD":
            effect, advice = _fault(name, value, found) or (EFFECTS[name], None)
            title, facts = f"{name}={value} {effect}", {"variable": name, "value": value}
            notices.append(Notice(title, facts, fix=advice, is_harmless=advice is None))
    return notices


def _fault(name: str, value: str, found: Environment) -> tuple[str, str] | None:
    if name == "TF_FORCE_GPU_ALLOW_GROWTH" and value not in ("true", "false"):
        return "has no effect", 'write it as "true", in lower case'
    if name == "TF_FORCE_GPU_ALLOW_GROWTH" and () < found.version < (1, 12):
        return "has no effect before TensorFlow 1.12", "use tensormedic.setup(), or allow_growth"
    if (name, value, found.version) == ("TF_GPU_ALLOCATOR", "cuda_malloc_async", (2, 5)):
        return "is broken on TensorFlow 2.5", "unset it, or upgrade to 2.6"
    return None
