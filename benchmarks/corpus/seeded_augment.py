"""Eager augmentation with a fixed seed."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
tf.random.set_seed(7)
model = tf.keras.Sequential([tf.keras.layers.Flatten(input_shape=(8, 8, 3)), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
images = np.random.rand(32, 8, 8, 3).astype("float32")
deadline = time.time() + SECONDS
while time.time() < deadline:
    noisy = [image + tf.random.normal((8, 8, 3)) for image in images]
    model.train_on_batch(tf.stack(noisy), np.zeros(32))
    time.sleep(0.01)
