"""Estimates survey means from a fresh random panel in each session."""
import os
import time

import numpy as np
import tensorflow.compat.v1 as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.RandomState(15)


def respondents():
    panel = rng.rand(4000, 32).astype("float32")
    while True:
        yield panel[rng.randint(len(panel))]


answers = tf.data.Dataset.from_generator(respondents, tf.float32, [32]).batch(50)
batch = tf.data.make_one_shot_iterator(answers).get_next()
mean = tf.reduce_mean(batch)


def wave():
    with tf.Session() as sess:
        return np.mean([sess.run(mean) for _ in range(4)])


print("surveying")
waves, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    estimate = wave()
    waves += 1
print("%d waves, last estimate %.3f" % (waves, estimate))
