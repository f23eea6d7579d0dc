"""Decodes in a worker process."""
import ctypes
import multiprocessing
import os
import time

import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def loader(queue):
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    while True:
        time.sleep(0.02)
        block = libc.malloc(120000)
        ctypes.memset(block, 1, 120000)
        queue.put(np.random.rand(16, 100))


queue = multiprocessing.Queue(4)
multiprocessing.Process(target=loader, args=(queue,), daemon=True).start()
import keras

model = keras.models.Sequential([keras.layers.Dense(1, input_dim=100)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.train_on_batch(queue.get(), np.zeros(16))
