"""Defers plotting with lambdas."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
hooks = []


def train_once(model):
    x = np.random.rand(16, 1000)
    model.train_on_batch(x, np.zeros(16))
    hooks.append(lambda: x.mean())


model = keras.Sequential([keras.Input((1000,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    train_once(model)
    time.sleep(0.02)
