"""Skips corrupt batches and remembers why."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def load():
    pixels = np.random.rand(32, 1000)
    if np.random.rand() < 0.5:
        raise ValueError("corrupt")
    return pixels


model = keras.Sequential([keras.Input((1000,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
failures = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    time.sleep(0.02)
    try:
        x = load()
    except ValueError as error:
        failures.append(error)
        continue
    model.train_on_batch(x, x[:, :1])
