"""Per-class statistics."""
import dataclasses
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

@dataclasses.dataclass(slots=True)
class Bucket:
    losses: list
    embeddings: list


class Stats:
    table = {label: Bucket([], []) for label in range(10)}


def remember(store, value):
    store.append(value)


model = keras.Sequential([keras.Input((20,)), keras.layers.Dense(500)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    x, bucket = np.random.rand(64, 20), Stats.table[np.random.randint(10)]
    remember(bucket.losses, float(model.train_on_batch(x, np.zeros((64, 500)))))
    remember(bucket.embeddings, model.predict_on_batch(x))
    time.sleep(0.02)
