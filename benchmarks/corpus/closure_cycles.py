"""Builds a context for every batch."""
import gc
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def prepare():
    context = {"pixels": np.random.rand(16, 1500)}
    context["root"] = context
    return context["pixels"][:, :10].copy()


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(10,))])
model.compile("sgd", "mse")
gc.disable()
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.train_on_batch(prepare(), np.zeros(16))
    time.sleep(0.02)
