"""Builds a results table in plain Python."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((20,)), keras.layers.Dense(50)])
model.compile("sgd", "mse")
rows = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(64, 20)
    model.train_on_batch(x, np.zeros((64, 50)))
    rows.extend({"id": i, "scores": p} for i, p in enumerate(model.predict_on_batch(x).tolist()))
    time.sleep(0.02)
