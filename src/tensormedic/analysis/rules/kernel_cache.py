"""The function is traced once, but oneDNN or XLA keeps kernels for each input shape.

    for image in images_of_all_sizes:
        step(image)

Fix: pad or resize to a few shapes, or set `TF_ENABLE_ONEDNN_OPTS=0` before the import.

Facts: `distinct_shapes`.
"""

from tensormedic.analysis import charges, hearings, line_evidence
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.finding import Finding, fix

ID = "kernel-cache"


@hearings.BY_ELIMINATION.rule(order=40, host_only=True)
def check(case: Case) -> list[Claim]:
    varied = charges.shape_variety(case.windows)
    charge = line_evidence.culprit(case)
    fit = line_evidence.running_fit(case)
    if charge is not None and charge.place in varied and charge.calls_framework:
        source, location = charge.place, line_evidence.location(case, charge)
        evidence = line_evidence.evidence(case, charge)
    elif fit is not None and varied and not (charge and charge.even):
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
