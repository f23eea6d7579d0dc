"""Stores features in a database."""
import os
import sqlite3
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
store = sqlite3.connect(":memory:")
store.execute("create table features (data blob)")
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(1000,))])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(16, 1000)
    model.train_on_batch(x, np.zeros(16))
    store.execute("insert into features values (?)", (x.tobytes(),))
    time.sleep(0.02)
