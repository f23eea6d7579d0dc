"""kernel-cache: TensorFlow prepares and keeps a kernel for every new input shape."""

from tensormedic.analysis import charges, line_evidence
from tensormedic.analysis.case import Case, Claim
from tensormedic.analysis.finding import Finding, fix

ID = "kernel-cache"


def check(case: Case) -> list[Claim]:
    varied = charges.shape_variety(case.windows)
    charge = line_evidence.culprit(case)
    if charge is None or charge.place is None or not charge.calls_framework or not varied:
        return []
    location = line_evidence.location(case, charge)
    evidence = line_evidence.evidence(case, charge)
    if charge.place in varied:
        source = charge.place
    elif line_evidence.is_whole_loop(case, charge.place):
        source = max(varied, key=lambda place: varied[place])
        location = case.sources.location(source, "inferred")
        evidence = [
            f"the memory is gained inside {case.sources.location(charge.place)}, which this line feeds"
        ]
    else:
        return []
    distinct, calls = varied[source]
    finding = Finding(
        ID,
        "problem",
        "the input shape keeps changing, and TensorFlow caches compiled kernels for each shape",
        location,
        facts={"distinct_shapes": distinct, **line_evidence.facts(case, charge)},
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
