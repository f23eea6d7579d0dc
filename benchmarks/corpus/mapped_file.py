"""Trains from a memory-mapped table."""
import os
import tempfile
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((1000,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
with tempfile.NamedTemporaryFile() as file:
    for _ in range(80):
        file.write(np.ones((1000, 1000), "float32").tobytes())
    file.flush()
    table = np.memmap(file.name, "float32", "r").reshape(-1, 1000)
    deadline, row = time.time() + SECONDS, 0
    while time.time() < deadline:
        model.train_on_batch(np.array(table[row:row + 100]), np.zeros(100))
        row = (row + 100) % 79000
        time.sleep(0.02)
