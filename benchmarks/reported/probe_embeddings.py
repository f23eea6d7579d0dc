"""Train an encoder and follow how well a linear probe reads age from it."""
import os
import time
import warnings

import keras
import numpy as np
from sklearn.svm import LinearSVR

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
x = rng.normal(size=(20000, 16)).astype("float32")
age = x[:, :4].sum(axis=1)

encoder = keras.Sequential([keras.Input((16,)), keras.layers.Dense(4, activation="tanh")])
model = keras.Sequential([encoder, keras.layers.Dense(16)])
model.compile("adam", "mse")


def probe():
    codes = encoder.predict_on_batch(x)
    reader = LinearSVR(max_iter=3)
    reader.fit(codes, age)
    return reader.score(codes, age)


print("training")
best, steps, deadline = -1.0, 0, time.time() + SECONDS
while time.time() < deadline:
    batch = x[rng.integers(0, len(x), 256)]
    model.train_on_batch(batch, batch)
    best = max(best, probe())
    steps += 1
print("%d steps, best probe score %.3f" % (steps, best))
