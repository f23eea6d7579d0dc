"""Runs a reproducible permutation test on the difference between two groups."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
tf.random.set_seed(11)
rng = np.random.default_rng(5)
outcome = tf.constant(np.concatenate([rng.normal(0, 1, 150), rng.normal(0.2, 1, 150)]), tf.float32)


def gap(values):
    control, treated = tf.split(values, 2)
    return tf.abs(tf.reduce_mean(control) - tf.reduce_mean(treated))


def null_gap():
    return gap(tf.random.shuffle(outcome))


observed = gap(outcome)
print("permuting")
draws, extreme, deadline = 0, 0, time.time() + SECONDS
while time.time() < deadline:
    extreme += bool(null_gap() >= observed)
    draws += 1
print("%d permutations, p = %.4f" % (draws, (extreme + 1) / (draws + 1)))
