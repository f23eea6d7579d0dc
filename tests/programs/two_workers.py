"""One worker of a MultiWorkerMirroredStrategy job. The one with index 1 leaks."""

import json
import os
import time

import numpy as np
import tensorflow as tf

index = json.loads(os.environ["TF_CONFIG"])["task"]["index"]
strategy = tf.distribute.MultiWorkerMirroredStrategy()
with strategy.scope():
    weights = tf.Variable(tf.zeros([64, 1]))


@tf.function
def train_step(x):
    def gradient():
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((x @ weights - 1) ** 2)
        return tape.gradient(loss, weights)

    weights.assign_sub(0.01 * strategy.reduce("MEAN", strategy.run(gradient), axis=None))


previews = []
for step in range(350):
    batch = np.random.rand(1500, 64).astype("float32")
    train_step(tf.constant(batch))
    if index == 1:
        previews.append(batch)
    time.sleep(0.02)
print(strategy.num_replicas_in_sync, float(tf.reduce_sum(weights)))
