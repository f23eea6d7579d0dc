"""One file per finding id. The lists here give the order in which they are asked."""

from collections.abc import Callable

from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.failure import Failure
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.rules import (
    dataset_buffer,
    framework_leak,
    graph_growth,
    host_alloc_failed,
    kernel_cache,
    malloc_fragmentation,
    model_accumulation,
    native_leak,
    oom_details_missing,
    oversized_tensor,
    pool_exhausted,
    pool_fragmented,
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

HOST_ONLY: list[Rule] = [
    dataset_buffer.check,
    native_leak.check_beside_others,
    retained_objects.check_preallocated,
    malloc_fragmentation.check,
    kernel_cache.check,
    native_leak.check,
]

# Why a failed allocation did not fit. Only the first that answers is heard.
_ARITHMETIC = [
    host_alloc_failed.check_failure,
    oversized_tensor.check,
    pool_exhausted.check,
    pool_fragmented.check,
]
ARITHMETIC_IDS = {
    oversized_tensor.ID,
    pool_exhausted.ID,
    pool_fragmented.ID,
    oom_details_missing.ID,
}


def explain_failure(failure: Failure) -> list[Finding]:
    answers = filter(None, (rule(failure) for rule in _ARITHMETIC))
    return [next(answers, None) or oom_details_missing.finding(failure)]
