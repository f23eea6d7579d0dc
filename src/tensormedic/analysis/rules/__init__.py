"""One file per finding id. The lists here give the order in which they are asked."""

from collections.abc import Callable

from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.failure import Failure
from tensormedic.analysis.finding import Finding
from tensormedic.analysis.rules import (
    attention_quadratic,
    dataset_buffer,
    dataset_copied_to_gpu,
    framework_leak,
    graph_growth,
    host_alloc_failed,
    huge_weight_matrix,
    kernel_cache,
    malloc_fragmentation,
    many_small_chunks,
    model_accumulation,
    native_leak,
    oom_details_missing,
    oversized_tensor,
    pool_exhausted,
    pool_fragmented,
    retained_objects,
    retracing,
    uncollected_cycles,
    xla_oom,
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

# What the tensor was that failed.
_TENSOR = [
    dataset_copied_to_gpu.check,
    huge_weight_matrix.check,
    attention_quadratic.check,
    xla_oom.check,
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
    """The root cause first."""
    tensor = next(filter(None, (rule(failure) for rule in _TENSOR)), None)
    answers = filter(None, (rule(failure) for rule in _ARITHMETIC))
    arithmetic = next(answers, None) or oom_details_missing.finding(failure)
    if tensor is not None and arithmetic.id != oom_details_missing.ID:
        arithmetic.fix = None  # its general advice would contradict the particular
    return list(filter(None, [tensor, arithmetic, many_small_chunks.check(failure)]))
