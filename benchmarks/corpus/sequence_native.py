"""Trains from a Sequence that wraps a C decoder."""
import ctypes
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


class Frames(tf.keras.utils.Sequence):
    def __len__(self):
        return 40

    def __getitem__(self, index):
        time.sleep(0.02)
        raw = libc.malloc(150000)
        ctypes.memset(raw, index, 150000)
        x = np.random.rand(32, 2000).astype("float32")
        return x, x[:, :1]


model = tf.keras.Sequential([tf.keras.layers.Dense(64, input_shape=(2000,)), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(Frames(), epochs=int(SECONDS), verbose=0)
