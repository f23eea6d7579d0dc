"""Keeps one example of each batch for a preview."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
layer = tf.keras.layers.Dense(256)
first_rows = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    outputs = layer(tf.random.normal((256, 32)))
    first_rows.append(outputs[0])
    time.sleep(0.03)
