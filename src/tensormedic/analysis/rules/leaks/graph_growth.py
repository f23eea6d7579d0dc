"""A line inside the loop adds ops to a graph, which never drops one.

An array passed to an op is stored in the graph.

    for step in range(steps):
        sess.run(tf.assign(weights, new_values))

Fix: build the ops once on a placeholder, and call `sess.graph.finalize()` before the loop.

It is also a Python loop inside a `tf.function`, whose every pass is added to one trace. That is
reported once the loop has made 100 passes, and the trace has taken a fifth of the run.

Fix: put `@tf.function` on the loop's body only, or loop over `tf.range` or the dataset itself.

Facts: `ops`, `ops_per_minute`, `passes`.
"""

import ast
from collections import Counter
from dataclasses import dataclass

from tensormedic.analysis import words
from tensormedic.analysis.evidence import Wording, fix
from tensormedic.analysis.fixes import names
from tensormedic.analysis.leaks import unrolling
from tensormedic.analysis.leaks.case import GrowthCase, LeakEvidence
from tensormedic.analysis.patch import Patches
from tensormedic.analysis.patches import graphs, tracing
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.recording.model import Place

# A line that gains this part of the growth stores data in its ops.
_STORING_SHARE = 0.2


@dataclass(frozen=True)
class GrowingGraph(LeakEvidence):
    case: GrowthCase
    place: Place
    ops_by_line: Counter[Place]

    def patches(self) -> Patches:
        places = [self.place, *self.ops_by_line]
        return graphs.for_lines(self.case.program, places, self.case.version())

    def word(self) -> Wording:
        case, added = self.case, self.ops_by_line
        per_minute = added.total() / case.growth.seconds * words.MINUTE
        others = [str(case.sources.location(e)) for e, _ in added.most_common(5) if e != self.place]
        return Wording(
            f"the graph gains {words.counted(per_minute, 'op')} a minute, and never drops one",
            {"ops": self.count, "ops_per_minute": round(per_minute)},
            [
                f"this line added {words.counted(added[self.place], 'op')} in "
                f"{words.duration(case.growth.seconds)}; the graph now has {self.count:,}",
                "a NumPy array that is passed to an op is stored in the graph as a constant",
                *([f"ops are also added at {', '.join(others)}"] if others else []),
            ],
            _fix(case, self.place),
        )


@dataclass(frozen=True)
class UnrolledLoop(LeakEvidence):
    case: GrowthCase
    passes: int
    function: str

    def patches(self) -> Patches:
        program, name = self.case.program, self.function.rpartition(".")[2]
        named = [each for each in program.all(ast.FunctionDef) if each.name == name]
        return [tracing.eagerly(program, each) for each in named if len(named) == 1]

    def word(self) -> Wording:
        passes, ops = words.counted(self.passes, "time"), words.counted(self.count, "op")
        path = self.location.file if self.location else ""
        imports, decorator = names.spell("tensorflow.function", self.case.sources, path)
        return Wording(
            f"this Python loop is unrolled while {self.function} is traced, and the graph keeps "
            "every pass",
            {"ops": self.count, "passes": self.passes},
            [f"its lines were traced at least {passes}, and added {ops} to one graph"],
            fix(
                f"keep the loop in Python: do not trace {self.function}, and move the loop's body "
                "into a function of its own, defined once, that takes tensors and has:",
                [*imports, f"@{decorator}"],
                "Or loop directly over tf.range or the dataset, which AutoGraph does not unroll.",
            ),
        )


def check_unrolled(case: GrowthCase) -> UnrolledLoop | None:
    ops, passes = case.probe.family("traced-ops"), case.probe.family("traced-passes")
    sites = [each for each in case.rising_sites("traced-passes") if unrolling.is_long(passes[each])]
    for site in sorted(sites, key=lambda each: -passes[each].values[-1]):
        if found := unrolling.traced_loop(case.stack(site), case.probe, case.sources):
            place, function = found
            return UnrolledLoop(
                case,
                round(passes[site].values[-1]),
                function,
                location=case.sources.location(place),
                unit="op",
                count=round(sum(max(ops[each].values) for each in sites)),
            )
    return None


def check(case: GrowthCase) -> GrowingGraph | None:
    counters, sites = case.probe.family("ops"), case.rising_sites("ops")
    if not sites or model_accumulation.check(case):
        return None
    by_line: Counter[Place] = Counter()
    for site in sites:
        by_line[case.stack(site)[0]] += round(case.rise(counters[site]))
    # The line that stores data may add fewer ops than a harmless one beside it.
    least = _STORING_SHARE * case.growth.rate
    gains = {each.place: each.rate for each in case.line_gains if each.rate >= least}
    place = max(by_line, key=lambda each: (gains.get(each, 0.0), by_line[each]))
    total = round(sum(counter.at(case.growth.end) for counter in counters.values()))
    lines = {each for site in sites for each in case.stack(site)} | case.framework_lines
    where = case.sources.location(place)
    return GrowingGraph(case, place, by_line, location=where, lines=lines, unit="op", count=total)


def _fix(case: GrowthCase, place: Place) -> str:
    calls = case.sources.methods(place)
    finalize = "To make any op that is still added fail at its line, put this before the loop:"
    guard = fix(finalize, ["sess.graph.finalize()"])
    if "assign" in calls:
        return fix("set the variable without adding an op:", ["variable.load(value, sess)"], guard)
    if "Saver" in calls:
        return fix("make one Saver before the loop, and call its save method inside.", guard)
    if "import_meta_graph" in calls or "import_graph_def" in calls:
        advice = "import each graph once, before the loop. Or give each import a graph of its own"
        _, graph = names.spell("tensorflow.Graph", case.sources, place.file)
        return fix(
            f"{advice}, by putting it and its session under:", [f"with {graph}().as_default():"]
        )
    if "make_initializer" in calls or "from_tensor_slices" in calls:
        advice = "build the dataset and its initializer once, before the loop, on a placeholder"
        run = ["sess.run(initializer, {placeholder: values})"]
        return fix(f"{advice}. Inside the loop, only feed it:", run, guard)
    placeholder = "tf.compat.v1.placeholder" if case.version() >= (2, 0) else "tf.placeholder"
    advice = "build these ops once, before the loop, on a placeholder, and only run them inside it:"
    build = [f"fed = {placeholder}(tf.float32)", "result = ...  # the same ops, on fed"]
    return fix(advice, [*build, "sess.run(result, {fed: values})"], guard)
