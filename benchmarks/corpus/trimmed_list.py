"""Replay memory in a plain list."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
MEMORY_SIZE = 3000
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1000,))])
model.compile("sgd", "mse")
memory = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    memory.append(np.random.rand(16, 1000))
    if len(memory) > MEMORY_SIZE:
        memory.pop(0)
    model.train_on_batch(memory[-1], np.zeros(16))
    time.sleep(0.02)
