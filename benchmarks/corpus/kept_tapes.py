"""Keeps tapes for a later second-order analysis."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
weights = tf.Variable(tf.random.normal((64, 512)))
tapes = []
deadline = time.time() + SECONDS
while time.time() < deadline:
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_mean(tf.tanh(tf.random.normal((64, 64)) @ weights) ** 2)
    weights.assign_sub(0.1 * tape.gradient(loss, weights))
    tapes.append(tape)
    time.sleep(0.04)
