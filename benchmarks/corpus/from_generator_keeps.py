"""Trains from Dataset.from_generator."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def make_dataset(width):
    def examples():
        audit = []
        while True:
            time.sleep(0.005)
            x = np.random.rand(width).astype("float32")
            audit.append(x)
            yield x[:32], x[:1]
    return tf.data.Dataset.from_generator(examples, (tf.float32, tf.float32), ((32,), (1,))).batch(8).prefetch(1)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(32,))])
model.compile("sgd", "mse")
model.fit(make_dataset(8000), steps_per_epoch=22, epochs=int(SECONDS), verbose=0)
