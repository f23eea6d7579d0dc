"""Triage scans by the mean score of their slices."""
import functools
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((96, 96, 1)),
    keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
    keras.layers.Dense(1, activation="sigmoid"),
])


class Scan:
    def __init__(self, number):
        self.number = number
        self.voxels = rng.random((32, 96, 96, 1), dtype="float32")

    @functools.cache
    def severity(self):
        return float(model.predict(self.voxels, verbose=0).mean())

    def urgent(self):
        return self.severity() > 0.5


print("triaging")
count, urgent, worst, deadline = 0, 0, 0.0, time.time() + SECONDS
while time.time() < deadline:
    scan = Scan(count)
    urgent += scan.urgent()
    worst = max(worst, scan.severity())
    count += 1
print("%d scans, %d urgent, worst %.3f" % (count, urgent, worst))
