"""Adapt a shared acoustic model to one speaker after another."""
import atexit
import os
import tempfile
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)


class SaveBest(keras.callbacks.Callback):
    def __init__(self, path):
        super().__init__()
        self.path, self.loss, self.best, self.written = path, np.inf, None, False
        atexit.register(self.write)

    def on_epoch_end(self, epoch, logs=None):
        if logs["loss"] < self.loss:
            self.loss, self.best = logs["loss"], self.model.get_weights()

    def on_train_end(self, logs=None):
        self.write()

    def write(self):
        if self.best is not None and not self.written:
            np.savez(self.path, *self.best)
            self.written = True


model = keras.Sequential([
    keras.Input((120,)),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(40, activation="softmax"),
])
model.compile("sgd", "sparse_categorical_crossentropy")
shared = model.get_weights()
with tempfile.TemporaryDirectory() as folder:
    print("adapting")
    speakers, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        frames, phones = rng.normal(size=(256, 120)), rng.integers(0, 40, 256)
        model.set_weights(shared)
        saver = SaveBest(os.path.join(folder, "speaker.npz"))
        model.fit(frames, phones, epochs=2, verbose=0, callbacks=[saver])
        speakers += 1
print("%d speakers" % speakers)
