"""Shuffles slowly decoded examples."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def examples():
    deadline = time.time() + SECONDS
    while time.time() < deadline:
        time.sleep(0.01)
        yield np.random.rand(20000).astype("float32")


dataset = tf.data.Dataset.from_generator(examples, output_signature=tf.TensorSpec((20000,))).shuffle(5000).batch(16)
for x in dataset.take(3):
    print(float(tf.reduce_mean(x)))
