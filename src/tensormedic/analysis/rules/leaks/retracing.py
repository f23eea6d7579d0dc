"""A `tf.function` builds a new graph for each new kind of argument, and keeps it.

Each graph's constants stay on the GPU too. In a log this is a `warning`, since the log does not
show what it costs.

    @tf.function
    def train_step(images, boxes): ...

    train_step(images, boxes)  # boxes is (3, 4), then (7, 4), then (2, 4)

Fix: by what changes.

| `change` | Fix |
|---|---|
| `shape` | the printed `input_signature`, or `reduce_retracing=True` (from 2.9) |
| `python-value` | the printed `input_signature`, or pass `tf.constant(value)` |
| `list-length` | pass one stacked or padded tensor |
| `object` | pass the same object, or the tensors inside it |
| `type` | pass one dtype and structure |
| `new-function` | make the function, or call `compile`, once |

Before 2.9 the option is `experimental_relax_shapes`. No signature is printed where it would turn
a Python flag into a tensor, or for keyword arguments.

Facts: `function`, `argument`, `change`, `input_signature`, `traces`, `calls`, `graphs_alive`,
`warnings`.
"""

import re

from tensormedic.analysis import hearings, words
from tensormedic.analysis.finding import Finding, fix
from tensormedic.analysis.fixes import signatures
from tensormedic.analysis.fixes.signatures import Change
from tensormedic.analysis.leaks.case import Claim, GrowthCase
from tensormedic.analysis.logs import tracebacks
from tensormedic.analysis.logs.log import Log
from tensormedic.analysis.rules.leaks import model_accumulation
from tensormedic.recording.model import Trace

ID = "retracing"

_WARNING = (
    r"\d+ out of the last \d+ calls to (?:<(?:function|bound method) ([\w.<>]+))?"
    r".{0,300}?triggered tf\.function retracing"
)
_OF_KERAS = re.compile(r"(?:train|test|predict|distributed)_function|(?:one|multi)_step_on_\w+")


@hearings.COUNTED.rule(order=50)
def check(case: GrowthCase) -> list[Claim]:
    """One claim for each call site, since Keras traces its functions at several depths."""
    claims: dict[str, Claim] = {}
    counters = case.probe.family("traces")
    for key in sorted(counters, key=lambda each: -case.rise(counters[each])):
        traces = [each for each in case.probe.traces if each.key == key]
        if len(traces) < 3 or not case.keeps_rising([counters[key]]):
            continue
        made = case.probe.family("functions-made").get(key)
        # A first call that makes variables traces twice.
        is_new_each_time = made is not None and case.rise(made) >= 0.3 * case.rise(counters[key])
        # Each new model traces Keras's functions anew, and no change of compile would stop that.
        follows_models = model_accumulation.check(case) or (
            traces[-1].place is None and model_accumulation.building_sites(case)
        )
        if not (is_new_each_time and follows_models):
            claims.setdefault(traces[-1].site, _claim(case, traces, is_new_each_time))
    return list(claims.values())


def _claim(case: GrowthCase, traces: list[Trace], is_new_each_time: bool) -> Claim:
    latest, probe = traces[-1], case.probe
    stack = case.stack(latest.site)
    call_site = case.sources.statement_start(stack[0]) if stack else None
    name = latest.name.rpartition("<locals>.")[2]
    count = probe.family("traces")[latest.key].values[-1]
    alive = probe.family("graphs-alive")[latest.key].values[-1]
    calls = probe.counters.get(f"step:function:{latest.counted_as}")
    changes = [] if is_new_each_time else signatures.changes(traces)

    subject = name if latest.place else f"Keras's {name}"
    in_calls = f" in {words.counted(calls.values[-1], 'call')}" if calls else ""
    in_calls = "" if calls and calls.values[-1] < count else in_calls  # a first call traces twice
    kept = "keeps every graph" if alive >= 0.9 * count else "each trace leaves memory behind"
    finding = Finding(
        ID,
        "problem",
        f"{subject} was traced {words.counted(count, 'time')}{in_calls}, and {kept}",
        case.sources.location(call_site) if call_site else None,
        name,
        {"function": name, "traces": round(count), "graphs_alive": round(alive)},
    )
    if calls:
        finding.facts["calls"] = round(calls.values[-1])
    if is_new_each_time:
        finding.facts["change"] = "new-function"
        finding.evidence.append(
            "a new tf.function object is made each time, so no earlier trace is ever reused"
        )
    elif changes:
        finding.facts.update(argument=changes[0].argument, change=changes[0].how)
        finding.evidence += [change.sentence for change in changes[:3]]
    else:
        finding.evidence.append(
            "the arguments looked alike, so something inside an object that is passed must differ"
        )
    if latest.place:
        finding.evidence.append(f"{name} is defined at {case.sources.location(latest.place)}")
    if latest.place is None:
        finding.fix = _fix_for_keras(is_new_each_time)
    elif is_new_each_time:
        function = name if name.isidentifier() else "step"
        finding.fix = fix(
            "make the tf.function once, outside the loop, and pass what changes as "
            "tensor arguments:",
            [f"{function} = tf.function({function})"],
        )
    else:
        finding.fix = _fix(case, traces, changes, finding)
    return Claim(finding, lines=set(stack))


