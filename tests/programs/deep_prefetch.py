import os
import time

import numpy as np
import tensorflow as tf
from common import steps


def load(index):
    time.sleep(0.01)
    return np.ones((128, 128, 3), np.float32)


def generate():
    yield from map(load, range(10**8))


if os.environ["SOURCE"] == "generated":
    dataset = tf.data.Dataset.from_generator(generate, tf.float32)
else:
    dataset = tf.data.Dataset.range(10**8).map(lambda i: tf.numpy_function(load, [i], tf.float32))
dataset = dataset.batch(2).prefetch(10000000)
for step, images in zip(steps(pause=0.1), dataset):
    tf.reduce_mean(images)
