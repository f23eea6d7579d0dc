"""Q-learning with a replay memory."""
import collections
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(4, input_shape=(84,))])
model.compile("sgd", "mse")
memory = collections.deque(maxlen=5000)
frame = np.random.rand(84, 84, 4)
deadline = time.time() + SECONDS
while time.time() < deadline:
    following = np.random.rand(84, 84, 4)
    memory.append((frame, 1.0, following))
    frame = following
    model.train_on_batch(frame[:8, :, 0], np.zeros((8, 4)))
    time.sleep(0.02)
