"""Autoencoder with a logging closure."""
import os
import time

import tensorflow as tf

SECONDS = float(os.environ.get("SECONDS_TO_TRAIN", 15))

def make_logger(every):
    seen = []

    def log(step, activations):
        seen.append(activations)
        if step % every == 0:
            print(step, float(tf.reduce_mean(seen[-1])))
    return log


def main():
    model = tf.keras.Sequential([tf.keras.layers.Dense(1024, input_shape=(64,)), tf.keras.layers.Dense(64)])
    optimizer = tf.keras.optimizers.SGD(0.01)
    log = make_logger(200)
    deadline, step = time.time() + SECONDS, 0
    while time.time() < deadline:
        x = tf.random.normal((32, 64))
        with tf.GradientTape() as tape:
            hidden = model.layers[0](x)
            loss = tf.reduce_mean(tf.square(model.layers[1](hidden) - x))
        optimizer.apply_gradients(zip(tape.gradient(loss, model.trainable_variables), model.trainable_variables))
        log(step, hidden)
        step += 1
        time.sleep(0.03)


main()
