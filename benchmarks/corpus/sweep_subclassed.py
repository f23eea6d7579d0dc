"""Architecture search."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
x = np.random.rand(64, 100).astype("float32")


def build(depth):
    inputs = hidden = tf.keras.Input((100,))
    for _ in range(depth):
        hidden = tf.keras.layers.Dense(200, "relu")(hidden)
    return tf.keras.Model(inputs, tf.keras.layers.Dense(1)(hidden))


deadline = time.time() + SECONDS
while time.time() < deadline:
    model = build(np.random.randint(3, 6))
    model.compile("adam", "mse")
    model.fit(x, x[:, :1], verbose=0)
