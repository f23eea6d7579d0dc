"""Fine-tune one block at a time, going round the blocks."""
import gc
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)
x = rng.normal(size=(256, 640)).astype("float32")
y = rng.integers(0, 10, 256)

blocks = [tf.keras.layers.Dense(640, activation="relu") for _ in range(3)]
model = tf.keras.Sequential([tf.keras.Input((640,)), *blocks, tf.keras.layers.Dense(10, activation="softmax")])


def stage(number):
    for position, block in enumerate(blocks):
        block.trainable = position == number % len(blocks)
    optimizer = tf.keras.optimizers.Adam(1e-3 * 0.97 ** number)
    model.compile(optimizer, "sparse_categorical_crossentropy")
    history = model.fit(x, y, batch_size=64, epochs=2, verbose=0)
    return history.history["loss"][-1]


print("tuning")
stages, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    loss = stage(stages)
    gc.collect()
    stages += 1
print("%d stages, loss %.4f" % (stages, loss))
