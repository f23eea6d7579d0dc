"""Counts hashed tokens in log lines, one pass over the same lines after another."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(20)
WORDS = np.array(["get", "put", "ok", "timeout", "retry", "disk", "queue", "denied"])
lines = [" ".join(rng.choice(WORDS, rng.integers(4, 30))) for _ in range(20000)]


def histogram(batch):
    tokens = tf.strings.split(batch).flat_values
    return tf.math.bincount(tf.cast(tf.strings.to_hash_bucket_fast(tokens, 4096), tf.int32), minlength=4096)


source = tf.data.Dataset.from_tensor_slices(lines).batch(8).map(histogram).cache()
print("counting")
passes, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    sample = source.shuffle(500).batch(50)
    counts = sum(tf.reduce_sum(part, axis=0) for part in sample)
    passes += 1
print("%d passes, %d tokens in each" % (passes, tf.reduce_sum(counts)))
