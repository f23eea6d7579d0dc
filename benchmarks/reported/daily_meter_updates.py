"""Updates a load forecaster with one day of meter readings at a time."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(2)
weights = tf.Variable(tf.zeros([96, 1]))
SPEC = tf.TensorSpec([None, 97], tf.float32)


class Day:
    def __init__(self):
        self.readings = rng.random((2048, 97), dtype="float32")

    def batches(self):
        for start in range(0, len(self.readings), 64):
            yield self.readings[start:start + 64]


@tf.function(input_signature=[SPEC])
def update(rows):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(rows[:, :96] @ weights - rows[:, 96:]))
    weights.assign_sub(0.01 * tape.gradient(loss, weights))
    return loss


def learn_from(day):
    stream = tf.data.Dataset.from_generator(day.batches, output_signature=SPEC)
    return np.mean([update(rows) for rows in stream])


print("updating")
days, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    loss = learn_from(Day())
    days += 1
print("%d days, loss %.4f" % (days, loss))
