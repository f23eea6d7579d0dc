"""Quotes prices from whichever regional checkpoint a request names."""
import os
import tempfile
import time

import numpy as np
import tensorflow.compat.v1 as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
tf.disable_eager_execution()
rng = np.random.default_rng(9)


def publish(prefix):
    with tf.Graph().as_default(), tf.Session() as sess:
        hidden = tf.placeholder(tf.float32, [None, 128], name="basket")
        for _ in range(3):
            hidden = tf.tanh(hidden @ tf.Variable(rng.normal(0, 0.2, (128, 128)).astype("float32")))
        tf.reduce_mean(hidden, name="price")
        sess.run(tf.global_variables_initializer())
        return tf.train.Saver().save(sess, prefix)


def quote(prefix, basket):
    with tf.Session() as sess:
        saver = tf.train.import_meta_graph(prefix + ".meta")
        saver.restore(sess, prefix)
        return sess.run("price:0", {"basket:0": basket})


with tempfile.TemporaryDirectory() as folder:
    regions = [publish(os.path.join(folder, name)) for name in ("north", "south", "coast")]
    print("quoting")
    quotes, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        price = quote(regions[quotes % 3], rng.random((4, 128)))
        quotes += 1
    print("%d quotes, last %.4f" % (quotes, price))
