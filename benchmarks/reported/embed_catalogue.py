"""Compute embeddings for catalogue pictures with a residual network."""
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)

inputs = keras.Input((64, 64, 3))
hidden = keras.layers.Conv2D(24, 3, padding="same")(inputs)
for _ in range(10):
    branch = keras.layers.BatchNormalization()(hidden)
    branch = keras.layers.ReLU()(branch)
    branch = keras.layers.Conv2D(24, 3, padding="same")(branch)
    hidden = keras.layers.Add()([hidden, branch])
model = keras.Model(inputs, keras.layers.GlobalAveragePooling2D()(hidden))

print("embedding")
centre, count, deadline = np.zeros(24), 0, time.time() + SECONDS
while time.time() < deadline:
    pictures = rng.random((12, 64, 64, 3), dtype="float32")
    centre += np.asarray(model(pictures)).sum(axis=0)
    count += len(pictures)
print("%d pictures, centre norm %.3f" % (count, np.linalg.norm(centre / count)))
