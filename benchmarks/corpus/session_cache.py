"""Trains from a one-shot iterator."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
dataset = tf.data.Dataset.range(100).repeat().map(lambda i: tf.random.normal((3000,)))
dataset = dataset.cache()
x = dataset.batch(16).make_one_shot_iterator().get_next()
train = tf.train.GradientDescentOptimizer(1e-5).minimize(tf.reduce_mean(tf.layers.dense(x, 1) ** 2))
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        sess.run(train)
        time.sleep(0.02)
