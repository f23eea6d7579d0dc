"""Train shard by shard on a machine that may be taken away."""
import os
import signal
import time

import keras
import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(0)


class ShardJob:
    def __init__(self, model):
        self.model = model
        self.x = rng.random((2048, 256), dtype="float32")
        self.y = self.x[:, :8].sum(axis=1)
        self.interrupted = False
        self.previous = signal.signal(signal.SIGTERM, self.on_notice)

    def on_notice(self, number, frame):
        self.interrupted = self.model.stop_training = True
        if callable(self.previous):
            self.previous(number, frame)

    def run(self):
        history = self.model.fit(self.x, self.y, batch_size=64, verbose=0)
        return history.history["loss"][-1]


model = keras.Sequential([
    keras.Input((256,)),
    keras.layers.Dense(128, activation="relu"),
    keras.layers.Dense(1),
])
model.compile("adam", "mse")
print("training")
shards, deadline = 0, time.time() + SECONDS
while time.time() < deadline:
    job = ShardJob(model)
    loss = job.run()
    shards += 1
    if job.interrupted:
        break
print("%d shards, loss %.4f" % (shards, loss))
