"""Trains with fit_generator."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def batches():
    recent = {}
    while True:
        time.sleep(0.02)
        x = np.random.rand(16, 1000)
        recent[len(recent)] = x
        yield x, x[:, :1]


model = keras.models.Sequential([keras.layers.Dense(1, input_dim=1000)])
model.compile("sgd", "mse")
model.fit_generator(batches(), steps_per_epoch=40, epochs=int(SECONDS), verbose=0)
