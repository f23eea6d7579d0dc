"""Caches decoded files."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.models.Sequential([keras.layers.Dense(1, input_dim=200)])
model.compile("sgd", "mse")
cache = {}
started = time.time()
while time.time() - started < SECONDS:
    index = int((time.time() - started) / (0.8 * SECONDS) * 400) % 400
    if index not in cache:
        cache[index] = np.random.rand(100, 200)
    model.train_on_batch(cache[index], np.zeros(100))
    time.sleep(0.01)
