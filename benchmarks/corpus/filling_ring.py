"""Q-learning with a ring buffer."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Replay:
    def __init__(self, capacity):
        self.capacity, self.items, self.position = capacity, [], 0

    def push(self, item):
        if len(self.items) < self.capacity:
            self.items.append(None)
        self.items[self.position] = item
        self.position = (self.position + 1) % self.capacity


model = keras.Sequential([keras.Input((84,)), keras.layers.Dense(4)])
model.compile("sgd", "mse")
replay = Replay(4000)
deadline = time.time() + SECONDS
while time.time() < deadline:
    frame = np.random.rand(84, 84, 4)
    replay.push(frame)
    model.train_on_batch(frame[:8, :, 0], np.zeros((8, 4)))
    time.sleep(0.02)
