"""Stages batches in mapped memory."""
import mmap
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((100,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
staged = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    region = mmap.mmap(-1, 160000)
    region.write(np.random.rand(20000).tobytes())
    staged.append(region)
    model.train_on_batch(np.frombuffer(region).reshape(-1, 100)[:8].copy(), np.zeros(8))
    time.sleep(0.02)
