"""Repeats a call from the table of known leaks, then its cure: calls.py NAME. Python 3.6 syntax.

Prints the bytes that each left behind for a call, or nothing if this TensorFlow lacks the call.
"""

import contextlib
import ctypes
import gc
import json
import sys
import tempfile
import time

import numpy as np
import tensorflow as tf

# A part takes this many calls, within these seconds of CPU time. Keras creeps at first.
PART_CALLS, SHORTEST_PART_S, LONGEST_PART_S = 150, 1.5, 8.0
NOISE_BYTES = 512 * 1024  # a part that gains less counts as level
VERSION = tuple(map(int, tf.__version__.split(".")[:2]))
SINCE = {"partial_run": (1, 0), "sparse_batch": (1, 0), "convert": (2, 7)}
v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
X, Y = np.zeros((8, 16), "float32"), np.zeros((8, 1), "float32")


def small_model():
    inputs = tf.keras.Input((16,))
    model = tf.keras.Model(inputs, tf.keras.layers.Dense(1)(inputs))
    model.compile("sgd", "mse")
    return model


def py_function():
    def double(x):
        return x.numpy() * 2

    x = tf.constant(X)
    return lambda: tf.py_function(double, [x], tf.float32), lambda: tf.convert_to_tensor(double(x))


def predict():
    model = small_model()
    return lambda: model.predict(X, verbose=0), lambda: model(X, training=False)


def fit():
    model = small_model()
    return lambda: model.fit(X, Y, verbose=0), lambda: model.train_on_batch(X, Y)


def evaluate():
    model = small_model()
    return lambda: model.evaluate(X, Y, verbose=0), lambda: model.test_on_batch(X, Y)


def seeded_random():
    tf.random.set_seed(1)
    generator = tf.random.experimental.Generator.from_seed(1)
    return lambda: tf.random.normal((4,)), lambda: generator.normal((4,))


def vectorized_map():
    def gradient(row):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.nn.log_softmax(row[None] @ weights))
        return tape.gradient(loss, weights)

    def call():
        return tf.vectorized_map(gradient, x)

    x, weights = tf.constant(X), tf.Variable(tf.ones((16, 4)))
    return call, tf.function(call)


def load():
    folder, module, x = tempfile.mkdtemp(), exportable(), tf.ones((8, 64))
    tf.saved_model.save(module, folder)
    loaded = tf.saved_model.load(folder)

    def load_and_serve():
        fresh = tf.saved_model.load(folder)
        fresh.serve(x)

    return load_and_serve, lambda: loaded.serve(x)


def exportable():
    module = tf.Module()
    module.weights = tf.Variable(tf.random.normal((64, 2048)))
    module.serve = tf.function(lambda x: tf.tanh(x @ module.weights), [tf.TensorSpec((8, 64))])
    return module


def save():
    folder, model = tempfile.mkdtemp(), small_model()
    export = getattr(model, "export", None) or model.save
    return lambda: export(folder), lambda: model.save_weights(folder + "/model.weights.h5")


def convert():
    module = exportable()
    traced = [module.serve.get_concrete_function()]
    return lambda: tf.lite.TFLiteConverter.from_concrete_functions(traced, module).convert(), None


def function():
    step, x = tf.function(lambda x: x * 2), tf.constant(X)
    return lambda: step(x), None


def model():
    def rebuild():
        tf.keras.backend.clear_session()
        small_model().fit(X, Y, verbose=0)

    def reset():
        kept.set_weights(first)
        kept.fit(X, Y, verbose=0)

    kept = small_model()
    first = kept.get_weights()
    return rebuild, reset


def partial_run():
    def run(fetches):
        handle = session.partial_run_setup(fetches, [fed])
        session.partial_run(handle, first, {fed: X})

    with tf.Graph().as_default():
        fed = v1.placeholder(tf.float32)
        first, session = fed * 2, v1.Session()
        second = first * 2
    return lambda: run([first, second]), lambda: run([first])


def sparse_batch():
    with tf.Graph().as_default():
        sparse = tf.SparseTensor(np.arange(100)[:, None], v1.random_uniform([100]), [100])
        batches = [v1.train.batch([tf.ones([]), sparse], 1) for _ in range(2)]
        session = v1.Session()
        v1.train.start_queue_runners(session)
    return lambda: session.run(batches[0][0]), lambda: session.run(batches[1])


def kept_bytes():
    gc.collect()
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    with open("/proc/self/status") as status:
        return 1024 * next(int(line.split()[1]) for line in status if line.startswith("RssAnon"))


def bytes_per_call(call):
    """Returns the lesser of two parts, after one part of warm-up."""
    costs = []
    for _ in range(3):
        before, count, began = kept_bytes(), 0, time.process_time()
        while time.process_time() - began < (SHORTEST_PART_S, LONGEST_PART_S)[count < PART_CALLS]:
            call()
            count += 1
        gain = kept_bytes() - before
        costs.append(gain // count if gain >= NOISE_BYTES else 0)
    return min(costs[1:])


name = sys.argv[1]
if name in globals() and VERSION >= SINCE.get(name, (2, 0)):
    with contextlib.redirect_stdout(sys.stderr):
        leaking, cured = globals()[name]()
        costs = [bytes_per_call(leaking), cured and bytes_per_call(cured)]
    print(json.dumps(costs))
