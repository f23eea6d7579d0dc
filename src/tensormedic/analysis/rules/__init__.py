"""One file per finding id. The lists here give the order in which growth is put to them."""

from collections.abc import Callable

from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.rules import (
    dataset_buffer,
    framework_leak,
    graph_growth,
    kernel_cache,
    malloc_fragmentation,
    model_accumulation,
    native_leak,
    retained_objects,
    retracing,
    uncollected_cycles,
)

Rule = Callable[[Case], list[Claim]]

# These weigh what they find, and take that much of the growth.
WEIGHED: list[Rule] = [retained_objects.check]

# These count something that keeps rising. They share what the weighed ones leave.
COUNTED: list[Rule] = [
    dataset_buffer.check,
    model_accumulation.check,
    graph_growth.check,
    retracing.check,
    uncollected_cycles.check,
    native_leak.check_beside_others,
]

# These argue by elimination, so only the first that fits is heard, and only if nothing was counted.
BY_ELIMINATION: list[Rule] = [
    retained_objects.check_pinning,
    retained_objects.check_preallocated,
    malloc_fragmentation.check,
    kernel_cache.check,
    framework_leak.check,
    native_leak.check,
]
