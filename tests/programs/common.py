"""What the test programs share, on every TensorFlow from 1.3."""

import os
import time

import numpy as np

SECONDS = float(os.environ["SECONDS_TO_TRAIN"])


def load_keras():
    try:
        import keras
    except ImportError:
        from tensorflow import keras
    return keras


def small_model(width=16):
    keras = load_keras()
    model = keras.models.Sequential([keras.layers.Dense(1, input_shape=(width,))])
    model.compile("sgd", "mse")
    return model


def batch():
    return np.random.rand(8, 16).astype("float32"), np.zeros((8, 1), "float32")


def steps(pause=0.02):
    """Step numbers for SECONDS, counted from the end of the first step."""
    yield 0
    deadline, step = time.time() + SECONDS, 1
    while time.time() < deadline:
        time.sleep(pause)
        yield step
        step += 1
