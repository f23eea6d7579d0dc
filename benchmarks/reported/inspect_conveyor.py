"""Look for faults in frames from a conveyor camera."""
import multiprocessing.pool
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
SIDE = 160
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((SIDE, SIDE, 3)),
    keras.layers.Conv2D(48, 5, activation="relu"),
    keras.layers.Conv2D(64, 5, activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
    keras.layers.Dense(1, activation="sigmoid"),
])


def camera(deadline):
    while time.time() < deadline:
        time.sleep(0.008)
        yield rng.integers(0, 256, (SIDE, SIDE, 3), dtype="uint8")


def normalise(frame):
    frame = frame.astype("float32")
    return (frame - frame.mean()) / frame.std()


print("inspecting")
seen, faults, deadline = 0, 0, time.time() + SECONDS
with multiprocessing.pool.ThreadPool(2) as pool:
    for frame in pool.imap(normalise, camera(deadline)):
        faults += int(model.predict(frame[None], verbose=0)[0, 0] > 0.6)
        seen += 1
        if time.time() > deadline:
            break
print("%d frames, %d faults" % (seen, faults))
