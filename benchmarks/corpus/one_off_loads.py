"""Loads its evaluation data when it first needs it."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(200,))])
model.compile("sgd", "mse")
sets = {}
started = time.time()
while time.time() - started < SECONDS:
    progress = (time.time() - started) / SECONDS
    for name, moment in (("validation", 0.55), ("test", 0.9)):
        if progress > moment and name not in sets:
            sets[name] = np.random.rand(40000, 200)
            model.evaluate(sets[name][:256], np.zeros(256), verbose=0)
    model.train_on_batch(np.random.rand(32, 200), np.zeros(32))
    time.sleep(0.01)
