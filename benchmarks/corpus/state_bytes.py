"""Count-based exploration."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
vocabulary = {"word%d" % i: [i, str(i)] for i in range(500000)}
model = keras.models.Sequential([keras.layers.Dense(1, input_dim=500)])
model.compile("sgd", "mse")
visited = set()
deadline = time.time() + SECONDS
while time.time() < deadline:
    states = np.random.rand(16, 500)
    for state in states:
        visited.add(state.tobytes())
    model.train_on_batch(states, np.zeros(16))
    time.sleep(0.02)
