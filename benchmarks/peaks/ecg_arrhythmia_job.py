"""Rhythm classifier for 8-lead Holter strips."""
import numpy as np
import tensorflow as tf
from tensorflow.keras import layers

STRIPS, SAMPLES, LEADS = 17000, 1000, 8
ADC_GAIN = 25.0

rng = np.random.default_rng(3)
adc = rng.integers(-128, 128, (STRIPS, SAMPLES, LEADS), dtype=np.int8)
rhythm = rng.integers(0, 5, STRIPS)

millivolts = adc / ADC_GAIN


def batches(size=32):
    while True:
        pick = rng.integers(0, STRIPS, size)
        yield millivolts[pick].astype("float32"), rhythm[pick]


model = tf.keras.Sequential([
    layers.Conv1D(16, 9, strides=4, activation="relu", input_shape=(SAMPLES, LEADS)),
    layers.Conv1D(32, 5, strides=2, activation="relu"),
    layers.GlobalMaxPooling1D(),
    layers.Dense(5, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(batches(), steps_per_epoch=100, epochs=3, verbose=2)
