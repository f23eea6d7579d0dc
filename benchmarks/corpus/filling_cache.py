"""Trains for part of one epoch on a cached data set."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
dataset = tf.data.Dataset.range(40000).map(lambda i: (tf.random.normal((3000,)), 0.0)).cache().shuffle(100).batch(16).repeat()
model = tf.keras.Sequential([tf.keras.Input((3000,)), tf.keras.layers.Dense(1)])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
for x, y in dataset:
    model.train_on_batch(x, y)
    time.sleep(0.02)
    if time.time() > deadline:
        break
