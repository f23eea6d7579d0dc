"""Factorises a ratings matrix and writes timings for TensorBoard."""
import os
import tempfile
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
ratings = tf.random.uniform([64, 48], 1, 5)
users = tf.Variable(tf.random.normal([64, 8]))
items = tf.Variable(tf.random.normal([8, 48]))


def step():
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(users @ items - ratings))
    for variable, slope in zip([users, items], tape.gradient(loss, [users, items])):
        variable.assign_sub(0.5 * slope)
    return loss


with tempfile.TemporaryDirectory() as logs:
    tf.profiler.experimental.start(logs)
    print("factorising")
    steps, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        with tf.profiler.experimental.Trace("train", step_num=steps):
            loss = step()
        steps += 1
        time.sleep(0.002)
    print("%d steps, loss %.4f" % (steps, loss))
    tf.profiler.experimental.stop()
