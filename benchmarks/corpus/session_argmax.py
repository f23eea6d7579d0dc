"""Accuracy computed with new ops on every step."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
x = tf.placeholder(tf.float32, [None, 100])
logits = tf.layers.dense(x, 200)
train = tf.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_mean(logits ** 2))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        values, _ = sess.run([logits, train], {x: np.random.rand(64, 100)})
        best = sess.run(tf.argmax(values, axis=1))
        time.sleep(0.03)
