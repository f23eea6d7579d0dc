"""Tunes a recurrent noise filter on an endless sensor stream."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(14)
mix = tf.Variable(tf.random.normal([64, 64], stddev=0.05))
state = tf.zeros([16, 64])


def reading():
    clean = rng.normal(size=(16, 64)).astype("float32")
    return clean + rng.normal(0, 0.3, clean.shape).astype("float32"), clean


print("tuning")
steps, deadline = 0, time.time() + SECONDS
with tf.GradientTape(persistent=True) as tape:
    while time.time() < deadline:
        noisy, clean = reading()
        state = tf.tanh((noisy + 0.1 * tf.stop_gradient(state)) @ mix)
        loss = tf.reduce_mean(tf.square(state - clean))
        steps += 1
        if steps % 10 == 0:
            with tape.stop_recording():
                mix.assign_sub(0.5 * tape.gradient(loss, mix))
        time.sleep(0.002)
print("%d readings, loss %.4f" % (steps, loss))
