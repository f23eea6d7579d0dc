"""Trains one of three models on random data: models.py conv|transformer|lstm [BATCH [STEPS]]."""

import sys

import numpy as np
from tensorflow import keras

layers = keras.layers
kind = sys.argv[1]
batch = int(sys.argv[2]) if sys.argv[2:] else 32
steps = int(sys.argv[3]) if sys.argv[3:] else 20
rng = np.random.RandomState(0)


def conv():
    inputs = hidden = keras.Input((48, 48, 3))
    for filters, strides in ((24, 1), (24, 2), (32, 1), (32, 2)):
        hidden = layers.Conv2D(filters, 3, strides, padding="same")(hidden)
        hidden = layers.ReLU()(layers.BatchNormalization()(hidden))
    return inputs, layers.GlobalAveragePooling2D()(hidden), rng.rand(2048, 48, 48, 3).astype("f4")


def transformer():
    inputs = keras.Input((192,), dtype="int32")
    hidden = layers.Embedding(2000, 32)(inputs)
    for _ in range(2):
        query, value = layers.Dense(32)(hidden), layers.Dense(32)(hidden)
        hidden = layers.LayerNormalization()(hidden + layers.Attention()([query, value]))
        wide = layers.Dense(128, activation="relu")(hidden)
        hidden = layers.LayerNormalization()(hidden + layers.Dense(32)(wide))
    return inputs, layers.GlobalAveragePooling1D()(hidden), rng.randint(0, 2000, (4096, 192))


def lstm():
    inputs = keras.Input((120,), dtype="int32")
    hidden = layers.LSTM(64, return_sequences=True)(layers.Embedding(2000, 32)(inputs))
    return inputs, layers.LSTM(64)(hidden), rng.randint(0, 2000, (8192, 120))


inputs, features, x = {"conv": conv, "transformer": transformer, "lstm": lstm}[kind]()
model = keras.Model(inputs, layers.Dense(10, activation="softmax")(features))
model.compile("adam", "sparse_categorical_crossentropy")
epochs = -(-steps // -(-len(x) // batch))
model.fit(x, rng.randint(0, 10, len(x)), batch_size=batch, epochs=epochs, verbose=2)
