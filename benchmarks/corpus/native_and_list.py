"""Captures frames and keeps them for a video."""
import ctypes
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
model = keras.Sequential([keras.Input((100,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
frames = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    scratch = libc.malloc(90000)
    ctypes.memset(scratch, 7, 90000)
    frame = np.random.rand(150, 100)
    frames.append(frame)
    model.train_on_batch(frame[:8], np.zeros(8))
    time.sleep(0.02)
