"""Policy gradient with episodes that register themselves."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Episode(object):
    registry = []

    def __init__(self):
        self.frames = [np.random.rand(40, 40).astype("float32") for _ in range(12)]
        Episode.registry.append(self)


model = keras.Sequential([keras.layers.Flatten(input_shape=(40, 40)), keras.layers.Dense(3)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    model.train_on_batch(np.stack(Episode().frames), np.zeros((12, 3)))
    time.sleep(0.02)
