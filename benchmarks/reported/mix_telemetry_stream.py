"""Learns the typical telemetry row from a well-mixed endless stream."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
centre = tf.Variable(tf.zeros([16]))


def burst(number):
    return tf.random.normal([1000, 16]) + tf.cast(number % 7, tf.float32)


@tf.function
def absorb(rows):
    centre.assign_add(0.01 * (tf.reduce_mean(rows, axis=0) - centre))
    return tf.reduce_mean(tf.square(rows - centre))


stream = tf.data.Dataset.counter().map(burst).unbatch().shuffle(300000).batch(256).prefetch(2)
print("learning")
steps, deadline = 0, time.time() + SECONDS
for rows in stream:
    spread = absorb(rows)
    steps += 1
    if time.time() > deadline:
        break
print("%d batches, spread %.3f" % (steps, spread))
