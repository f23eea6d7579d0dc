"""Stores snapshots on the model."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(200, input_shape=(200,))])
model.compile("sgd", "mse")
model.snapshots = {}
deadline, step = time.time() + SECONDS, 0
while time.time() < deadline:
    x = np.random.rand(8, 200)
    model.train_on_batch(x, x)
    model.snapshots["step%d" % step] = model.get_weights()[0]
    step += 1
    time.sleep(0.03)
