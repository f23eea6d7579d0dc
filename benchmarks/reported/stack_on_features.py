"""Train a network and check a logistic head on its features after each round."""
import os
import time
import warnings

import keras
import numpy as np
from sklearn.linear_model import LogisticRegression

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
x = rng.normal(size=(4000, 50)).astype("float32")
y = (x[:, 0] * x[:, 1] > 0).astype("int32")

trunk = keras.Sequential([keras.Input((50,)), keras.layers.Dense(128, activation="relu")])
model = keras.Sequential([trunk, keras.layers.Dense(1, activation="sigmoid")])
model.compile("adam", "binary_crossentropy")


def head_accuracy():
    features = trunk.predict_on_batch(x)
    head = LogisticRegression(max_iter=20).fit(features[:3000], y[:3000])
    return head.score(features[3000:], y[3000:])


print("training")
scores, deadline = [], time.time() + SECONDS
while time.time() < deadline:
    for _ in range(10):
        rows = rng.integers(0, 3000, 64)
        model.train_on_batch(x[rows], y[rows])
    scores.append(head_accuracy())
print("%d rounds, best accuracy %.3f" % (len(scores), max(scores)))
