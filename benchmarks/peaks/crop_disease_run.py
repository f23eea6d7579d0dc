import numpy as np
import tensorflow as tf
from tensorflow.keras import layers

rng = np.random.default_rng(3)
photos = rng.integers(0, 256, (15000, 64, 64, 3), dtype=np.uint8)
disease = rng.integers(0, 6, len(photos))

x = (photos.astype("float32") - photos[:200].mean(axis=(0, 1, 2), dtype="float32")) / 64.0


def batches(size=32):
    while True:
        idx = rng.integers(0, len(x), size)
        yield x[idx], disease[idx]


model = tf.keras.Sequential([
    layers.Input((64, 64, 3)),
    layers.BatchNormalization(),
    layers.Conv2D(8, 3, strides=2, activation="relu"),
    layers.Conv2D(16, 3, strides=2, activation="relu"),
    layers.GlobalAveragePooling2D(),
    layers.Dense(6, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(batches(), steps_per_epoch=30, epochs=2, verbose=2)
