"""Trains from a bounded background loader."""
import os
import queue
import threading
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
ready = queue.Queue(maxsize=3000)


def produce():
    while True:
        time.sleep(0.02)
        ready.put(np.random.rand(32, 800))


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(800,))])
model.compile("sgd", "mse")
threading.Thread(target=produce, daemon=True).start()
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.train_on_batch(ready.get(), np.zeros(32))
    time.sleep(0.05)
