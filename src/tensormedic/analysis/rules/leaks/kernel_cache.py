"""The function is traced once, but oneDNN or XLA keeps kernels for each input shape.

    for image in images_of_all_sizes:
        step(image)

Fix: pad or resize to a few shapes, or set `TF_ENABLE_ONEDNN_OPTS=0` before the import.

Facts: `distinct_shapes`.
"""

from tensormedic.analysis import hearings
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.leaks import line_evidence, line_gains
from tensormedic.analysis.leaks.case import Claim, GrowthCase

ID = "kernel-cache"


@hearings.BY_ELIMINATION.rule(order=40, host_only=True)
def check(case: GrowthCase) -> list[Claim]:
    varied = line_gains.shape_variety(case.line_samples)
    gain = line_evidence.culprit(case)
    fit = line_evidence.running_fit(case)
    if gain is not None and gain.place in varied and gain.calls_framework:
        source, location = gain.place, line_evidence.location(case, gain)
        evidence = line_evidence.evidence(case, gain)
    elif fit is not None and varied and not (gain and gain.even):
        source = max(varied, key=lambda place: varied[place])
        location = case.sources.location(fit, "inferred")
        evidence = [f"the batches come from {case.sources.location(source)}"]
    else:
        return []
    distinct, calls = varied[source]
    finding = Finding(
        ID,
        "problem",
        "the input shape keeps changing, and TensorFlow caches compiled kernels for each shape",
        location,
        facts={"distinct_shapes": distinct},
        evidence=[f"{distinct} different shapes in {calls} calls, with no new trace", *evidence],
        fix=fix(
            "resize or pad the inputs to one shape or a few. On the CPU, the cache is usually "
            "oneDNN's, and this switches it off if it comes before `import tensorflow`:",
            ['os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"'],
            "With jit_compile=True, XLA too compiles once for each shape.",
        )
        if case.version() >= (2, 5)
        else "resize or pad the inputs to one shape or a few",
    )
    return [Claim(finding)]
