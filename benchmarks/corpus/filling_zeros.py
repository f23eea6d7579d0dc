"""Q-learning with a preallocated memory."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(4, input_shape=(84,))])
model.compile("sgd", "mse")
frames = np.zeros((5000, 84, 84, 4))
deadline, step = time.time() + SECONDS, 0
while time.time() < deadline:
    frames[step % 5000] = np.random.rand(84, 84, 4)
    model.train_on_batch(frames[step % 5000, :8, :, 0], np.zeros((8, 4)))
    step += 1
    time.sleep(0.02)
