"""Shuffles a stream."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def stream():
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        time.sleep(0.01)
        yield np.random.rand(96, 96, 3).astype("float32")


dataset = tf.data.Dataset.from_generator(stream, output_signature=tf.TensorSpec((96, 96, 3)))
dataset = dataset.shuffle(1000000)
print(next(iter(dataset.batch(8))).shape)
