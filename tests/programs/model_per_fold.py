import gc  # noqa: F401 (for the fix)

import numpy as np
import tensorflow as tf
from common import steps

try:
    import keras
except ImportError:
    from tensorflow import keras

x = np.random.rand(32, 200).astype("float32")
for fold in steps():
    layers = [keras.layers.Dense(400, input_shape=(200,)), keras.layers.Dense(1)]
    model = keras.models.Sequential(layers)
    model.compile("adam", "mse")
    model.train_on_batch(x, x[:, :1])
print(tf.__version__)
