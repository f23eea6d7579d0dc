"""Serves an agent with predict."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(4, input_shape=(8,))])
deadline = time.time() + SECONDS
while time.time() < deadline:
    observation = np.random.rand(1, 8)
    action = model.predict(observation, verbose=0).argmax()
