"""Fits on a chained pipeline."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
dataset = (
    tf.data.Dataset.range(100)
    .repeat()
    .map(lambda i: (tf.random.normal((3000,)), 0.0))
    .cache()
    .batch(16)
)
model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(3000,))])
model.compile("sgd", "mse")
pace = tf.keras.callbacks.LambdaCallback(on_batch_end=lambda batch, logs: time.sleep(0.02))
model.fit(dataset, steps_per_epoch=42, epochs=int(SECONDS), callbacks=[pace], verbose=0)
