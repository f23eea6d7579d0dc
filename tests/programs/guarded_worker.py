"""What a worker of a MultiWorkerMirroredStrategy job needs to train. Worker 1 is short of RAM."""

import json
import os

import numpy as np
import tensorflow as tf

INDEX = json.loads(os.environ["TF_CONFIG"])["task"]["index"]
LIMIT = "32MiB" if INDEX == 1 else None

strategy = tf.distribute.experimental.MultiWorkerMirroredStrategy()
layers = tf.keras.layers
with strategy.scope():
    # To save the moving statistics of the normalisation is an all-reduce.
    model = tf.keras.Sequential([layers.Dense(1, input_shape=(4,)), layers.BatchNormalization()])
    model.compile("sgd", "mse")
x = np.ones((64, 4), "float32")
data = tf.data.Dataset.from_tensor_slices((x, x[:, :1])).batch(16)


@tf.function
def step():
    """Returns only once both workers have taken it."""
    return strategy.reduce("SUM", strategy.run(lambda: tf.ones([])), axis=None)
