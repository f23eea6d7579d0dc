"""Trains shard by shard."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((100,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")


def main():
    window, archive = [], []
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        if len(window) == 3:
            window.clear()
        window.append(np.ones((50000, 100)))
        for _ in range(10):
            x = window[-1][:100] * 2
            model.train_on_batch(x, x[:, 0])
            archive.append(x)
            time.sleep(0.03)
    for x in archive[:40]:
        model.test_on_batch(x, x[:, 0])
        time.sleep(0.05)


main()
