"""Trains from a cycled generator."""
import itertools
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def augmented():
    while True:
        time.sleep(0.02)
        yield np.random.rand(16, 1000), np.random.rand(16, 1)


model = keras.models.Sequential([keras.layers.Dense(1, input_dim=1000)])
model.compile("sgd", "mse")
batches = itertools.cycle(augmented())
deadline = time.time() + SECONDS
while time.time() < deadline:
    x, y = next(batches)
    model.train_on_batch(x, y)
