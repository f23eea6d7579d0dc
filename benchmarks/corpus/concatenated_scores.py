"""Collects scores for a calibration plot."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((20,)), keras.layers.Dense(400)])
model.compile("sgd", "mse")
all_scores = np.empty((0, 400), "float32")
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(64, 20)
    model.train_on_batch(x, np.zeros((64, 400)))
    all_scores = np.concatenate([all_scores, model.predict_on_batch(x)])
    time.sleep(0.02)
