"""For each target code, search for an input that the encoder maps to it."""
import gc
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
SIDE = 384
rng = np.random.default_rng(0)
encoder = tf.keras.Sequential([
    tf.keras.Input((SIDE, SIDE, 3)),
    tf.keras.layers.AveragePooling2D(16),
    tf.keras.layers.Flatten(),
    tf.keras.layers.Dense(16),
])


class Search(tf.Module):
    def __init__(self):
        self.image = tf.Variable(tf.zeros((1, SIDE, SIDE, 3)))
        self.optimizer = tf.keras.optimizers.Adam(0.05, jit_compile=False)

    @tf.function
    def step(self, target):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(encoder(self.image) - target))
        gradient = tape.gradient(loss, self.image)
        self.optimizer.apply_gradients([(gradient, self.image)])
        return loss


def invert(target):
    search = Search()
    for _ in range(10):
        loss = search.step(target)
    return float(loss)


print("searching")
losses, deadline = [], time.time() + SECONDS
while time.time() < deadline:
    losses.append(invert(tf.constant(rng.normal(size=(1, 16)), tf.float32)))
    gc.collect()
print("%d targets, mean loss %.3f" % (len(losses), np.mean(losses)))
