"""Prices delivery routes with a compiled cost function for each depot."""
import functools
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
rng = np.random.default_rng(21)
DEPOTS = 24


@functools.lru_cache(maxsize=32)
def cost_function(depot):
    distances = tf.constant(np.random.default_rng(depot).random((700, 700), dtype="float32"))

    @tf.function
    def cost(routes):
        legs = tf.stack([routes[:, :-1], routes[:, 1:]], axis=-1)
        return tf.reduce_sum(tf.gather_nd(distances, legs), axis=1)

    return cost


print("pricing")
requests, cheapest, deadline = 0, np.inf, time.time() + SECONDS
while time.time() < deadline:
    cost = cost_function(int(rng.integers(DEPOTS)))
    cheapest = min(cheapest, float(tf.reduce_min(cost(rng.integers(0, 700, (64, 20))))))
    requests += 1
    time.sleep(0.03)
print("%d requests, cheapest route %.2f" % (requests, cheapest))
