"""Eager training."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.Input((30,)), tf.keras.layers.Dense(64, "relu"), tf.keras.layers.Dense(1)])
optimizer, losses = tf.keras.optimizers.Adam(), []
deadline = time.time() + SECONDS
while time.time() < deadline:
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(model(tf.random.normal((32, 30))) ** 2)
    optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
    losses.append(loss)
