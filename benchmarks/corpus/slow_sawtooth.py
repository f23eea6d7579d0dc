"""On-policy training."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.layers.Dense(1, input_shape=(200,))])
model.compile("sgd", "mse")
rollout = []
started = updated = time.time()
while time.time() - started < SECONDS:
    rollout.append(np.random.rand(200, 200))
    model.predict_on_batch(rollout[-1][:1])
    time.sleep(0.02)
    if time.time() - updated > SECONDS / 3.9:
        model.train_on_batch(rollout[0], np.zeros(200))
        rollout, updated = [], time.time()
