"""Finds a quantisation step for each weight block that arrives."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(1)


@tf.custom_gradient
def snap(x):
    return tf.round(x), lambda upstream: upstream


def calibrate(block):
    weights = tf.constant(block)

    @tf.function
    def refine(step):
        with tf.GradientTape() as tape:
            tape.watch(step)
            levels = tf.clip_by_value(snap(weights / step), -8.0, 7.0)
            error = tf.reduce_mean(tf.square(levels * step - weights))
        return step - 0.02 * tape.gradient(error, step)

    step = tf.constant(0.3)
    for _ in range(25):
        step = refine(step)
    return float(step)


print("calibrating")
blocks, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    chosen = calibrate(rng.normal(size=(256, 256)).astype("float32"))
    blocks += 1
print("%d blocks, last step %.4f" % (blocks, chosen))
