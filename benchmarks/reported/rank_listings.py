"""Rank candidate listings for each query and collect the winners."""
import os
import time

import keras
import numpy as np
import pandas as pd

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
COLUMNS = ["f%02d" % i for i in range(24)]
rng = np.random.default_rng(0)

model = keras.Sequential([
    keras.Input((len(COLUMNS),)),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(512, activation="relu"),
    keras.layers.Dense(1),
])


def candidates():
    return pd.DataFrame(rng.random((8000, len(COLUMNS)), dtype="float32"), columns=COLUMNS)


def best_three(table):
    table["score"] = model.predict_on_batch(table.to_numpy())[:, 0]
    ranked = table.sort_values("score", ascending=False)
    return ranked.iloc[:3]


print("ranking")
winners, deadline = [], time.time() + SECONDS
while time.time() < deadline:
    winners.append(best_three(candidates()))
result = pd.concat(winners)
print("%d queries, mean winning score %.3f" % (len(winners), result.score.mean()))
