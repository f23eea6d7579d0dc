"""Does each thing that the probe counts a known number of times. Comments name lines for the test."""

import common
import numpy as np
import tensorflow as tf
import until

keras = common.load_keras()
model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(16,))])  # model
model.compile("sgd", "mse")
for _ in range(3):
    model.train_on_batch(*common.batch())
model.fit(*common.batch(), batch_size=2, epochs=2, verbose=0)

v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
data = tf.data if hasattr(tf, "data") else tf.contrib.data
graph = v1.Graph()
with graph.as_default(), v1.Session() as session:
    dataset = data.Dataset.range(100).shuffle(77)
    if not hasattr(tf, "data"):
        dataset.make_one_shot_iterator()
    through_python = v1.py_func(lambda: np.float32(1), [], tf.float32)
    for _ in range(4):
        v1.no_op()  # op
        session.run(through_python)  # session

if not tf.__version__.startswith("1."):

    @tf.function
    def double(x):
        return x * 2

    for size in (1, 2, 3):
        x = double(tf.ones(size))
        with tf.GradientTape() as tape:
            tape.watch(x)
            square = x * x
        tape.gradient(square, x)  # gradient

kept = []
for _ in until.line_seen("kept"):
    kept.append(np.full(30000, 987654 + 0.0))  # leak
