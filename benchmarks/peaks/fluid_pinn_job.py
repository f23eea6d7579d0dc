"""Physics-informed network for a 2-D incompressible flow."""
import argparse

import tensorflow as tf


class Velocity(tf.keras.Model):
    def __init__(self, width):
        super().__init__()
        self.hidden = [tf.keras.layers.Dense(width, activation="tanh") for _ in range(3)]
        self.head = tf.keras.layers.Dense(2)

    def call(self, xy):
        for layer in self.hidden:
            xy = layer(xy)
        return self.head(xy)


def residual(net, xy):
    with tf.GradientTape(persistent=True) as inner:
        inner.watch(xy)
        u, v = tf.unstack(net(xy), axis=1)
    div = inner.gradient(u, xy)[:, 0] + inner.gradient(v, xy)[:, 1]
    return tf.reduce_mean(div ** 2) + tf.reduce_mean((u - tf.sin(xy[:, 1])) ** 2)


def main():
    p = argparse.ArgumentParser()
    p.add_argument("--width", type=int, default=64)
    p.add_argument("--batch", type=int, default=290000)
    p.add_argument("--steps", type=int, default=4)
    a = p.parse_args()
    net, opt = Velocity(a.width), tf.keras.optimizers.Adam(1e-3)
    for step in range(a.steps):
        xy = tf.random.uniform((a.batch, 2))
        with tf.GradientTape() as tape:
            loss = residual(net, xy)
        grads = tape.gradient(loss, net.trainable_variables)
        opt.apply_gradients(zip(grads, net.trainable_variables))
        print(step, loss.numpy())


if __name__ == "__main__":
    main()
