"""Loads tiles through a bounded cache."""
import functools
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Tiles:
    @functools.lru_cache(maxsize=4096)
    def read(self, index):
        return np.random.rand(100, 200)


tiles = Tiles()
model = keras.Sequential([keras.Input((200,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.train_on_batch(tiles.read(np.random.randint(10 ** 6))[:8], np.zeros(8))
    time.sleep(0.02)
