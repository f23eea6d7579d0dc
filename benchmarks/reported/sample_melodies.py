"""Monte Carlo dropout estimates for the next note of a melody."""
import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
NOTES = 48
rng = np.random.RandomState(0)

recurrent = tf.keras.layers.LSTM(64, dropout=0.3, recurrent_dropout=0.2)
head = tf.keras.layers.Dense(NOTES, activation="softmax")


def melodies():
    return tf.one_hot(rng.randint(0, NOTES, (256, 8)), NOTES)


def spread(batch):
    draws = []
    for _ in range(4):
        state = recurrent(batch, training=True)
        draws.append(head(state).numpy())
    return float(np.std(draws, axis=0).mean())


print("sampling")
total, batches, deadline = 0.0, 0, time.time() + SECONDS
while time.time() < deadline:
    total += spread(melodies())
    batches += 1
print("%d batches, mean spread %.5f" % (batches, total / batches))
