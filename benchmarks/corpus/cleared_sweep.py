"""Cross-validation that cleans up."""
import gc
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
x = np.random.rand(64, 300).astype("float32")
deadline = time.time() + SECONDS
while time.time() < deadline:
    model = keras.Sequential([keras.Input((300,)), keras.layers.Dense(500, "relu"), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    model.fit(x, x[:, :1], verbose=0)
    keras.backend.clear_session()
    gc.collect()
