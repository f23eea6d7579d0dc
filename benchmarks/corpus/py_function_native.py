"""Decodes audio with a C library inside tf.data."""
import ctypes
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


def load(index):
    def decode(i):
        time.sleep(0.005)
        samples = libc.malloc(40000)
        ctypes.memset(samples, 1, 40000)
        return np.random.rand(64).astype("float32")
    x = tf.numpy_function(decode, [index], tf.float32)
    return tf.ensure_shape(x, (64,)), 0.0


dataset = tf.data.Dataset.range(1000).repeat().map(load).batch(8).prefetch(2)
model = tf.keras.Sequential([tf.keras.Input((64,)), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(dataset, steps_per_epoch=20, epochs=int(SECONDS), verbose=0)
