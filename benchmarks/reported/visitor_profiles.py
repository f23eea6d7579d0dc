"""Follows the interests of current shop visitors and suggests a product to each."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(11)
WIDTH = 128
catalogue = tf.random.normal([500, WIDTH])
profiles = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, tf.zeros([WIDTH]))


@tf.function
def observe(visits, products):
    taste = 0.8 * profiles.lookup(visits) + 0.2 * tf.gather(catalogue, products)
    profiles.insert(visits, taste)
    return tf.argmax(tf.matmul(taste, catalogue, transpose_b=True), axis=1)


def clicks(tick):
    visits = tick * 100 + rng.choice(2000, 256, replace=False)
    return visits, rng.integers(0, 500, 256)


print("suggesting")
ticks, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    visits, products = clicks(ticks)
    suggestions = observe(visits, products)
    ticks += 1
    time.sleep(0.005)
print("%d ticks, last suggestion %d" % (ticks, suggestions[0]))
