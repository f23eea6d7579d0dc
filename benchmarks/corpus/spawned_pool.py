"""Augments in a pool of spawned workers."""
import multiprocessing
import os
import time

import numpy as np

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
MEMO = {}


def augment(seed):
    time.sleep(0.03)
    MEMO[seed] = np.random.rand(20000)
    return MEMO[seed][:50]


if __name__ == "__main__":
    import tensorflow as tf

    model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=(50,))])
    model.compile("sgd", "mse")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        deadline, seed = time.time() + SECONDS, 0
        while time.time() < deadline:
            x = np.stack(pool.map(augment, range(seed, seed + 4), chunksize=1))
            model.train_on_batch(x, x[:, :1])
            seed += 4
