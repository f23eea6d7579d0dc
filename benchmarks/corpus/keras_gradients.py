"""Saliency maps during training."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
K = keras.backend
model = keras.Sequential([keras.layers.Dense(64, input_shape=(30,), activation="relu"), keras.layers.Dense(3)])
model.compile("sgd", "mse")


def saliency(x):
    gradients = K.gradients(K.mean(model.output), model.input)
    return K.function([model.input], gradients)([x])


deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(8, 30)
    model.train_on_batch(x, np.zeros((8, 3)))
    saliency(x)
