"""Trainer class with a warm-up schedule."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

class Trainer:
    def __init__(self):
        self.model = tf.keras.Sequential([tf.keras.Input((8,))] + [tf.keras.layers.Dense(32) for _ in range(3)])
        self.optimizer = tf.keras.optimizers.Adam()

    @tf.function
    def update(self, x, step, training=True):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(self.model(x, training=training) ** 2) * tf.minimum(1.0, step / 100)
        self.optimizer.apply(tape.gradient(loss, self.model.trainable_variables), self.model.trainable_variables)


trainer = Trainer()
deadline, step = time.time() + SECONDS, 0
while time.time() < deadline:
    trainer.update(tf.random.normal((16, 8)), step=step)
    step += 1
