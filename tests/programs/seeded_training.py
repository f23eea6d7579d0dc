"""Prints every loss exactly. It leaks on purpose, so that the probe does all that it can."""

import os
import random

import numpy as np
import tensorflow as tf
import until
from common import load_keras

keras = load_keras()
random.seed(1)
np.random.seed(1)
if hasattr(keras.utils, "set_random_seed"):
    keras.utils.set_random_seed(1)
elif hasattr(tf, "set_random_seed"):
    tf.set_random_seed(1)
    # With more threads, two bare runs of 1.x already differ.
    one_thread = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    keras.backend.set_session(tf.Session(config=one_thread))
else:
    tf.random.set_seed(1)

layers = keras.layers
model = keras.models.Sequential(
    [layers.Dense(8, input_shape=(8,)), layers.Dropout(0.5), layers.Dense(1)]
)
# Not Adam: on 1.15 its step count races with its updates, and two bare runs differ.
model.compile("sgd", "mse")
kept = []
if "STEPS" in os.environ:
    steps = range(int(os.environ["STEPS"]))
else:
    steps = until.steps(lambda: len(kept) > 150 and until.count("window", '"kept":'))
for step in steps:
    kept.append(np.random.rand(5000, 8))
    x = kept[-1][:4] * random.random()
    print(float(model.train_on_batch(x, x[:, :1])).hex())
