import argparse

import numpy
import tensorflow as tf
from keras import Input, Model, layers, utils

parser = argparse.ArgumentParser(description="score sensor clips")
parser.add_argument("--clips", type=int, default=130)
parser.add_argument("--channels", type=int, default=6)
opts = parser.parse_args()

utils.set_random_seed(5)
rng = numpy.random.default_rng(5)


def build(channels):
    inp = Input((None, channels))
    h = layers.Conv1D(16, 1)(inp)
    for _ in range(6):
        r = layers.Conv1D(16, 3, padding="same", activation="relu")(h)
        h = layers.LayerNormalization()(h + r)
    return Model(inp, layers.Conv1D(channels, 1)(h))


net = build(opts.channels)


@tf.function
def anomaly_score(clip):
    diff = net(clip, training=False) - clip
    return tf.reduce_mean(tf.abs(diff))


def read_clip():
    n = int(rng.integers(200, 4000))
    t = numpy.linspace(0, n / 50, n)[:, None]
    wave = numpy.sin(t * rng.uniform(0.5, 3, opts.channels))
    return (wave + 0.1 * rng.standard_normal(wave.shape)).astype("float32")[None]


total = 0.0
for k in range(1, opts.clips + 1):
    total += float(anomaly_score(tf.constant(read_clip())))
    if k % 10 == 1:
        print("clip", k, "mean score %.5f" % (total / k))
print("mean score %.5f" % (total / opts.clips))
