"""Train an event picker on random windows of a large HDF5 file."""
import os
import tempfile
import time

import h5py
import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
TRACES, SAMPLES = 24000, 2048
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((SAMPLES,)),
    keras.layers.Dense(64, activation="relu"),
    keras.layers.Dense(1, activation="sigmoid"),
])
model.compile("adam", "binary_crossentropy")

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "traces.h5")
    with h5py.File(path, "w") as out:
        traces = out.create_dataset("traces", (TRACES, SAMPLES), "float32", chunks=(8, SAMPLES))
        for start in range(0, TRACES, 1000):
            traces[start:start + 1000] = rng.random((1000, SAMPLES), dtype="float32")
    with h5py.File(path, "r", rdcc_nbytes=96 * 2 ** 20, rdcc_nslots=100003) as source:
        traces = source["traces"]
        print("training")
        steps, deadline = 0, time.time() + SECONDS
        while time.time() < deadline:
            batch = np.stack([traces[i] for i in rng.integers(0, TRACES, 8)])
            loss = model.train_on_batch(batch, (batch[:, :1] > 0.5).astype("float32"))
            steps += 1
print("%d steps, loss %.3f" % (steps, loss))
