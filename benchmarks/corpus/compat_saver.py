"""Checkpoints a compat.v1 graph."""
import os
import tempfile
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
v1 = tf.compat.v1
v1.disable_eager_execution()
weights = [v1.get_variable("w%d" % i, (20, 20)) for i in range(30)]
train = v1.train.GradientDescentOptimizer(0.1).minimize(tf.add_n([tf.reduce_sum(w ** 2) for w in weights]))
with tempfile.TemporaryDirectory() as folder, v1.Session() as sess:
    sess.run(v1.global_variables_initializer())
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        for _ in range(10):
            sess.run(train)
            time.sleep(0.01)
        v1.train.Saver().save(sess, os.path.join(folder, "model"), write_meta_graph=False)
