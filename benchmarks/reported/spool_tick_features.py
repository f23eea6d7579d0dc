"""First epoch of a price-move classifier over a long tick history."""
import os
import tempfile
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
weights = tf.Variable(tf.zeros([3, 1]))


def ticks(block):
    bid = tf.random.normal([4096])
    spread = tf.random.uniform([4096])
    return {"bid": bid, "spread": spread, "size": tf.abs(bid) * spread, "up": tf.cast(bid > spread, tf.float32)}


@tf.function
def train(batch):
    features = tf.stack([batch["bid"], batch["spread"], batch["size"]], axis=1)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(batch["up"], (features @ weights)[:, 0]))
    weights.assign_sub(0.1 * tape.gradient(loss, weights))
    return loss


with tempfile.TemporaryDirectory() as folder:
    history = tf.data.Dataset.range(10 ** 6).map(ticks).unbatch()
    history = history.cache(os.path.join(folder, "ticks"))
    batches = iter(history.batch(128))
    print("training")
    steps, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        loss = train(next(batches))
        steps += 1
        time.sleep(0.008)
    print("%d batches, loss %.4f" % (steps, loss))
    del batches
