"""Fits with multiprocessing workers."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Batches(tf.keras.utils.Sequence):
    def __len__(self):
        return 60

    def __getitem__(self, index):
        time.sleep(0.04)
        return np.random.rand(32, 2000).astype("float32"), np.zeros(32)


model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(2000,))])
model.compile("sgd", "mse")
model.fit(Batches(), epochs=int(SECONDS / 1.5), workers=2, use_multiprocessing=True, verbose=0)
