"""Opens owners and makes listed calls a known number of times. Comments name lines for the test."""

import numpy as np
import tensorflow as tf
import until

v1 = tf.compat.v1 if hasattr(tf.compat, "v1") else tf
kept = []
with v1.Graph().as_default():
    fed = v1.placeholder(tf.float32)
    doubled, sparse = fed * 2, tf.SparseTensor([[0]], [1.0], [4])
    v1.train.batch([tf.ones([]), sparse], 1)  # unfetched
    batch = v1.train.batch([tf.ones([]), sparse], 1)  # fetched
    for _ in range(3):
        kept.append(v1.Session())  # open
        kept.append(v1.Session())  # closed
        kept[-1].close()
    for _ in range(2):
        kept[0].partial_run_setup([doubled], [fed])  # partial
    v1.train.start_queue_runners(kept[0])
    kept[0].run(batch)

if not tf.__version__.startswith("1."):
    x, model = tf.ones((2, 4)), tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(4,))])
    module = tf.Module()
    module.weights = tf.Variable(x)
    tf.saved_model.save(module, "exported")  # save
    for _ in range(2):
        tf.py_function(abs, [x], tf.float32)  # eager
        tf.saved_model.load("exported")  # load
        model.predict(np.ones((2, 4)), verbose=0)  # predict
        kept.append(iter(tf.data.Dataset.range(3)))  # iterator
        kept.append(tf.summary.create_file_writer("events"))  # writer
    kept[-1].close()
    tf.data.Dataset.range(3).map(lambda n: tf.py_function(abs, [n], tf.int64))  # traced
    tf.vectorized_map(tf.tanh, x)  # vectorized

    @tf.function
    def long(x):
        for _ in range(1500):
            x = x * 1.0  # unrolled
        return x

    kept.append(long.get_concrete_function(x))
    tf.random.set_seed(1)
    for _ in range(3):
        tf.random.normal([1])  # random
until.sampled(2)
