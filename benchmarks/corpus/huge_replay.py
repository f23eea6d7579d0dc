"""Q-learning with an oversized replay memory."""
import collections
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = keras.Sequential([keras.Input((84,)), keras.layers.Dense(4)])
model.compile("sgd", "mse")
memory = collections.deque(maxlen=10 ** 7)
deadline = time.time() + SECONDS
while time.time() < deadline:
    frame = np.random.rand(84, 84, 4)
    memory.append((frame, 1.0))
    model.train_on_batch(frame[:8, :, 0], np.zeros((8, 4)))
    time.sleep(0.02)
