"""Fits shard by shard."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((50,)), keras.layers.Dense(32), keras.layers.Dense(1)])
model.compile("adam", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.fit(np.random.rand(2000, 50), np.zeros(2000), verbose=0)
    time.sleep(0.2)
