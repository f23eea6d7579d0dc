"""Prefetches with a thread pool."""
import concurrent.futures
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def load(seed):
    time.sleep(0.02)
    return np.random.rand(16, 1000)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1000,))])
model.compile("sgd", "mse")
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    pending = [pool.submit(load, 0)]
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        pending.append(pool.submit(load, len(pending)))
        model.train_on_batch(pending[-2].result(), np.zeros(16))
        time.sleep(0.02)
