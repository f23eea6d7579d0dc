import queue
import threading

import numpy as np
import tensorflow as tf

WORKERS = 6
HISTORY = 48


class Sampler(threading.Thread):
    def __init__(self, readings, out, seed):
        super().__init__(daemon=True)
        self.readings = np.array(readings)
        self.out = out
        self.rng = np.random.default_rng(seed)

    def run(self):
        meters, hours = self.readings.shape
        while True:
            m = self.rng.integers(0, meters, 64)
            t = self.rng.integers(HISTORY, hours)
            self.out.put((self.readings[m, t - HISTORY:t], self.readings[m, t]))


def main():
    readings = np.random.default_rng(0).random((6000, 8000), dtype=np.float32)
    feed = queue.Queue(maxsize=8)
    samplers = [Sampler(readings, feed, seed) for seed in range(WORKERS)]
    for sampler in samplers:
        sampler.start()
    model = tf.keras.Sequential([
        tf.keras.layers.Dense(64, activation="relu", input_shape=(HISTORY,)),
        tf.keras.layers.Dense(1),
    ])
    model.compile("adam", "mae")
    for step in range(200):
        loss = model.train_on_batch(*feed.get())
    print("final loss", loss)


main()
