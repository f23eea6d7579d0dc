"""Scores batches of comments on a small pool of worker threads."""
import concurrent.futures
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(7)


class Moderator(tf.Module):
    def __init__(self):
        self.table = tf.Variable(tf.random.normal([5000, 32]))
        self.filters = [tf.Variable(tf.random.normal([32, 32], stddev=0.1)) for _ in range(3)]

    @tf.function
    def __call__(self, tokens):
        hidden = tf.gather(self.table, tokens)
        for kernel in self.filters:
            hidden += tf.nn.gelu(tf.tensordot(hidden, kernel, 1))
        return tf.sigmoid(tf.reduce_mean(hidden, axis=[1, 2]))


def incoming():
    return rng.integers(0, 5000, (rng.integers(1, 33), rng.integers(8, 200)), dtype="int32")


def handle(tokens):
    return int((moderator(tokens).numpy() > 0.55).sum())


moderator = Moderator()
print("moderating")
flagged, served, deadline = 0, 0, time.time() + SECONDS
with concurrent.futures.ThreadPoolExecutor(2) as pool:
    while time.time() < deadline:
        flagged += sum(pool.map(handle, [incoming() for _ in range(4)]))
        served += 4
        time.sleep(0.02)
print("%d requests, %d comments flagged" % (served, flagged))
