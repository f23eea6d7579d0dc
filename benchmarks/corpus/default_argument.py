"""Smoothed validation score."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def smoothed(prediction, history=[]):
    history.append(prediction)
    return np.mean(history[-5:])


model = tf.keras.Sequential([tf.keras.layers.Dense(600, input_shape=(20,))])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(64, 20)
    model.train_on_batch(x, np.zeros((64, 600)))
    smoothed(model.predict_on_batch(x))
    time.sleep(0.03)
