"""One demand model for each store."""
import gc
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
FEATURES = 60
rng = np.random.default_rng(0)


def sales():
    x = rng.normal(size=(128, FEATURES)).astype("float32")
    return x, x[:, :7].sum(axis=1)


def build():
    model = keras.Sequential([
        keras.Input((FEATURES,)),
        keras.layers.Dense(700, activation="relu"),
        keras.layers.Dense(700, activation="relu"),
        keras.layers.Dense(1),
    ])
    model.compile("adam", "mae")
    return model


def fit_store():
    x, y = sales()
    model = build()
    return model.fit(x, y, batch_size=64, verbose=0).history["loss"][-1]


print("fitting")
errors, deadline = [], time.time() + SECONDS + 8
while time.time() < deadline:
    errors.append(fit_store())
    keras.backend.clear_session()
    gc.collect()
print("%d stores, mean error %.3f" % (len(errors), np.mean(errors)))
