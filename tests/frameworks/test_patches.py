"""On real TensorFlow, a safe patch stops the tracing or the ops, and the output stays."""

import ast

import pytest
from patching import FILE, Script

from tensormedic.analysis.patches import graphs, tracing
from tensormedic.recording.model import Place, Recording, Trace
from tensormedic.supervisor import rerun


def tensor(name, *shape):
    return {"name": name, "is": "tensor", "shape": list(shape), "dtype": "float32"}


def number(name, value):
    return {"name": name, "is": "value", "type": type(value).__name__, "value": value}


def for_step(script, arguments, is_new=False):
    (step,) = (each for each in script.program.all(ast.FunctionDef) if each.name == "step")
    place = Place(FILE, step.lineno, "step")
    traces = [Trace(0, "", "step", "", place, "", each) for each in arguments]
    return list(filter(None, tracing.for_own_function(script.program, traces, is_new, (2, 15))))


TRACED = {
    "sizes": (
        """
        @flow.function
        def step(x):
            flat = flow.reshape(x, (x.shape[0], -1))
            return flow.reduce_sum(flat) / x.shape[0]
        for n in range(1, 5):
            print(float(step(flow.ones((n, 3)))))
        """,
        [[tensor("x", n, 3)] for n in (1, 2, 3)],
    ),
    "last-batch": (
        """
        @flow.function(autograph=True)
        def step(x, count):
            return flow.reduce_sum(x) * (count / 4)
        for n, rows in enumerate([8, 8, 8, 5]):
            print(float(step(flow.ones((rows, 3)), n)))
        """,
        [[tensor("x", 8, 3), number("count", n)] for n in (0, 1, 2)],
    ),
    "keyword": (
        """
        class Trainer:
            @flow.function
            def step(self, x, rate, training=False):
                return flow.reduce_sum(x) * rate if training else 0.0
        trainer = Trainer()
        for n in range(4):
            print(float(trainer.step(flow.ones((2,)), rate=n / 2, training=True)))
        step = trainer.step
        """,
        [[tensor("x", 2), {**number("rate", n / 2), "keyword": True}] for n in (0, 1, 2)],
    ),
    "in-a-loop": (
        """
        weight = flow.Variable(1.0)
        for n in range(4):
            rate, x = 0.5 / (n + 1), flow.fill([2], float(n))
            @flow.function
            def step():
                return flow.reduce_sum(x * weight) * rate
            print("%.5f" % float(step()))
        """,
        None,
    ),
}


def test_a_function_is_then_traced_once(tool):
    parts = []
    for source, arguments in TRACED.values():
        script = Script("import tensorflow as flow\n" + Script(source).text)
        patch = for_step(script, arguments or [[]], is_new=arguments is None)[0]
        assert patch.safe
        parts.append((script.text, script.patched(patch)))
    count = "print('traces', step.experimental_get_tracing_count())\n"
    before, after = (
        tool.run_bare("".join(each[side] + count for each in parts)) for side in (0, 1)
    )
    assert after.status == 0, after.stderr
    lines = [each.stdout.splitlines() for each in (before, after)]
    assert [each for each in lines[1] if "traces" in each] == ["traces 1"] * len(TRACED)
    results = [[each for each in side if "traces" not in each] for side in lines]
    assert results[0] == results[1]
    assert len(results[0]) == 4 * len(TRACED)


@pytest.mark.parametrize(
    ("body", "first"),
    [
        ("return tf.stack([x for _ in range(int(x.shape[0]))])", "without tf.function"),
        ("rows, columns = x.shape\n    return x", "without tf.function"),
        ("return x[:, :x.shape[1] // 2]", "signature"),
    ],
)
def test_no_signature_hides_a_size_that_python_needs(body, first):
    script = Script(f"import tensorflow as tf\n@tf.function\ndef step(x):\n    {body}\nstep(x)\n")
    assert first in for_step(script, [[tensor("x", n, 3)] for n in (1, 2)])[0].summary


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("tf.random.set_seed(1)", "x + tf.random.normal([])"),
        ("", "print(x)"),
        ("import random", "x * random.random()"),
        ("for epoch in range(9): rate = 0.9**epoch", "x * rate"),
        ("rates = {}\nfor epoch in range(9): rates['now'] = epoch", "x * rates['now']"),
        ("for epoch in range(9): options.rate *= 0.9", "x * options.rate"),
    ],
)
def test_a_function_whose_results_depend_on_its_traces_gets_no_safe_patch(head, body):
    source = (
        f"import tensorflow as tf\n{head}\n@tf.function\ndef step(x):\n    return {body}\nstep(x)"
    )
    patches = for_step(Script(source), [[tensor("x", n, 3)] for n in (1, 2)])
    assert patches
    assert not any(each.safe for each in patches)


