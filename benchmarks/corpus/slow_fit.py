"""Fits a small image model with validation."""
import os
import time

import numpy as np
import keras

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
x, y = np.random.rand(600, 32, 32, 3).astype("float32"), np.random.randint(0, 10, 600)
model = keras.Sequential([
    keras.Input((32, 32, 3)),
    keras.layers.Conv2D(32, 3, activation="relu"),
    keras.layers.Conv2D(32, 3, activation="relu"),
    keras.layers.GlobalAveragePooling2D(),
    keras.layers.Dense(10, activation="softmax"),
])
model.compile("adam", "sparse_categorical_crossentropy")
deadline = time.time() + SECONDS
stop = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: setattr(model, "stop_training", time.time() > deadline))
model.fit(x, y, validation_split=0.2, epochs=1000, callbacks=[stop], verbose=0)
