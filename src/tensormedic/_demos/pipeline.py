"""Trains a classifier from a chain of generators. One stage never lets go of a batch."""

import os
import random
import time

import numpy as np

try:
    import keras
except ImportError:
    from tensorflow import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", "15"))
BATCH, SIDE, CLASSES = 16, 40, 10


def read_batches():
    while True:
        time.sleep(0.02)  # the disk
        yield (
            np.random.randint(0, 256, (BATCH, SIDE, SIDE, 3)),
            np.random.randint(0, CLASSES, BATCH),
        )


def scale(batches):
    for images, labels in batches:
        yield images.astype("float32") / 255, labels


def shuffle(batches, depth=8):
    seen = []
    for batch in batches:
        seen.append(batch)
        yield random.choice(seen[-depth:])


model = keras.models.Sequential(
    [
        keras.layers.InputLayer((SIDE, SIDE, 3)),
        keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
        keras.layers.GlobalAveragePooling2D(),
        keras.layers.Dense(CLASSES, activation="softmax"),
    ]
)
model.compile("sgd", "sparse_categorical_crossentropy")

deadline = time.time() + SECONDS
steps = 0
for images, labels in shuffle(scale(read_batches())):
    loss = model.train_on_batch(images, labels)
    steps += 1
    if time.time() > deadline:
        break
print("trained for %d steps, loss %.3f" % (steps, loss))
