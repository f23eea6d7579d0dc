"""Logs predictions at debug level."""
import logging
import logging.handlers
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
log = logging.getLogger("train")
log.setLevel(logging.DEBUG)
log.propagate = False
log.addHandler(logging.handlers.MemoryHandler(10 ** 9))
model = tf.keras.Sequential([tf.keras.layers.Dense(500, input_shape=(20,))])
model.compile("sgd", "mse")
deadline = time.time() + SECONDS
while time.time() < deadline:
    x = np.random.rand(64, 20)
    model.train_on_batch(x, np.zeros((64, 500)))
    log.debug("predictions %s", model.predict_on_batch(x))
    time.sleep(0.02)
