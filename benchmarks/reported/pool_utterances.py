"""Turns utterances into fixed-size speaker vectors."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(4)
project = tf.Variable(tf.random.normal([40, 64], stddev=0.1))
attend = tf.Variable(tf.random.normal([64, 1], stddev=0.1))


@tf.function(jit_compile=True, input_signature=[tf.TensorSpec([None, 40]), tf.TensorSpec([], tf.int32)])
def embed(frames, voiced):
    hidden = tf.tanh(frames @ project)
    keep = tf.range(tf.shape(frames)[0])[:, None] < voiced
    share = tf.nn.softmax(tf.where(keep, hidden @ attend, -1e9), axis=0)
    return tf.math.l2_normalize(tf.reduce_sum(share * hidden, axis=0))


def next_utterance():
    return rng.normal(size=(rng.integers(200, 3000), 40)).astype("float32")


centre = np.zeros(64, "float32")
print("embedding")
count, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    frames = next_utterance()
    vector = embed(frames, len(frames) - 20)
    centre = 0.99 * centre + 0.01 * vector.numpy()
    count += 1
    time.sleep(0.01)
print("%d utterances, centre norm %.3f" % (count, np.linalg.norm(centre)))
