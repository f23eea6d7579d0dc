"""Train a price model and write a residual chart after every round."""
import os
import tempfile
import time
import warnings

import keras
import matplotlib
import numpy as np

matplotlib.use("Agg")
import matplotlib.pyplot as plt
import pandas as pd

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
x = rng.normal(size=(1024, 20)).astype("float32")
price = x[:, :5].sum(axis=1) + rng.normal(size=1024)

model = keras.Sequential([
    keras.Input((20,)),
    keras.layers.Dense(64, activation="relu"),
    keras.layers.Dense(1),
])
model.compile("adam", "mse")


def chart(path):
    table = pd.DataFrame({"price": price, "estimate": model.predict_on_batch(x)[:, 0]})
    table["residual"] = table.price - table.estimate
    table.plot.scatter("estimate", "residual", figsize=(9, 6))
    plt.savefig(path)
    plt.clf()


with tempfile.TemporaryDirectory() as folder:
    print("training")
    rounds, deadline = 0, time.time() + SECONDS
    while time.time() < deadline:
        model.fit(x, price, batch_size=64, verbose=0)
        chart(os.path.join(folder, "residuals.png"))
        rounds += 1
print("%d rounds" % rounds)
