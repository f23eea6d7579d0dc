"""Scores heartbeat strips of any length with a compiled filter bank."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(17)
bank = tf.Variable(tf.random.normal([8, 32], stddev=0.3))


@tf.function(jit_compile=True)
def irregularity(strip, length):
    response = tf.square(tf.tanh(strip @ bank))
    valid = tf.sequence_mask(length, strip.shape[0], tf.float32)
    return tf.reduce_sum(response * valid[:, None]) / tf.cast(length, tf.float32)


def score(strip):
    padded = np.pad(strip, [(0, -len(strip) % 256), (0, 0)])
    return float(irregularity(padded, tf.constant(len(strip))))


print("scoring")
strips, highest, deadline = 0, 0.0, time.time() + SECONDS
while time.time() < deadline:
    strip = rng.normal(size=(rng.integers(200, 4000), 8)).astype("float32")
    highest = max(highest, score(strip))
    strips += 1
    time.sleep(0.005)
print("%d strips, highest score %.2f" % (strips, highest))
