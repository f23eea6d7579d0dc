"""Trains a toy detector. Each image has its own number of boxes, and that is the leak."""

import os
import time

import numpy as np
import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", "15"))
BATCH, SIDE, PROPOSALS = 4, 48, 8

detector = tf.keras.Sequential(
    [
        tf.keras.Input((SIDE, SIDE, 3)),
        tf.keras.layers.Conv2D(16, 3, strides=2, activation="relu"),
        tf.keras.layers.Conv2D(16, 3, strides=2, activation="relu"),
        tf.keras.layers.GlobalAveragePooling2D(),
        tf.keras.layers.Dense(PROPOSALS * 4, activation="sigmoid"),
        tf.keras.layers.Reshape((PROPOSALS, 4)),
    ]
)
optimizer = tf.keras.optimizers.Adam()


def next_batch():
    images = tf.random.uniform((BATCH, SIDE, SIDE, 3))
    return images, [tf.random.uniform((count, 4)) for count in np.random.randint(1, 20, BATCH)]


@tf.function
def train_step(images, boxes_list):
    with tf.GradientTape() as tape:
        proposals = tf.unstack(detector(images, training=True))
        loss = 0.0
        for index, boxes in enumerate(boxes_list):
            errors = tf.reduce_sum(tf.abs(boxes[:, None] - proposals[index]), axis=-1)
            loss += tf.reduce_mean(tf.reduce_min(errors, axis=1)) / BATCH
    weights = detector.trainable_variables
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    return loss


deadline = time.time() + SECONDS
steps = 0
while time.time() < deadline:
    images, boxes_list = next_batch()
    loss = train_step(images, boxes_list)
    steps += 1
print("trained for %d steps, loss %.3f" % (steps, loss))
