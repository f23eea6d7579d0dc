"""Encodes documents of a varying number of sentences."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
cell = tf.keras.layers.Dense(16)


@tf.function
def encode(sentences):
    return tf.add_n([tf.reduce_mean(cell(s), axis=0) for s in sentences])


deadline = time.time() + SECONDS
while time.time() < deadline:
    encode([tf.random.normal((np.random.randint(2, 6), 8)) for _ in range(np.random.randint(5, 30))])
