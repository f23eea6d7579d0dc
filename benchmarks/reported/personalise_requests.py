"""Answer each request with a private, slightly perturbed copy of the model."""
import gc
import os
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)

base = keras.Sequential([
    keras.Input((64,)),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(20),
])


def answer(history):
    model = keras.models.clone_model(base)
    weights = base.get_weights()
    weights[-1] = weights[-1] + rng.normal(0, 0.1, 20).astype("float32")
    model.set_weights(weights)
    return int(np.asarray(model(history)).argmax())


print("serving")
picks, deadline = np.zeros(20, int), time.time() + SECONDS
while time.time() < deadline:
    picks[answer(rng.random((1, 64), dtype="float32"))] += 1
    if picks.sum() % 10 == 0:
        gc.collect()
print("%d requests" % picks.sum())
