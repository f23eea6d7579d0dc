"""Train on a stream of renders, mixing in a small set of real photographs."""
import itertools
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
SHAPE = (16, 64, 64, 3)
rng = np.random.default_rng(0)


def photographs():
    for _ in range(60):
        yield rng.random(SHAPE, dtype="float32"), rng.integers(0, 5, 16)


def renders():
    while True:
        yield rng.random(SHAPE, dtype="float32"), rng.integers(0, 5, 16)


model = tf.keras.Sequential([
    tf.keras.Input(SHAPE[1:]),
    tf.keras.layers.Conv2D(8, 3, strides=2, activation="relu"),
    tf.keras.layers.GlobalAveragePooling2D(),
    tf.keras.layers.Dense(5, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy")
print("training")
steps, deadline = 0, time.time() + SECONDS
for rendered, real in zip(renders(), itertools.cycle(photographs())):
    model.train_on_batch(*rendered)
    loss = model.train_on_batch(*real)
    steps += 1
    if time.time() > deadline:
        break
print("%d steps, loss %.3f" % (steps, loss))