def _fix_for_keras(is_new_each_time: bool) -> str:
    if is_new_each_time:
        return fix(
            "call compile once, before the loop: each call throws away Keras's traced functions. "
            "To change the learning rate, write:",
            ["model.optimizer.learning_rate.assign(rate)"],
        )
    return fix(
        "pad the batches to one shape, or to a few. For inference, skip the tracing with:",
        ["model(batch, training=False)"],
    )


def _fix(case: GrowthCase, traces: list[Trace], changes: list[Change], finding: Finding) -> str:
    signature = signatures.input_signature(traces) if changes else None
    if signature is not None:
        finding.facts["input_signature"] = signature
        only_shapes = all(change.how == "shape" for change in changes)
        aim = "let the changing dimension vary" if only_shapes else "have it passed as a tensor"
        return fix(
            f"{aim}, so that one graph serves every call:",
            [f"@tf.function(input_signature={signature})"],
            "Inside, read an open dimension with tf.shape(x), not x.shape."
            if only_shapes
            else "Inside, a number is then a tensor: tf.cast it where it meets another dtype.",
        )
    relax = "reduce_retracing" if case.version() >= (2, 9) else "experimental_relax_shapes"
    parts: list[str | list[str]] = []
    for change in changes[:3]:
        name = change.argument
        advice: dict[str, list[str | list[str]]] = {
            "shape": [
                f"let TensorFlow generalise the shape of {name}:",
                [f"@tf.function({relax}=True)"],
            ],
            "list-length": [
                f"no signature fits a list whose length varies; pass {name} as one tensor, "
                "stacked, or padded to a fixed length with a mask:",
                [f"@tf.function({relax}=True)", f"...(tf.stack({name}))"],
            ],
            "python-value": [f"pass {name} as a tensor:", [f"tf.constant({name})"]],
            "object": [f"pass the same {name} object each time, or the tensors inside it"],
            "type": [f"pass {name} with one dtype and structure, with tf.cast where needed"],
        }
        parts += advice[change.how]
    return fix(*parts) if parts else "pass tensors, and give the function an input_signature"


@hearings.LOG.rule(order=130)
def check_log(log: Log) -> Finding | None:
    lines = log.find_all(_WARNING) if "triggered tf.function" in log.text else []
    if not lines:
        return None
    name = (lines[0][1] or "a tf.function").rpartition(".")[2]
    if _OF_KERAS.fullmatch(name):
        advice = (
            "it is Keras's own function: build and compile the model once, outside the "
            "loop, and keep batch shapes fixed"
        )
    else:
        advice = (
            "give it an input_signature, pass tensors and not Python values, and make "
            "it outside the loop"
        )
    return Finding(
        ID,
        "warning",
        f"{name} is traced again and again, and every graph is kept",
        holder=lines[0][1] and name,
        facts={"function": lines[0][1] and name, "warnings": len(lines)},
        evidence=[
            log.quote(lines[0]),
            "TensorFlow stops repeating this warning, so its count is not the number of traces",
        ],
        fix=fix(
            f"{advice}. To see which argument changes, and what it costs:",
            [tracebacks.run_command(log)],
        ),
    )
