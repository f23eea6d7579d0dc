"""Train a surrogate on simulation runs as they are added to an HDF5 archive."""
import os
import tempfile
import time

import h5py
import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
STEPS, CELLS = 224, 1024
rng = np.random.default_rng(0)


class Archive:
    def __init__(self, path):
        self.file = h5py.File(path, "w")
        self.runs = {}

    def add(self, name):
        states = np.tile(rng.normal(size=CELLS).astype("float32"), (STEPS, 1))
        self.file.create_dataset(name, data=states, chunks=(16, CELLS), compression="lzf")

    def pairs(self, name):
        if name not in self.runs:
            self.runs[name] = self.file[name]
        states = self.runs[name][:]
        return states[:-1], states[1:]


model = keras.Sequential([
    keras.Input((CELLS,)),
    keras.layers.Dense(128, activation="relu"),
    keras.layers.Dense(CELLS),
])
model.compile("adam", "mse")
with tempfile.TemporaryDirectory() as folder:
    archive = Archive(os.path.join(folder, "runs.h5"))
    print("training")
    count, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        archive.add("run%05d" % count)
        before, after = archive.pairs("run%05d" % count)
        for _ in range(8):
            loss = model.train_on_batch(before, after)
        count += 1
    archive.file.close()
print("%d runs, loss %.3f" % (count, loss))
