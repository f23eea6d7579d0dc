"""Curriculum over sequence lengths."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(16, input_shape=(None, 8)) for _ in range(4)])
optimizer = tf.keras.optimizers.Adam()


@tf.function
def train_step(batch):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(batch["tokens"]) ** 2)
    optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))


started, length = time.time(), 10
while time.time() - started < SECONDS:
    length += time.time() - started > 0.6 * SECONDS
    train_step({"tokens": tf.ones((4, length, 8))})
    time.sleep(0.02)
