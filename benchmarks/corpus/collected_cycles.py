"""Tree search that collects."""
import gc
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Node:
    def __init__(self, parent=None):
        self.board, self.parent = np.random.rand(100, 100), parent
        self.children = [] if parent else [Node(self) for _ in range(4)]


model = keras.Sequential([keras.Input((100,)), keras.layers.Dense(1)])
model.compile("sgd", "mse")
gc.disable()
deadline, step = time.time() + SECONDS, 0
while time.time() < deadline:
    model.train_on_batch(Node().board, np.zeros(100))
    step += 1
    if step % 60 == 0:
        gc.collect()
    time.sleep(0.02)
