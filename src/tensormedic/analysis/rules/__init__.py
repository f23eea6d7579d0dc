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
    retained_objects.check_tape,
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
    pile = many_small_chunks.check(failure)
    if tensor is not None or (pile is not None and arithmetic.id == pool_exhausted.ID):
        yield_to_a_cause(arithmetic)
    return list(filter(None, [tensor, arithmetic, pile]))


def yield_to_a_cause(arithmetic: Finding) -> None:
    """Its figures stay, but its general advice would contradict that of the cause."""
    arithmetic.fix = None
    if arithmetic.id == oom_details_missing.ID:
        arithmetic.severity, arithmetic.title = "warning", "the paste lacks the pool's figures"
        arithmetic.evidence = [e for e in arithmetic.evidence if e != oom_details_missing.ALL_FIT]
