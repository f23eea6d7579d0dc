"""A paced `fit` with validation and checkpoints. Arguments: minutes, and MiB to leak an hour."""

import sys
import tempfile
import time

import keras
import numpy as np

MINUTES, MIB_AN_HOUR = map(float, sys.argv[1:])
STEP_S = 0.1


class Monitor(keras.callbacks.Callback):
    def __init__(self):
        self.samples = []
        self.last = self.began = time.time()

    def on_train_batch_end(self, batch, logs=None):
        time.sleep(STEP_S)
        now = time.time()
        size = int((now - self.last) * MIB_AN_HOUR * 2**20 / 3600)
        self.last = now
        if size:
            self.samples.append(np.ones(size, "uint8"))  # the leak
        self.model.stop_training = now - self.began > 60 * MINUTES


x, y = np.random.rand(6400, 256).astype("float32"), np.random.rand(6400, 10).astype("float32")
model = keras.Sequential([keras.Input((256,)), keras.layers.Dense(256), keras.layers.Dense(10)])
model.compile("adam", "mse")
with tempfile.TemporaryDirectory() as folder:
    callbacks = [Monitor(), keras.callbacks.ModelCheckpoint(folder + "/model.keras")]
    model.fit(x, y, epochs=10**6, validation_split=0.1, callbacks=callbacks, verbose=0)
