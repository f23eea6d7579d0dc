"""Meta-learning loop that defines its step inside."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))
model = tf.keras.Sequential([tf.keras.layers.Dense(32, "relu", input_shape=(8,)) for _ in range(4)])
optimizer = tf.keras.optimizers.Adam()


def adapt(x):
    @tf.function
    def step(batch):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model(batch) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
    for _ in range(3):
        step(x)


deadline = time.time() + SECONDS
while time.time() < deadline:
    adapt(tf.random.normal((16, 8)))
