"""A line inside the loop adds ops to a 1.x-style graph, which never drops one.

An array passed to an op is stored in the graph.

    for step in range(steps):
        sess.run(tf.assign(weights, new_values))

Fix: build the ops once on a placeholder, and call `sess.graph.finalize()` before the loop.

Facts: `ops`, `ops_per_minute`.
"""

from collections import Counter

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.recording.model import Place

ID = "graph-growth"


@hearings.COUNTED.rule(order=40)
def check(case: GrowthCase) -> list[Claim]:
    counters = case.probe.family("ops")
    rising = {
        site: each
        for site, each in counters.items()
        if case.keeps_rising([each]) and case.stack(site)
    }
    if not rising or model_accumulation.check(case):
        return []
    by_line: Counter[Place] = Counter()
    for site, counter in rising.items():
        by_line[case.stack(site)[0]] += round(case.rise(counter))
    # The line that bakes data in may add fewer ops than a harmless one beside it.
    gains = {
        each.place: each.rate for each in case.line_gains if each.rate >= 0.2 * case.growth.rate
    }
    place = max(by_line, key=lambda each: (gains.get(each, 0.0), by_line[each]))
    total = sum(counter.at(case.growth.end) for counter in counters.values())
    per_minute = by_line.total() / case.growth.seconds * words.MINUTE
    finding = Finding(
        ID,
        "problem",
        f"the graph gains {words.counted(per_minute, 'op')} a minute while it trains, and "
        "never drops one",
        case.sources.location(place),
        facts={"ops": round(total), "ops_per_minute": round(per_minute)},
        evidence=[
            f"this line added {words.counted(by_line[place], 'op')} in "
            f"{words.duration(case.growth.seconds)}; "
            f"the graph now has {total:,.0f}",
            "a NumPy array that is passed to an op is stored in the graph as a constant",
        ],
        fix=_fix(case, place),
    )
    others = [
        str(case.sources.location(each)) for each, _ in by_line.most_common(5) if each != place
    ]
    if others:
        finding.evidence.append(f"ops are also added at {', '.join(others)}")
    lines = {each for site in rising for each in case.stack(site)}
    lines |= {each.place for each in case.line_gains if each.place and each.calls_framework}
    return [Claim(finding, lines=lines)]


def _fix(case: GrowthCase, place: Place) -> str:
    calls = [call.rpartition(".")[2] for call in case.sources.calls(place)]
    guard: list[str | list[str]] = [
        "To make any op that is still added fail at its line, put this before the loop:",
        ["sess.graph.finalize()"],
    ]
    if "assign" in calls:
        return fix("set the variable without adding an op:", ["variable.load(value, sess)"], *guard)
    if "Saver" in calls:
        return fix("make one Saver before the loop, and call its save method inside.", *guard)
    placeholder = "tf.compat.v1.placeholder" if case.version() >= (2, 0) else "tf.placeholder"
    return fix(
        "build these ops once, before the loop, on a placeholder, and only run them inside it:",
        [
            f"fed = {placeholder}(tf.float32)",
            "result = ...  # the same ops, on fed",
            "sess.run(result, {fed: values})",
        ],
        *guard,
    )
