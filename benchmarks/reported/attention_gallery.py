"""Train a smoother and save a gallery of its outputs after each round."""
import gc
import os
import tempfile
import time

import keras
import matplotlib
import numpy as np

matplotlib.use("Agg")
import matplotlib.pyplot as plt

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)
clean = rng.random((16, 128, 128, 1), dtype="float32")
noisy = clean + rng.normal(0, 0.1, clean.shape).astype("float32")

model = keras.Sequential([
    keras.Input((128, 128, 1)),
    keras.layers.Conv2D(4, 3, padding="same", activation="relu"),
    keras.layers.Conv2D(1, 3, padding="same"),
])
model.compile("adam", "mse")


def gallery(path):
    figure, axes = plt.subplots(2, 2, figsize=(8, 8))
    for panel, picture in zip(axes.flat, model.predict_on_batch(noisy[:4])):
        panel.imshow(picture[..., 0], cmap="gray")
    figure.savefig(path)
    plt.close(figure)


with tempfile.TemporaryDirectory() as folder:
    print("training")
    rounds, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        loss = model.train_on_batch(noisy, clean)
        gallery(os.path.join(folder, "gallery.png"))
        gc.collect()
        rounds += 1
print("%d rounds, loss %.4f" % (rounds, loss))
