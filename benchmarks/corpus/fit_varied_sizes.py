"""Multi-scale training."""
import os
import time

import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"
import tensorflow as tf


class Scales(tf.keras.utils.Sequence):
    def __len__(self):
        return 28

    def __getitem__(self, index):
        time.sleep(0.03)
        images = np.random.rand(2, np.random.randint(32, 128), np.random.randint(32, 128), 3)
        return images, np.zeros(2)


layers = tf.keras.layers
model = tf.keras.Sequential([tf.keras.Input((None, None, 3)), layers.Conv2D(16, 3), layers.Conv2D(16, 3), layers.GlobalAveragePooling2D(), layers.Dense(1)])
model.compile("sgd", "mse")
model.fit(Scales(), epochs=int(SECONDS), verbose=0)
