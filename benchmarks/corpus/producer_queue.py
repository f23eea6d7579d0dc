"""Trains from a background loader."""
import os
import queue
import threading
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
ready = queue.Queue()


def produce():
    while True:
        time.sleep(0.02)
        ready.put(np.random.rand(32, 800))


model = keras.Sequential([keras.Input((800,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
threading.Thread(target=produce, daemon=True).start()
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = ready.get()
    model.train_on_batch(x, x[:, :1])
    time.sleep(0.05)
