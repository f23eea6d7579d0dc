"""Loads everything first."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
images = []
started = time.time()
while time.time() - started < 0.6 * SECONDS:
    images.append(np.random.rand(64, 64, 3))
    time.sleep(0.01)
model = tf.keras.Sequential([tf.keras.layers.Flatten(input_shape=(64, 64, 3)), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
while time.time() - started < 1.1 * SECONDS:
    model.train_on_batch(np.stack(images[:16]), np.zeros(16))
    time.sleep(0.01)
