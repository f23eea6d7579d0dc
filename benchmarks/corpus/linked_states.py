"""Recurrent rollout with a chain of states."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class State:
    def __init__(self, observation, previous):
        self.observation = observation
        self.previous = previous


model = keras.Sequential([keras.Input((2000,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
state = None
deadline = time.time() + SECONDS
while time.time() < deadline:
    state = State(np.random.rand(8, 2000), state)
    model.train_on_batch(state.observation, np.zeros(8))
    time.sleep(0.02)