@pytest.mark.parametrize(
    "head",
    [
        "import numpy\ntf.random.set_seed(1)\nrate = numpy.random.RandomState(0).rand()",
        "rate = tf.Variable(1.0)\nfor epoch in range(9): rate.assign(0.9**epoch)",
        "rate = 1.0\nrate = 0.5\nfor x in range(9): pass",
    ],
)
def test_what_is_settled_or_lives_in_a_variable_leaves_a_signature_safe(head):
    source = f"import tensorflow as tf\n{head}\n@tf.function\ndef step(x):\n    return x * rate"
    assert for_step(Script(source), [[tensor("x", n, 3)] for n in (1, 2)])[0].safe


def test_a_function_that_needs_a_graph_is_not_made_eager():
    body = "return tf.gradients(x * x, x)"
    script = Script(f"import tensorflow as tf\n@tf.function\ndef step(x):\n    {body}")
    (patch,) = for_step(script, [[tensor("x", n, 3)] for n in (1, 2)])
    assert "signature" in patch.summary


@pytest.mark.parametrize(("first", "is_safe"), [(0.5, True), (1.7e9, False)])
def test_a_number_that_float32_cannot_hold_is_not_safely_a_tensor(first, is_safe):
    script = Script("import tensorflow as tf\n@tf.function\ndef step(now):\n    return now - 9.0")
    patch = for_step(script, [[number("now", first + n)] for n in (1, 2)])[0]
    assert ("signature" in patch.summary, patch.safe) == (True, is_safe)


@pytest.mark.parametrize(
    ("seed", "before", "after", "is_safe"),
    [
        ("tf.set_random_seed(0)", "", "tf.random_normal([2])", False),
        ("tf.set_random_seed(0)", "tf.random_normal([2])", "", True),
        ("tf.set_random_seed(0)", "", "tf.random_normal([2], seed=3)", True),
        ("", "", "tf.random_normal([2])", True),
    ],
)
def test_fewer_ops_give_a_later_op_another_seed(seed, before, after, is_safe):
    loop = "for value in range(9):\n    session.run(weight.assign(value))  # here"
    script = Script(f"import tensorflow as tf\n{seed}\n{before}\n{loop}\n{after}\n")
    (patch,) = graphs.for_lines(script.program, script.places, (1, 15))
    assert patch.safe is is_safe


GRAPH = """
import numpy as np
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
x = tf.placeholder(tf.float32, [2])
online, target = tf.Variable([1.0, 2.0]), tf.Variable([0.0, 0.0])
scores = x * online + target
sess = tf.Session()
sess.run(tf.global_variables_initializer())
class Agent:
    def __init__(self):
        self.q = scores
    def act(self, state):
        return sess.run(tf.argmax(self.q), {x: state})  # here
def blend(pairs):
    for new, old in pairs:
        sess.run(old.assign(0.5 * new + 0.5 * old))  # here
def spread(values):
    wide = tf.convert_to_tensor(values)  # here
    return sess.run(tf.reduce_max(wide) - tf.reduce_min(wide))  # here
def draw():
    return np.ones(2, "float32"), np.zeros(2, "float32")
def error(given, wanted):
    return sess.run(tf.reduce_sum(given * online - wanted))  # here
held_out, answers = draw()
agent, counts = Agent(), set()
for step in range(5):
    state = np.array([step, 3.0 - step], "float32")
    sess.run(tf.assign(online, state))  # here
    total = tf.reduce_sum(scores)  # here
    blend(zip([online], [target]))
    print(agent.act(state), sess.run(total, {x: state}), spread(state), error(held_out, answers))
    counts.add(len(sess.graph.get_operations()))
print(len(counts))
"""


def test_the_graph_then_stops_growing(tool):
    script = Script(GRAPH)
    patch = next(iter(graphs.for_lines(script.program, script.places, (2, 15))))
    before, after = (
        tool.run_bare(each).stdout.split("\n") for each in (GRAPH, script.patched(patch))
    )
    assert patch.safe
    assert after[:5] == before[:5]
    assert (before[5], after[5]) == ("5", "1")


@pytest.mark.matrix(since=(2, 0))
def test_autograph_compiles_the_patched_text(tool, python, monkeypatch):
    monkeypatch.setattr("tensormedic.host.system.outlast_signals", lambda handler: None)
    script = tool.write("""
        import sys
        import tensorflow as tf
        @tf.function
        def step():
            return tf.constant(3)
        sys.exit(int(step()))
    """)
    recorded = Recording("", command=[str(python), str(script)])
    patched = {str(script): "\n" + script.read_text().replace("(3)", "(7)")}
    assert (
        rerun.run(recorded, patched, str(tool.folder / "rerun"), 2**40, 600).recording.ending.status
        == 7
    )
