"""Healthy training in small steps, from the job's first seconds. Prints the loop's seconds."""

import time

import keras
import numpy as np

x = np.random.default_rng(0).random((64, 128), "float32")
y = x[:, :1].copy()
layers = [keras.Input((128,)), keras.layers.Dense(128, "relu"), keras.layers.Dense(1)]
model = keras.Sequential(layers)
model.compile("adam", "mse")
for _ in range(100):
    model.train_on_batch(x, y)

began = time.perf_counter()
for _ in range(2000):
    model.train_on_batch(x, y)
print(time.perf_counter() - began)
