"""Decays the learning rate by recompiling."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(32, input_shape=(8,)) for _ in range(4)])
deadline, rate = time.time() + SECONDS, 0.01
while time.time() < deadline:
    model.compile(tf.keras.optimizers.Adam(rate), "mse")
    model.train_on_batch(np.random.rand(4, 8), np.zeros((4, 32)))
    rate *= 0.99
