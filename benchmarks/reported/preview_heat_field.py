"""Fit a temperature field from point readings, with a preview picture."""
import os
import tempfile
import time

import keras
import matplotlib
import numpy as np

matplotlib.use("Agg")
import matplotlib.pyplot as plt

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
SIDE = 600
rng = np.random.default_rng(0)
points = rng.uniform(-1, 1, (2048, 2)).astype("float32")
readings = np.sin(3 * points[:, 0]) * np.cos(2 * points[:, 1])
axis = np.linspace(-1, 1, SIDE, dtype="float32")
grid = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)


class Preview(keras.callbacks.Callback):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.figure, self.axes = plt.subplots(figsize=(4, 4))
        self.deadline = time.time() + SECONDS

    def on_epoch_end(self, epoch, logs=None):
        field = self.model.predict_on_batch(grid).reshape(SIDE, SIDE)
        self.axes.imshow(field, vmin=-1, vmax=1)
        self.axes.set_title("epoch %d, loss %.4f" % (epoch, logs["loss"]))
        self.model.stop_training = time.time() > self.deadline

    def on_train_end(self, logs=None):
        self.figure.savefig(self.path, dpi=50)


model = keras.Sequential([
    keras.Input((2,)),
    keras.layers.Dense(8, activation="tanh"),
    keras.layers.Dense(1),
])
model.compile("adam", "mse")
with tempfile.TemporaryDirectory() as folder:
    print("training")
    preview = Preview(os.path.join(folder, "field.png"))
    history = model.fit(points, readings, batch_size=64, epochs=100000, verbose=0, callbacks=[preview])
print("%d epochs" % len(history.epoch))
