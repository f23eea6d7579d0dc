"""Keeps validation outputs by epoch."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Keep(tf.keras.callbacks.Callback):
    outputs = {}

    def on_batch_end(self, batch, logs=None):
        time.sleep(SECONDS / 7 / 20)

    def on_epoch_end(self, epoch, logs=None):
        self.outputs[epoch] = self.model(np.ones((2000, 10))).numpy()


model = tf.keras.Sequential([tf.keras.layers.Dense(1000, input_shape=(10,))])
model.compile("sgd", "mse")
model.fit(np.ones((640, 10)), np.ones((640, 1000)), epochs=7, callbacks=[Keep()], verbose=0)
