"""`tensormedic batch` on real trials. benchmarks/batch_sizes.py measures its answers."""

import json

import pytest
from harness import MIB

# A sample's activations take 4 MiB for each copy, so a few of them make all the difference.
MODEL = """
    import sys
    import numpy as np, tensorflow as tf
    from tensorflow import keras

    x, y = np.ones((400, 1024, 1), "float32"), np.ones(400, "float32")
    model = keras.Sequential([
        keras.Input((1024, 1)),
        keras.layers.Dense(1024, activation="relu"),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(1),
    ])
    model.compile("sgd", "mse")
"""
FIT = """
    saver = keras.callbacks.ModelCheckpoint("best.weights.h5", save_weights_only=True, save_freq=1)
    model.fit(x, y, 512, callbacks=[saver])
    open("done", "w")
"""
OWN_LOOP = """
    steps = tf.data.Dataset.from_tensor_slices(x.reshape(-1, 1)).batch(1024)
    optimizer = keras.optimizers.SGD()

    @tf.function
    def step(batch):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model(batch) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.weights), model.weights))

    try:
        for number, batch in enumerate(steps.batch(512).repeat()):
            step(batch)
            if number == 2:
                np.save("done", model.get_weights()[0])
    finally:
        model.save_weights("best.weights.h5")
"""
GENERATED = """
    def batches(size):
        while True:
            yield x[:size], y[:size]

    model.fit(batches(int(sys.argv[1])), steps_per_epoch=1000)
"""
SESSION = """
    import sys
    import numpy as np, tensorflow as tf
    tf = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 1024, 1])
        loss = tf.reduce_mean(tf.nn.relu(x * tf.Variable(tf.ones(1024))))
        train = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        session.run(tf.global_variables_initializer())
        open("log", "w").close()
        while True:
            session.run(train, {x: np.ones((int(sys.argv[1]), 1024, 1))})
"""
ON_A_CARD = """
    import sys, on_gpu, tensorflow as tf
    weights = tf.Variable(on_gpu.tensor(1))
    fixed = on_gpu.tensor(20)
    while True:
        with tf.GradientTape() as tape:
            scaled = weights * weights
        activations = [on_gpu.tensor(int(sys.argv[1])) for layer in range(16)]
        tape.gradient(scaled, weights)
        del activations
"""


def find(tool, source, *arguments, memory="800MiB"):
    script = tool.write(source)
    return tool.call("batch", "--json", "--memory", memory, "--", tool.python, script, *arguments)


def assert_found(tool, outcome):
    assert outcome.status == 0, outcome.stderr
    answer = json.loads(outcome.stdout)
    assert answer["batch_size"] <= max(e["batch_size"] for e in answer["trials"] if e["fits"])
    assert 10 <= answer["batch_size"] <= 160
    assert 3 * MIB <= answer["bytes_per_sample"] <= 40 * MIB
    assert len(answer["trials"]) <= 5
    assert "runs your script from its start" in outcome.stderr
    assert {path.name for path in tool.folder.iterdir()} <= {"train.py", "log"}


def test_it_overrides_the_size_of_fit_and_saves_nothing(tool):
    assert_found(tool, find(tool, MODEL + FIT))


def test_it_overrides_the_last_batch_of_a_dataset_and_saves_nothing(tool):
    outcome = find(tool, MODEL + OWN_LOOP)
    assert_found(tool, outcome)
    assert "train.py:14 is batched again, so it keeps its size" in outcome.stderr


@pytest.mark.matrix
def test_it_passes_the_size_to_a_loop_of_sessions(tool):
    assert_found(tool, find(tool, SESSION, "{batch}", memory="500MiB"))


@pytest.mark.parametrize(
    "change",
    [
        "os.remove('old')",
        "pathlib.Path('old').rename('older')",
        "subprocess.run(['rm', 'old'])",
        "tf.io.gfile.remove('old')",
    ],
)
def test_it_halts_before_an_old_checkpoint_is_removed(tool, change):
    source = f"""
        import os, pathlib, subprocess, tensorflow as tf
        weight = tf.Variable(1.0)
        for batch in tf.data.Dataset.range(8).batch(2).repeat():
            with tf.GradientTape() as tape:
                loss = weight * weight
            tape.gradient(loss, weight)
            {change}
    """
    old = tool.write("weights", "old")
    assert json.loads(find(tool, source).stdout)["batch_size"] == 8
    assert old.read_text() == "weights"


def test_it_refuses_a_script_that_ignores_the_size(tool):
    outcome = find(tool, MODEL + "    model.fit(x, y, 1)", "{batch}")
    assert outcome.status == 2
    assert "trains with a batch of 1, whatever takes the place of {batch}" in outcome.stderr


def test_it_says_how_to_pass_a_size_that_it_cannot_find(tool):
    outcome = find(tool, MODEL + GENERATED, "4")
    assert outcome.status == 2
    assert "--batch-size {batch}" in outcome.stderr


def test_it_says_what_takes_the_room_if_nothing_fits(tool):
    source = """
        import time, numpy as np
        table = np.ones((1000, 2**14))
        time.sleep(1)
        rows = [np.ones(2**18) for _ in range(4000) if not time.sleep(0.01)]
    """
    answer = json.loads(find(tool, source, memory="300MiB").stdout)
    assert (answer["batch_size"], answer["trials"][-1]["batch_size"]) == (None, 1)
    assert answer["summary"] == "not even a batch of 1 fits in 300 MiB of RAM"
    assert answer["findings"][0]["facts"]["peak_bytes"] > 250 * MIB


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        ("print('hello')", [], "without a training step"),
        ("raise ValueError('no data')", [], "ValueError: no data"),
        ("", ["--margin", "10"], "give one such as 10%"),
        ("", ["--memory", "8"], "has no unit"),
        ("", ["--memory", "900TiB"], "of RAM is free"),
    ],
)
def test_what_it_cannot_answer_gets_a_clear_error(tool, source, flags, words):
    outcome = tool.call("batch", *flags, "--", tool.python, tool.write(source))
    assert (outcome.status, outcome.stdout) == (2, "")
    assert words in outcome.stderr


@pytest.mark.gpu(since=(2, 0))
def test_on_a_gpu_the_budget_is_the_pool(tool, machine):
    machine.has_cards(16384)
    tool.patience_s = 400
    answer = json.loads(find(tool, ON_A_CARD, "{batch}", memory="2GiB").stdout)
    assert (answer["memory"], answer["budget_bytes"]) == (
        "gpu",
        pytest.approx(2048 * MIB, rel=0.01),
    )
    assert 0.7 * 126 <= answer["batch_size"] <= 126
